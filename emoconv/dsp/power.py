"""Where a recording is active, and how strong it is there."""

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES

_WORKING_RMS = 0.1
_HEADROOM = 0.5
SILENCE_DB = 45.0
MARGIN_FRAMES = 10


def frame_power(speech: torch.Tensor) -> torch.Tensor:
    """(..., time) at 16 kHz -> (..., time // 320) mean square."""
    return speech.unfold(-1, FRAME_SAMPLES, FRAME_SAMPLES).square().mean(-1)


def active_power(power: torch.Tensor) -> torch.Tensor:
    """(..., frames) -> (..., 1). Frames weigh by their amplitude, so pauses hardly count."""
    weight = (power + 1e-20).sqrt()
    return (power * weight).sum(-1, keepdim=True) / weight.sum(-1, keepdim=True)


def true_runs(flags: np.ndarray) -> np.ndarray:
    """(runs, 2): where each run of true values starts and ends."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def within_range(power: torch.Tensor, range_db: float) -> torch.Tensor:
    return power >= active_power(power) * 10 ** (-range_db / 10)


def active_frames(speech: torch.Tensor, range_db: float) -> torch.Tensor:
    """(time,) at 16 kHz -> (time // 320,): 1 within `range_db` of the active power, else 0."""
    return within_range(frame_power(speech), range_db).float()


def normalise_power(speech: torch.Tensor) -> torch.Tensor:
    """Bring (..., time) to one working level, so that volume does not pass for arousal."""
    return speech * _WORKING_RMS / (active_power(frame_power(speech)) + 1e-14).sqrt()


def at_generator_power(speech: np.ndarray) -> torch.Tensor:
    """(time,) at the level that generators learn: their peaks must stay inside -1..1."""
    return _HEADROOM * normalise_power(torch.from_numpy(speech))


def without_silence(speech: np.ndarray) -> np.ndarray:
    """(time,) at 16 kHz without what is 45 dB under the speech and over 0.2 s away from it."""
    active = active_frames(torch.from_numpy(speech), SILENCE_DB)
    kept = torch.max_pool1d(active[None], 2 * MARGIN_FRAMES + 1, 1, MARGIN_FRAMES)[0] > 0
    frames = speech[: len(active) * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return frames[kept.numpy()].reshape(-1)
