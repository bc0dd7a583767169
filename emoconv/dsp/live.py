"""A change of pitch and of the spectrum for a stream, hop by hop and in the source's timing."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy import fft

from emoconv.dsp.bands import band_shapes
from emoconv.dsp.f0 import LOWEST_HZ
from emoconv.dsp.loudness import CEILING, weighted_power
from emoconv.dsp.pitch_marks import energy_before, step_to_next_pulse
from emoconv.dsp.psola import add_grain

_UNVOICED_SECONDS = 0.005
_FILTER_SECONDS = 0.04
_OFFSET_HOPS, _NEGLIGIBLE_OFFSET = 100, 2e-3
_POWER_GLIDE, _VOLUME_GLIDE = 0.01, 0.75  # the share of the way that each hop goes
_MOST_SURPRISE = 100.0  # times the recent power, with which one hop counts: it may be a knock
_KNEE = 0.9


def slide(history: np.ndarray, new: np.ndarray) -> None:
    """In place: the oldest rows go, and `new` comes last."""
    history[: -len(new)] = history[len(new) :]
    history[-len(new) :] = new


class OffsetRemover:
    """Takes off a microphone's offset: the median of the last second's hops' means."""

    def __init__(self) -> None:
        self._means = deque[float](maxlen=_OFFSET_HOPS)
        self._offset = 0.0

    def step(self, samples: np.ndarray) -> np.ndarray:
        self._means.append(float(samples.mean()))
        means, before = np.sort(self._means), self._offset
        low, median, high = means[[len(means) // 4, len(means) // 2, 3 * len(means) // 4]]
        # Sound has means on both sides of 0, and an offset has not.
        is_offset = abs(median) > max(_NEGLIGIBLE_OFFSET, high - low if not before else 0)
        self._offset = float(median) if is_offset else 0.0
        if len(means) == 1:
            before = self._offset
        if not (before or self._offset):
            return samples
        return samples - np.linspace(before, self._offset, len(samples), dtype=np.float32)


class LivePsola:
    """Places are counted in samples of the history, which slides by a hop at each step."""

    def __init__(self, rate: int, hop: int, length: int, delay: int) -> None:
        """For a history of `length` samples, of which the last `delay` are not yet given out."""
        self._rate, self._hop, self._horizon = rate, hop, length - delay
        self._longest = int(1.3 * rate / LOWEST_HZ)
        self._unvoiced = round(_UNVOICED_SECONDS * rate)
        self._sum = np.zeros(length + self._longest, np.float32)
        self._place, self._fall = float(self._horizon), self._unvoiced  # of the last grain
        self._marks: list[float] = []  # of the present voiced run

    def step(
        self, history: np.ndarray, pitch_at: Callable[[float], tuple[float, float]]
    ) -> np.ndarray:
        """The next (hop,) samples. `pitch_at` a place gives its hertz, or 0, and its factor."""
        slide(self._sum, np.zeros(self._hop, np.float32))
        self._place -= self._hop
        self._marks = [each - self._hop for each in self._marks[-4:]]
        padded = np.concatenate([history, np.zeros(2 * self._longest, np.float32)])
        while True:
            place = self._place
            hertz, factor = pitch_at(place)
            if place - max(self._fall, self._rate / hertz if hertz else 0) >= self._horizon:
                return self._sum[self._horizon - self._hop : self._horizon].copy()
            if hertz:
                begins = not self._marks
                sources, period = self._periods(history, place, self._rate / hertz)
                before = self._fall if begins else round(period)
                after = round(period)
                self._place += period / factor
            else:
                place, self._marks = round(place), []
                sources, before, after = {place: 1.0}, self._fall, self._unvoiced
                self._place = place + after
            self._fall = min(round(self._place) - round(place), after)
            add_grain(padded, self._sum, self._rate, sources, place, before, after)

    def _periods(
        self, history: np.ndarray, place: float, period: float
    ) -> tuple[dict[float, float], float]:
        """The marks on either side of `place` with their shares, and the distance between them."""
        marks = self._marks
        if not marks:
            first = round(place - period / 2)
            marks.append(float(first + np.abs(history[first : first + round(period)]).argmax()))
        while marks[-1] <= place and (end := int(marks[-1] + 2 * period) + 2) <= len(history):
            first = max(int(marks[-1] - period) - 2, 0)
            near = history[first:end].astype(np.float64)
            marks.append(
                marks[-1]
                + step_to_next_pulse(near, energy_before(near), round(marks[-1]) - first, period)
            )
        later = int(np.searchsorted(marks, place, "right"))
        if not 0 < later < len(marks):
            return {marks[-1 if later else 0]: 1.0}, period
        earlier, spacing = marks[later - 1], marks[later] - marks[later - 1]
        share = (place - earlier) / spacing
        return {earlier: 1 - share, marks[later]: share}, min(spacing, self._longest)


class LiveFilter:
    """Band gains as a filter of minimum phase, which adds next to no delay."""

    def __init__(self, rate: int, hop: int, bands: int) -> None:
        size = 2 * fft.next_fast_len(round(_FILTER_SECONDS * rate / 2), real=True)
        self._shapes = band_shapes(size, rate, bands).numpy() * np.float32(np.log(10) / 20)
        self._history = np.zeros(size, np.float32)
        self._response = np.ones(size // 2 + 1, np.complex64)
        self._folding = np.r_[1, np.full(size // 2 - 1, 2), 1].astype(np.float32)
        self._fade = np.linspace(0, 1, hop + 1, dtype=np.float32)[1:]

    def step(self, samples: np.ndarray, decibels: np.ndarray) -> np.ndarray:
        """(hop,), gliding from the last gains to these (bands,)."""
        slide(self._history, samples)
        cepstrum = fft.irfft(self._shapes @ decibels)[: len(self._folding)] * self._folding
        responses = np.stack([self._response, np.exp(fft.rfft(cepstrum, len(self._history)))])
        old, new = fft.irfft(responses * fft.rfft(self._history))[:, -len(samples) :]
        self._response = responses[1]
        return old + self._fade * (new - old)


class LiveLoudness:
    """Keeps the result as loud as the source's speech over the last second."""

    def __init__(self, rate: int) -> None:
        self._rate, self._volume = rate, 1.0
        self._powers = np.zeros(2)  # of the source and of the result

    def step(
        self, source: np.ndarray, result: np.ndarray, presence: float, decibels: float
    ) -> np.ndarray:
        """Both are (hop,). Speech, whose `presence` is 1, gets louder by `decibels`."""
        if presence == 1:
            powers = weighted_power(np.stack([source, result]), self._rate) + 1e-12
            if self._powers[0]:
                powers *= min(_MOST_SURPRISE * self._powers[0] / powers[0], 1)
            self._powers += _POWER_GLIDE * (powers - self._powers)
        of_source, of_result = self._powers + 1e-15
        wanted = np.sqrt(of_source / of_result).clip(0.1, 10) * 10 ** (decibels / 20)
        before = self._volume
        self._volume += _VOLUME_GLIDE * (wanted**presence - before)
        samples = result * np.linspace(before, self._volume, len(result), dtype=np.float32)
        # A stream has no time to turn the gain down before a peak.
        kept, room = samples.clip(-_KNEE, _KNEE), CEILING - _KNEE
        return kept + room * np.tanh((samples - kept) / room)
