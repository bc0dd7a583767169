"""Log-mel spectrograms: Slaney's filters on the magnitude of centred Hann windows."""

import math
from functools import cache

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from emoconv.audio.recording import SPEECH_RATE
from emoconv.util.settings import Settings


class Mel(Settings):
    fft_size: PositiveInt = 1024
    hop: PositiveInt = 256
    bands: PositiveInt = 80
    lowest_hz: NonNegativeFloat = 0.0
    highest_hz: PositiveFloat = SPEECH_RATE / 2
    floor: PositiveFloat = 1e-5


# SpeechT5's, whose own floor of 1e-10 would make digital silence an outlier to learn.
SPEECHT5_MEL = Mel(lowest_hz=80, highest_hz=7600)
USUAL_LOG_MEL, LOG_MEL_SPREAD = -6.0, 2.0  # of levelled speech
_LOBE_BINS, _VALLEY = 1.2, 0.05  # of a harmonic whose pitch moves a little


@cache
def mel_filters(mel: Mel, device: torch.device) -> torch.Tensor:
    """(bins, bands)."""
    ends = [_to_mels(hertz) for hertz in (mel.lowest_hz, mel.highest_hz)]
    mels = np.linspace(ends[0], ends[1], mel.bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(mel.fft_size, 1 / SPEECH_RATE)
    corners = sliding_window_view(edges, 3)
    filters = [np.interp(hertz, each, [0, 2 / (each[2] - each[0]), 0]) for each in corners]
    return torch.from_numpy(np.stack(filters, axis=1)).float().to(device)


def _to_mels(hertz: float) -> float:
    """Slaney's scale: linear up to 1 kHz, and logarithmic above."""
    return hertz * 3 / 200 if hertz < 1000 else 15 + 27 * math.log(hertz / 1000, 6.4)


def spectrum(speech: torch.Tensor, mel: Mel) -> torch.Tensor:
    """(batch, time) at 16 kHz -> complex (batch, time // hop + 1, bins)."""
    window = torch.hann_window(mel.fft_size, device=speech.device)
    return torch.stft(speech.float(), mel.fft_size, mel.hop, window=window, return_complex=True).mT


def log_mel(speech: torch.Tensor, mel: Mel) -> torch.Tensor:
    """(batch, time) at 16 kHz -> (batch, time // hop + 1, bands) in natural logarithms."""
    with torch.autocast(speech.device.type, enabled=False):
        magnitudes = spectrum(speech, mel).abs() @ mel_filters(mel, speech.device)
        return magnitudes.clamp(min=mel.floor).log()


def harmonic_ripple(log_f0: np.ndarray, voiced: np.ndarray, mel: Mel) -> torch.Tensor:
    """What harmonics add to a flat spectrum's log mels: from (frames,) twice to (frames, bands)."""
    spacing = torch.from_numpy(np.exp(log_f0) * mel.fft_size / SPEECH_RATE).float()[:, None]
    bins = torch.arange(mel.fft_size // 2 + 1)
    filters = mel_filters(mel, torch.device("cpu"))
    distance = bins - (bins / spacing).round().clamp(min=1) * spacing
    comb = (-0.5 * (distance / _LOBE_BINS).square()).exp() + _VALLEY
    ripple = (comb @ filters / filters.sum(0) / comb.mean(1, keepdim=True)).log()
    return ripple * torch.from_numpy(voiced).float()[:, None]
