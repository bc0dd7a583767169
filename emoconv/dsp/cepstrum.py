"""The spectral envelope after WORLD's CheapTrick (Morise, 2015), and its mel cepstrum."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import F0_HOP
from emoconv.util.compiled import compiled

ENVELOPE_FFT = 1024
ORDER = 24
DECIBELS_A_CEPSTRAL_UNIT = 10 / np.log(10) * np.sqrt(2)  # as mel-cepstral distortion is defined

_WARPING = 0.42  # makes the frequency axis a mel scale at 16 kHz
_UNVOICED_HZ = 500.0
_RECOVERY = -0.15  # of the peaks that smoothing has lowered


def log_envelope(speech: np.ndarray, f0: np.ndarray, hop: int = F0_HOP) -> np.ndarray:
    """(time,) at 16 kHz and its F0 at each `hop` -> (hops, bins) natural log power, free of the
    harmonics.
    """
    half = ENVELOPE_FFT // 2
    frames = sliding_window_view(np.pad(speech.astype(np.float32), half, "edge"), ENVELOPE_FFT)[
        ::hop
    ][: len(f0)]
    return envelope_of_windows(frames, f0)


def envelope_of_windows(frames: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """The same from (hops, 1024) samples. It reads one and a half periods to either side."""
    half = ENVELOPE_FFT // 2
    f0 = np.where(f0 > 0, f0, _UNVOICED_HZ)[:, None].astype(np.float32)
    reach = min(int(1.5 * SPEECH_RATE / f0.min(initial=_UNVOICED_HZ)) + 1, half)
    frames = frames[:, half - reach : half + reach]
    angles = np.arange(-reach, reach, dtype=np.float32) * (f0 * (np.pi / 1.5 / SPEECH_RATE))
    window = 0.5 + 0.5 * np.cos(angles.clip(-np.pi, np.pi))
    window /= np.linalg.norm(window, axis=1, keepdims=True)
    mean = (frames * window).sum(1, keepdims=True) / window.sum(1, keepdims=True)
    spectra = fft.rfft((frames - mean) * window, ENVELOPE_FFT)
    spacings = f0[:, 0] * (ENVELOPE_FFT / SPEECH_RATE)
    smooth = np.log(_between_harmonics(spectra.real**2 + spectra.imag**2, spacings))
    bins = np.arange(half + 1, dtype=np.float32)
    angles = np.maximum(bins, 1e-6) * (f0 * (np.pi / SPEECH_RATE))
    sines = np.sin(angles)
    lifter = sines / angles * (1 - 4 * _RECOVERY * sines * sines)
    return fft.idct(fft.dct(smooth, 1) * lifter, 1)


@compiled
def _between_harmonics(power: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    """(hops, bins): each bin's mean over two thirds of the harmonics' spacing, (hops,) in bins."""
    bins, margin = power.shape[1], ENVELOPE_FFT // 8
    smooth, sums = np.empty_like(power), np.empty(bins + 2 * margin)
    for hop in range(len(power)):
        row = power[hop].copy()
        spacing = min(spacings[hop], margin - 1.0)
        for index in range(int(np.ceil(spacing + 1))):  # no harmonic lies below the first
            row[index] += _at(power[hop], max(spacing - index, 0.0))
        total = 0.0
        for index in range(len(sums)):  # mirrored at both ends
            total += row[bins - 1 - abs(bins - 1 - abs(index - margin))]
            sums[index] = total
        width = 2 * spacing / 3
        for index in range(bins):
            lowest = margin - 0.5 + index - width / 2
            smooth[hop, index] = max((_at(sums, lowest + width) - _at(sums, lowest)) / width, 1e-14)
    return smooth


@compiled
def _at(values: np.ndarray, place: float) -> float:
    below = int(place)
    return values[below] + (place - below) * (values[below + 1] - values[below])


def mel_cepstrum(envelope: np.ndarray) -> np.ndarray:
    """`log_envelope` -> (hops, 25), as SPTK's `sp2mc`. The first is the loudness."""
    return envelope @ _cosines()


@cache
def _cosines() -> np.ndarray:
    angles = np.linspace(0, np.pi, ENVELOPE_FFT // 2 + 1)
    warped = angles + 2 * np.arctan(_WARPING * np.sin(angles) / (1 - _WARPING * np.cos(angles)))
    cosines = np.cos(np.outer(warped, np.arange(ORDER + 1)))
    widths = np.gradient(warped) * np.r_[0.5, np.ones(len(angles) - 2), 0.5] / np.pi
    analysis = cosines * widths[:, None] * np.r_[0.5, np.ones(ORDER)]
    return analysis.astype(np.float32)
