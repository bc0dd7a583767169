"""Plain measures that tell a voice from music and from a room. Sound is (time,) at 16 kHz."""

import numpy as np
import torch
from scipy import fft, ndimage

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.power import active_frames, frame_power

_WINDOW = 1024
_LAG_HOPS = 7  # 0.11 s: longer than a voice holds its harmonics in place, and shorter than a note
_PARTIALS = slice(13, 192)  # 200 Hz to 3 kHz
_LOWEST_CRY_HZ, _CRY_HOPS, _CRY_POWER, _CRY_STEADINESS = 350, 40, 300, 0.35
_HIGHEST_DRONE_HZ = 125  # of the mains, or of an engine


def _spectrum(sound: np.ndarray, size: int) -> torch.Tensor:
    """Complex (bins, windows)."""
    window = torch.hann_window(size)
    return torch.stft(
        torch.from_numpy(sound),
        size,
        size // 4,
        window=window,
        pad_mode="constant",
        return_complex=True,
    )


def steadiness(sound: np.ndarray) -> float:
    """How well the spectrum's peaks stay in place: near 0 for noise and speech, 1 for a chord."""
    power = _spectrum(sound, _WINDOW).abs().square().numpy().T + 1e-14
    peaks = np.log(power + ndimage.uniform_filter1d(power, 25, axis=1).clip(0))
    peaks = (peaks - ndimage.uniform_filter1d(peaks, 9, axis=1))[:, _PARTIALS]
    early, late = peaks[:-_LAG_HOPS], peaks[_LAG_HOPS:]
    likeness = (early * late).sum(1) / (
        np.linalg.norm(early, axis=1) * np.linalg.norm(late, axis=1) + 1e-9
    )
    loudness = np.sqrt(power[:, _PARTIALS].sum(1))
    weights = np.minimum(loudness[:-_LAG_HOPS], loudness[_LAG_HOPS:])
    return float(np.average(likeness, weights=weights)) if len(weights) else 0.0


def denoised(sound: np.ndarray) -> np.ndarray:
    """By spectral subtraction: rough, but enough for a detector."""
    spectrum = _spectrum(sound, 512)
    power = ndimage.uniform_filter(spectrum.abs().square().numpy(), 3).clip(1e-20)
    gains = np.maximum(1 - 3 * np.quantile(power, 0.25, axis=1, keepdims=True) / power, 0.05)
    cleaned = spectrum * torch.from_numpy(gains).float()
    return torch.istft(cleaned, 512, 128, window=torch.hann_window(512), length=len(sound)).numpy()


def is_held_vowel(sound: np.ndarray) -> bool:
    """One periodic source with a vowel's overtones, that plays no tune and is no machine."""
    f0 = track_f0(sound)
    loud = active_frames(torch.from_numpy(sound), 15).numpy() > 0
    pitches = f0[: 2 * len(loud) : 2][loud]
    if (pitches > 0).mean() < 0.8:
        return False
    low, median, high = np.quantile(pitches[pitches > 0], [0.05, 0.5, 0.95])
    power = np.abs(fft.rfft(sound)) ** 2
    hertz = fft.rfftfreq(len(sound), 1 / SPEECH_RATE)
    overtones, highs = (power[hertz > edge].sum() / power.sum() for edge in (1.5 * median, 400))
    weak, strong = np.quantile(frame_power(torch.from_numpy(sound)).numpy()[loud], [0.1, 0.9])
    drones = median < _HIGHEST_DRONE_HZ and strong < 5 * weak
    return bool(high / low < 1.12 and overtones > 0.002 and highs > 0.05 and not drones)


def is_cry(sound: np.ndarray) -> bool:
    """A very high voice that bursts out of its background, and holds no note as music would."""
    f0 = track_f0(sound)
    if np.count_nonzero(f0 > _LOWEST_CRY_HZ) < max(_CRY_HOPS, np.count_nonzero(f0) / 2):
        return False
    weak, strong = np.quantile(frame_power(torch.from_numpy(sound)).numpy(), [0.15, 0.95])
    return bool(strong > _CRY_POWER * weak and steadiness(sound) < _CRY_STEADINESS)
