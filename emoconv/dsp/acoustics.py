"""The measures by which phoneticians describe arousal, taken from the signal with no model."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, linalg

from emoconv.audio.recording import SPEECH_RATE, resample
from emoconv.dsp.f0 import F0_HOP, HOP_SECONDS, track_f0
from emoconv.dsp.intonation import f0_range, find_syllables, semitones, vowel_decibels

_WINDOW_SECONDS = 0.05
_FFT_SIZE = 2048
_VOWEL_RANGE_DB = 15.0
_FORMANT_RATE, _FORMANT_POLES, _FORMANT_WINDOW_SECONDS = 10_000, 12, 0.03
_LOWEST_FORMANT_HZ, _WIDEST_FORMANT_HZ = 150, 600


class Acoustics(NamedTuple):
    pitch: float  # the median, in semitones above 100 Hz
    pitch_range: float  # semitones from the 10th to the 90th percentile
    rate: float  # syllables a second
    balance: float  # dB at 1 to 5 kHz over those at 50 Hz to 1 kHz: the alpha ratio
    harmonicity: float  # the harmonics-to-noise ratio in dB, after Boersma (1993)
    first_formant: float  # hertz


def measure_acoustics(speech: np.ndarray) -> Acoustics | None:
    """Of (time,) at 16 kHz, if it has a voice. The last three are medians over its vowels."""
    f0 = track_f0(speech)
    nuclei, spoken = find_syllables(vowel_decibels(speech), f0)
    if not spoken:
        return None
    frames = _frames(speech, SPEECH_RATE, _WINDOW_SECONDS)[: len(f0)]
    strength = np.square(frames).sum(1) * (f0 > 0)
    vowels = np.flatnonzero(strength > strength.max() * 10 ** (-_VOWEL_RANGE_DB / 10))
    power = np.abs(fft.rfft(frames[vowels], _FFT_SIZE)) ** 2
    return Acoustics(
        float(semitones(np.median(f0[f0 > 0]))),
        f0_range(f0),
        max(len(nuclei), 1) / (len(spoken) * HOP_SECONDS),
        float(np.median(_balance(power))),
        float(np.median(_harmonicity(power, f0[vowels]))),
        float(np.median(_first_formants(speech, vowels))),
    )


def _frames(speech: np.ndarray, rate: int, seconds: float) -> np.ndarray:
    """(frames, size) under a Hann window, one for each frame of the pitch track."""
    size = round(seconds * rate)
    padded = np.pad(speech.astype(np.float64), (size // 2, size))
    return sliding_window_view(padded, size)[:: F0_HOP * rate // SPEECH_RATE] * np.hanning(size)


def _balance(power: np.ndarray) -> np.ndarray:
    edges = np.searchsorted(fft.rfftfreq(_FFT_SIZE, 1 / SPEECH_RATE), [50, 1000, 5000])
    low, high, _ = np.add.reduceat(power, edges, axis=1).T
    return 10 * np.log10(high / low)


def _harmonicity(power: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """From the autocorrelation at the period, which is the periodic share of the power."""
    lags = SPEECH_RATE / f0[:, None] * np.linspace(0.98, 1.02, 9)
    cosines = np.cos(2 * np.pi * lags[..., None] * fft.rfftfreq(_FFT_SIZE))
    window = np.abs(fft.rfft(np.hanning(round(_WINDOW_SECONDS * SPEECH_RATE)), _FFT_SIZE)) ** 2
    window[0] /= 2  # the one bin without a mirror image
    correlation = np.einsum("flb,fb->fl", cosines, power) / power.sum(1, keepdims=True)
    periodic = (correlation / (cosines @ window / window.sum())).max(1).clip(1e-3, 1 - 1e-3)
    return 10 * np.log10(periodic / (1 - periodic))


def _first_formants(speech: np.ndarray, vowels: np.ndarray) -> list[float]:
    """The lowest narrow pole of a linear prediction."""
    narrow = resample(speech, SPEECH_RATE, _FORMANT_RATE)
    emphasised = narrow - 0.97 * np.pad(narrow[:-1], (1, 0))
    formants = []
    for frame in _frames(emphasised, _FORMANT_RATE, _FORMANT_WINDOW_SECONDS)[vowels]:
        lagged = np.correlate(np.pad(frame, (0, _FORMANT_POLES)), frame)
        lagged[0] *= 1 + 1e-9
        poles = np.roots([1, *-linalg.solve_toeplitz(lagged[:-1], lagged[1:])])
        hertz = np.angle(poles) * _FORMANT_RATE / (2 * np.pi)
        widths = -np.log(np.abs(poles)) * _FORMANT_RATE / np.pi
        formants += sorted(hertz[(hertz > _LOWEST_FORMANT_HZ) & (widths < _WIDEST_FORMANT_HZ)])[:1]
    return formants
