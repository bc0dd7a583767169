"""Syllables and the shape of the melody. Speech is (time,) at 16 kHz, and `f0` is its track."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import F0_HOP, HOP_SECONDS

_VOWEL_BAND = (300, 2500)  # hertz
_SMOOTHING_SAMPLES = 800
_LEAST_DIP_DB, _DIP_HOPS = 2.0, 60
_SHORTEST_SYLLABLE = 8  # hops
_SPEECH_RANGE_DB = 25.0
_REGISTER_FRAMES = 60  # voiced ones to either side
_ENDING_HOPS, _BEFORE_HOPS = 10, 30
_LARGEST_STEP = 3.0  # semitones in a hop; more is the tracker's slip


class Syllables(NamedTuple):
    nuclei: np.ndarray  # their hops
    spoken: range  # the hops from the first voiced sound to the last


def vowel_decibels(speech: np.ndarray) -> np.ndarray:
    """(hops,): the smoothed power where vowels have theirs."""
    # A Butterworth band-pass. Importing scipy.signal would take longer than a conversion does.
    size = fft.next_fast_len(len(speech) + _SMOOTHING_SAMPLES, real=True)
    low, high = np.tan(np.pi * np.divide(_VOWEL_BAND, SPEECH_RATE)).tolist()
    warped = np.tan(np.linspace(1e-4, np.pi / 2 - 1e-4, size // 2 + 1, dtype=np.float32))
    distance = np.square((warped - low * high / warped) / (high - low))
    band = fft.irfft(fft.rfft(speech, size) / np.sqrt(1 + distance * distance), size)
    power = ndimage.uniform_filter1d(band[: len(speech)] ** 2, _SMOOTHING_SAMPLES)
    return 10 * np.log10(np.maximum(power[::F0_HOP], 1e-14))


def find_syllables(decibels: np.ndarray, f0: np.ndarray) -> Syllables:
    """The voiced peaks of `vowel_decibels`, after de Jong and Wempe (2009)."""
    audible = decibels > np.quantile(decibels, 0.99) - _SPEECH_RANGE_DB
    if not len(spoken := np.flatnonzero((f0[: len(decibels)] > 0) & audible)):
        return Syllables(spoken, range(0))
    highest = ndimage.maximum_filter1d(decibels, 2 * _SHORTEST_SYLLABLE - 1)
    peaks = spoken[decibels[spoken] == highest[spoken]]
    dips = []
    for side in (-1, 1):  # how far it falls before it is any higher
        beside = decibels.take(peaks[:, None] + side * np.arange(_DIP_HOPS), mode="clip")
        lower = np.maximum.accumulate(beside, axis=1) <= beside[:, :1]
        dips.append(beside[:, 0] - beside.min(1, where=lower, initial=np.inf))
    return Syllables(peaks[np.minimum(*dips) >= _LEAST_DIP_DB], range(spoken[0], spoken[-1] + 1))


def semitones(hertz: np.ndarray) -> np.ndarray:
    """Above 100 Hz."""
    return 12 * np.log2(hertz / 100)


def f0_range(f0: np.ndarray) -> float:
    """Semitones from the 10th to the 90th percentile."""
    return float(np.ptp(semitones(np.quantile(f0[f0 > 0], [0.1, 0.9]))))


def f0_movement(f0: np.ndarray) -> float | None:
    """The median absolute slope, in semitones a second."""
    steps = np.abs(np.diff(semitones(np.where(f0 > 0, f0, np.nan))))
    steps = steps[steps < _LARGEST_STEP]
    return float(np.median(steps)) / HOP_SECONDS if len(steps) else None


def f0_ending(f0: np.ndarray) -> float | None:
    """Semitones by which the last 0.1 s of voice lie above the 0.3 s before them."""
    voiced = semitones(f0[f0 > 0])[-_ENDING_HOPS - _BEFORE_HOPS :]
    if len(voiced) < 2 * _ENDING_HOPS:
        return None
    return float(np.median(voiced[-_ENDING_HOPS:]) - np.median(voiced[:-_ENDING_HOPS]))


def running_register(log_f0: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """(frames,): a running median, so that turn-takers each keep their own."""
    if not len(places := np.flatnonzero(voiced)):
        return log_f0
    padded = np.pad(log_f0[places], _REGISTER_FRAMES, mode="symmetric")
    medians = np.median(sliding_window_view(padded, 2 * _REGISTER_FRAMES + 1), axis=1)
    return np.interp(np.arange(len(log_f0)), places, medians)


def voiced_mean(values: np.ndarray, voiced: np.ndarray, frames: float) -> np.ndarray:
    """A running Gaussian mean in which unvoiced frames hardly count."""
    weights = voiced + 1e-4
    return ndimage.gaussian_filter1d(values * weights, frames) / ndimage.gaussian_filter1d(
        weights, frames
    )


def away_from_cuts(voiced: np.ndarray, frames: int) -> np.ndarray:
    """(frames,): 1, but for a fall to 0 over so many frames at an end that lies in mid-voice.

    A new melody fades out by it, so that the phrase meets its neighbour without a jump.
    """
    weights = np.ones(len(voiced))
    ramp = np.minimum(np.arange(len(voiced)) / frames, 1)
    if voiced[:3].all():
        weights = np.minimum(weights, ramp)
    if voiced[-3:].all():
        weights = np.minimum(weights, ramp[::-1])
    return weights
