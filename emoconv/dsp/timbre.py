"""What a generator misses of one voice, as a filter that follows the kind of sound."""

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.bands import apply_band_gains, band_decibels
from emoconv.dsp.power import normalise_power

_BANDS = 32
_KINDS_OF_SOUND = 5  # directions of the spectrum; with many, it would copy the recording
_FLOOR_DB, _MOST_DECIBELS = -90.0, 15.0


def timbre_gap(real: torch.Tensor, rebuilt: torch.Tensor) -> torch.Tensor:
    """Two (time,) at 16 kHz in one timing -> (frames, bands) dB by which the first is stronger.

    Only as far as a regression on the second's main directions tells, over the whole phrase.
    """
    theirs, ours = (
        band_decibels(
            normalise_power(each.float().cpu()[: min(len(real), len(rebuilt))]), _BANDS
        ).clamp(min=_FLOOR_DB)
        for each in (real, rebuilt)
    )
    weights = (10 ** (ours / 10)).sum(1, keepdim=True) ** 0.25
    weights /= weights.sum()
    gap, centred = theirs - ours, ours - (weights * ours).sum(0)
    kinds = torch.linalg.svd(centred * weights.sqrt(), full_matrices=False).U[:, :_KINDS_OF_SOUND]
    mean = (weights * gap).sum(0)
    fitted = mean + kinds @ (kinds.T @ ((gap - mean) * weights.sqrt())) / weights.sqrt()
    return fitted.clamp(-_MOST_DECIBELS, _MOST_DECIBELS).half()


def with_timbre(speech: torch.Tensor, gap: torch.Tensor | None, frames: np.ndarray) -> torch.Tensor:
    """(time,) at 16 kHz that was made from those `frames`, filtered by a `timbre_gap` if any."""
    if gap is None:
        return speech
    gains = gap[None, frames.clip(max=len(gap) - 1)]
    return apply_band_gains(speech.cpu()[None], SPEECH_RATE, gains)[0]
