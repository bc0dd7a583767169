"""Pitch-synchronous overlap-add (Moulines and Charpentier, 1990), at any sample rate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from emoconv.audio.recording import FRAME_SECONDS, Recording, channel_means, interleave
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.time_map import TimeMap
from emoconv.util.compiled import compiled

_PHASES = 32
_TAPS = 16
_DISTANCES = np.arange(_TAPS) - (_TAPS // 2 - 1) - np.arange(_PHASES)[:, None] / _PHASES
_ALIKE_HZ = 1500  # below this, one period of a voice is much like the next


def _fractional_delays() -> np.ndarray:
    """(phases, taps) windowed sincs. Whole-sample shifts would add jitter to a high voice."""
    kernels = np.sinc(_DISTANCES) * np.cos(np.pi * _DISTANCES / (_TAPS + 2)) ** 2
    return (kernels / kernels.sum(axis=1, keepdims=True)).astype(np.float32)


_DELAYS = _fractional_delays()


def psola(
    samples: np.ndarray,
    rate: int,
    marks: PitchMarks,
    pitch_factor: np.ndarray,
    time_map: TimeMap,
    bright: bool = False,
) -> np.ndarray:
    """(time, channels) with each frame's pitch multiplied by `pitch_factor` (frames,).

    With factors and stretches of 1 it returns the samples as they were. Two periods that are
    blended partly cancel at high frequencies, which `bright` makes up for.
    """
    sources = marks.seconds * rate
    spacing = np.diff(sources)
    frame_seconds = np.arange(len(pitch_factor)) * FRAME_SECONDS
    factors = np.where(marks.voiced, np.interp(marks.seconds, frame_seconds, pitch_factor), 1)
    length = round(time_map.seconds * rate)
    due = time_map.to_result(marks.seconds) * rate
    chosen, places = _schedule(due, spacing / factors[:-1], length)
    neighbours, shares = _neighbours(chosen, places, due, marks.voiced)
    centres = places.round().astype(int)
    before, after = _extents(marks, rate, chosen, places)

    margin = int(4 * spacing.max() + max(sources[-1] - len(samples), 0)) + _TAPS
    padded = np.pad(samples.T.astype(np.float32, order="C"), ((0, 0), (margin, margin)))
    result = np.zeros((samples.shape[1], length + 2 * margin), dtype=np.float32)
    for marks_read, weights in ((chosen, 1 - shares), (neighbours, shares)):
        shifts, kernels = _readers(sources[marks_read] - places, weights, rate, bright)
        for channel, output in zip(padded, result, strict=True):
            _add_grains(channel, output, margin + centres, before, after, shifts, kernels)
    return interleave(result[:, margin : margin + length])


def _extents(
    marks: PitchMarks, rate: int, chosen: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each grain's samples before its centre, and from there on.

    It reaches to its neighbours. A voiced one spans its own two periods, however they are set.
    """
    gaps = np.diff(places.round().astype(int))
    periods = np.diff(marks.seconds * rate).astype(int)
    before, after = np.append(0, gaps), np.append(gaps, 1)
    earlier, later = periods[chosen - 1], periods[chosen]
    return (
        np.where((chosen > 0) & marks.voiced[chosen - 1], earlier + (before > earlier), before),
        np.where(marks.voiced[chosen], later + (after > later), after),
    )


@compiled
def _add_grains(
    source: np.ndarray,
    result: np.ndarray,
    centres: np.ndarray,
    befores: np.ndarray,
    afters: np.ndarray,
    shifts: np.ndarray,
    kernels: np.ndarray,
) -> None:
    """Add windowed pieces of `source` to `result`, both (time,). The others have a row a grain."""
    for index in range(len(centres)):
        before, after, kernel = befores[index], afters[index], kernels[index]
        if not kernel.any():
            continue
        start, size = centres[index] - before, before + after
        first = start + shifts[index]
        if (
            min(start, first) < 0
            or first + size + _TAPS > len(source)
            or start + size > len(result)
        ):
            raise IndexError("a grain lies outside its sound")
        grain = np.zeros(size, np.float32)
        for tap in range(_TAPS):
            delayed, weight = source[first + tap : first + tap + size], kernel[tap]
            for sample in range(size):
                grain[sample] += weight * delayed[sample]
        _add_faded(grain[:before], result[start : start + before], -0.5)
        _add_faded(grain[before:], result[start + before : start + size], 0.5)


@compiled
def _add_faded(samples: np.ndarray, result: np.ndarray, swing: float) -> None:
    """By half a Hann window, rising for a `swing` of -0.5 and falling for 0.5. The two sum to 1."""
    step = np.cos(np.pi / max(len(samples), 1))
    earlier, cosine = step, 1.0  # each follows from the last two, far quicker than by np.cos
    for index in range(len(samples)):
        result[index] += (0.5 + swing * cosine) * samples[index]
        earlier, cosine = cosine, 2 * step * cosine - earlier


def _neighbours(
    chosen: np.ndarray, places: np.ndarray, due: np.ndarray, voiced: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mark to blend into each grain, and its share. Periods repeated as they are buzz."""
    offsets = np.interp(places, due, np.arange(len(due))) - chosen
    neighbours = chosen + np.sign(offsets).astype(int)
    shares = np.minimum(np.abs(offsets), 0.5) * voiced[np.minimum(chosen, neighbours)]
    return neighbours, shares.astype(np.float32)


def _readers(
    delays: np.ndarray, shares: np.ndarray, rate: int, bright: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each grain, a shift in whole samples and the kernel that does the rest of its delay.

    If `bright`, the high frequencies of a blend add up to 1 in power.
    """
    shifts, phases = np.divmod(np.round(delays * _PHASES).astype(int), _PHASES)
    kernels, shares = _DELAYS[phases], shares[:, None]
    if bright:
        blend_power = shares**2 + (1 - shares) ** 2  # of two periods that are unrelated
        kernels += _high_passes(rate)[phases] * (blend_power**-0.5 - 1)
    return shifts - (_TAPS // 2 - 1), kernels * shares


@lru_cache(maxsize=16)
def _high_passes(rate: int) -> np.ndarray:
    reach = min(rate / (2 * _ALIKE_HZ), _TAPS / 2 + 1)
    low = np.cos(np.pi / 2 * (_DISTANCES / reach).clip(-1, 1)) ** 2
    return _DELAYS - (low / low.sum(axis=1, keepdims=True)).astype(np.float32)


def add_grain(
    samples: np.ndarray,
    result: np.ndarray,
    rate: int,
    sources: Mapping[float, float],
    place: float,
    before: int,
    after: int,
) -> None:
    """Add one to `result` at `place`: `samples` (time,) round each of `sources`, by its share."""
    delays = np.array([*sources]) - place
    shares = np.array([*sources.values()], np.float32)
    centres, befores, afters = np.outer([round(place), before, after], np.ones(len(sources), int))
    _add_grains(samples, result, centres, befores, afters, *_readers(delays, shares, rate, True))


@compiled
def _schedule(due: np.ndarray, steps: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Which mark sounds where in the result, from when each is due and how long it lasts."""
    chosen, places = [0], [0.0]
    mark = 0
    while places[-1] < length:
        places.append(places[-1] + steps[mark])
        while mark < len(steps) - 1 and places[-1] > (due[mark] + due[mark + 1]) / 2:
            mark += 1
        chosen.append(mark)
    return np.array(chosen), np.array(places)


@dataclass(frozen=True)
class ProsodyChange:
    pitch_factor: np.ndarray  # (frames,) of the source
    stretch: np.ndarray

    def time_map(self, seconds: float) -> TimeMap:
        return TimeMap.stretched(self.stretch, seconds)

    def plus(self, semitones: np.ndarray, rate: float) -> "ProsodyChange":
        """With so many semitones (frames or 1,) more, and `rate` times as fast."""
        return ProsodyChange(self.pitch_factor * 2 ** (semitones / 12), self.stretch / rate)


def with_prosody(
    recording: Recording, marks: PitchMarks, change: ProsodyChange, bright: bool = True
) -> Recording:
    """With its new pitch and timing. A filter that was trained after it needs the same `bright`."""
    centred = recording.samples - channel_means(recording.samples)  # grains would chop an offset up
    time_map = change.time_map(recording.seconds)
    samples = psola(centred, recording.sample_rate, marks, change.pitch_factor, time_map, bright)
    return replace(recording, samples=samples)
