"""Pitch marks: one at the same point of every period of the voice."""

from dataclasses import dataclass

import numpy as np

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import F0_HOP
from emoconv.dsp.power import true_runs
from emoconv.util.compiled import compiled

_UNVOICED_SPACING = 160  # samples
_LEAST_SPACING = 8
_SEARCH_SHARE = 0.2  # of a period, either side of where the tracker expects the next mark


@dataclass(frozen=True)
class PitchMarks:
    seconds: np.ndarray  # (marks,) rising, from 0 to past the recording's end
    voiced: np.ndarray  # (marks,) whether the stretch up to the next mark is a period

    def between(self, start: float, end: float) -> "PitchMarks":
        """Those of a stretch of the recording, in its own seconds."""
        first, last = np.searchsorted(self.seconds, [start + 1e-3, end + 0.02])
        return PitchMarks(
            np.append(0, self.seconds[first : last + 1] - start),
            np.append(False, self.voiced[first : last + 1]),
        )


def place_marks(speech: np.ndarray, f0: np.ndarray) -> PitchMarks:
    """`speech` is (time,) at 16 kHz and `f0` is its track."""
    random = np.random.default_rng(0)
    positions, voiced = [0.0], [False]

    def fill_until(end: float) -> None:
        # Uneven, so that repeated pieces of noise do not hum at the rate of the marks.
        while end - positions[-1] > 1.5 * _UNVOICED_SPACING:
            positions.append(round(positions[-1] + _UNVOICED_SPACING * (0.7 + random.random() / 2)))
            voiced.append(False)

    speech = speech.astype(np.float64)
    energy = energy_before(speech)
    for first, last in true_runs(f0 > 0):
        periods = SPEECH_RATE / f0[first:last].astype(np.float64)
        found = np.sort(_mark_run(speech, energy, first, periods))
        run = found[found > positions[-1] + _LEAST_SPACING].tolist()
        if run:
            fill_until(run[0])
            positions += run
            voiced += [True] * (len(run) - 1) + [False]
    fill_until(len(speech) + 4 * _UNVOICED_SPACING)
    return PitchMarks(np.array(positions) / SPEECH_RATE, np.array(voiced))


@compiled
def _mark_run(
    speech: np.ndarray, energy: np.ndarray, first_hop: int, periods: np.ndarray
) -> np.ndarray:
    """Start at the strongest pulse of a voiced run, and follow it both ways by correlation."""
    start = max(first_hop * F0_HOP - F0_HOP // 2, 0)
    end = min((first_hop + len(periods)) * F0_HOP - F0_HOP // 2, len(speech))
    if end <= start:
        return np.empty(0)
    anchor = float(start + np.abs(speech[start:end]).argmax())
    marks = [anchor]
    for direction in (-1, 1):
        mark = anchor
        while start <= mark < end:
            hop = min(max(int(mark / F0_HOP + 0.5) - first_hop, 0), len(periods) - 1)
            mark += step_to_next_pulse(speech, energy, int(mark + 0.5), direction * periods[hop])
            marks.append(mark)
        marks.pop()
    return np.array(marks)


@compiled
def step_to_next_pulse(speech: np.ndarray, energy: np.ndarray, mark: int, expected: float) -> float:
    """The signed distance in samples, to a fraction of one. `energy` is `energy_before`'s."""
    period = abs(expected)
    half, reach = int(period * 0.75), int(period * _SEARCH_SHARE)
    distance, span = round(expected), half + reach
    centre = mark + distance
    if not (span <= mark < len(speech) - span and span <= centre < len(speech) - span):
        return expected
    pulse = speech[mark - half : mark + half + 1]
    correlation = np.empty(2 * reach + 1)
    for lag in range(len(correlation)):
        first = centre - span + lag
        candidate, product = speech[first : first + len(pulse)], 0.0
        for index in range(len(pulse)):
            product += pulse[index] * candidate[index]
        correlation[lag] = product / np.sqrt(energy[first + len(pulse)] - energy[first])
    best = correlation.argmax()
    if not 0 < best < 2 * reach:
        return expected
    before, here, after = correlation[best - 1], correlation[best], correlation[best + 1]
    return distance + best - reach + (after - before) / (2 * (2 * here - before - after) + 1e-20)


def energy_before(speech: np.ndarray) -> np.ndarray:
    """(time,) float64 -> (time + 1,), rising even in digital silence."""
    return np.cumsum(np.append(0, speech) ** 2 + 1e-11)
