"""Pitch marks: one at the same point of every period of the voice."""

from dataclasses import dataclass

import numpy as np

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import F0_HOP
from emoconv.dsp.power import true_runs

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
            positions.append(round(positions[-1] + _UNVOICED_SPACING * random.uniform(0.7, 1.2)))
            voiced.append(False)

    speech = speech.astype(np.float64)  # as the energy: numpy is slow on mixed types
    energy = np.cumsum(np.append(0, speech) ** 2)  # before each sample
    for first, last in true_runs(f0 > 0):
        periods = (SPEECH_RATE / f0[first:last].astype(np.float64)).tolist()
        run = [
            mark
            for mark in _mark_run(speech, energy, int(first), periods)
            if mark > positions[-1] + _LEAST_SPACING
        ]
        if run:
            fill_until(run[0])
            positions += run
            voiced += [True] * (len(run) - 1) + [False]
    fill_until(len(speech) + 4 * _UNVOICED_SPACING)
    return PitchMarks(np.array(positions) / SPEECH_RATE, np.array(voiced))


def _mark_run(
    speech: np.ndarray, energy: np.ndarray, first_hop: int, periods: list[float]
) -> list[float]:
    """Start at the strongest pulse of a voiced run, and follow it both ways by correlation."""
    start = max(first_hop * F0_HOP - F0_HOP // 2, 0)
    end = min((first_hop + len(periods)) * F0_HOP - F0_HOP // 2, len(speech))
    anchor = float(start + np.abs(speech[start:end]).argmax())
    marks = [anchor]
    for direction in (-1, 1):
        mark = anchor
        while True:
            hop = min(max(round(mark / F0_HOP) - first_hop, 0), len(periods) - 1)
            mark += _step_to_next_pulse(speech, energy, round(mark), direction * periods[hop])
            if not start <= mark < end:
                break
            marks.append(mark)
    return sorted(marks)


def _step_to_next_pulse(
    speech: np.ndarray, energy: np.ndarray, mark: int, expected: float
) -> float:
    """The signed distance in samples, to a fraction of one."""
    half, reach = int(abs(expected) * 0.75), int(abs(expected) * _SEARCH_SHARE)
    centre = mark + round(expected)
    if min(mark, centre) - half - reach < 0 or max(mark, centre) + half + reach >= len(speech):
        return expected
    pulse = speech[mark - half : mark + half + 1]
    first, last = centre - half - reach, centre + half + reach + 1
    energies = energy[first + len(pulse) : last + 1] - energy[first : first + 2 * reach + 1]
    likeness = np.correlate(speech[first:last], pulse) / np.sqrt(energies + 1e-20)
    best = int(likeness.argmax())
    if not 0 < best < len(likeness) - 1:
        return expected
    before, here, after = likeness[best - 1 : best + 2].tolist()
    return (
        centre - mark + best - reach + (after - before) / (2 * (2 * here - before - after) + 1e-20)
    )
