"""Putting converted phrases back between the untouched stretches of their recording."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from emoconv.audio.buffer import BLOCK_SAMPLES, AudioBuffer
from emoconv.audio.recording import Recording
from emoconv.dsp.loudness import CEILING
from emoconv.dsp.time_map import TimeMap

_FADE_SECONDS = 0.1  # inside a phrase's margin, where there is only background
CUT_FADE_SECONDS = 0.02  # inside a stretch that is cut out of a phrase
_MAP_SECONDS = 0.1
_NEGLIGIBLE_OFFSET = 1e-3


class Rendered(NamedTuple):
    samples: np.ndarray  # (time, channels) at the source's rate and at any loudness
    time_map: TimeMap

    @classmethod
    def unchanged(cls, recording: Recording) -> "Rendered":
        return cls(recording.samples, TimeMap.unchanged(recording.seconds))


class Piece(NamedTuple):
    """What takes the place of the source's samples from `start` up to `stop`."""

    start: int
    stop: int
    rendered: Rendered
    # Whether an end may lie in the middle of speech, where a long fade would be heard.
    cut_before: bool = False
    cut_after: bool = False

    def moved(self, samples: int) -> "Piece":
        return self._replace(start=self.start + samples, stop=self.stop + samples)

    def cut_to(self, first: int, last: int, rate: int) -> "Piece":
        """What it has between these two of the source's samples."""
        start, stop = max(self.start, first), min(self.stop, last)
        if (start, stop) == (self.start, self.stop):
            return self
        samples, time_map = self.rendered
        seconds = (np.array([start, stop]) - self.start) / rate
        begins, ends = (time_map.to_result(seconds) * rate).round().astype(int)
        from_there = TimeMap(time_map.source - seconds[0], time_map.result - begins / rate)
        return Piece(start, stop, Rendered(samples[begins:ends], from_there))


def playable(buffer: AudioBuffer, start: int, stop: int) -> Recording:
    """A stretch without the tape's offset, and turned down if the tape is over full scale."""
    recording = buffer.read(start, stop)
    offset = np.where(np.abs(buffer.mean) > _NEGLIGIBLE_OFFSET, buffer.mean, 0)
    peak = np.abs([buffer.lowest - offset, buffer.highest - offset]).max()
    if peak <= 1 and not offset.any():
        return recording
    samples = (recording.samples - offset) * (CEILING / peak if peak > 1 else 1)
    return replace(recording, samples=samples.astype(np.float32))


def crossfade(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two (time, channels) -> one, whose power holds whether they are alike or unrelated."""
    if np.array_equal(first, second):
        return first
    share, both = _fade(len(first))
    lengths = math.sqrt(float(np.vdot(first, first)) * float(np.vdot(second, second)))
    correlation = max(float(np.vdot(first, second)) / lengths, 0) if lengths else 1
    mixed = (first + share * (second - first)) / np.sqrt(1 - both * (1 - correlation))
    return mixed.clip(-CEILING, CEILING, out=mixed)


@lru_cache(maxsize=16)
def _fade(length: int) -> tuple[np.ndarray, np.ndarray]:
    share = np.sin(np.linspace(0, np.pi / 2, length, dtype=np.float32))[:, None] ** 2
    return share, 2 * share * (1 - share)


class Splicer:
    """Takes the pieces in their order."""

    def __init__(self, source: AudioBuffer, exact: bool) -> None:
        """What lies between the pieces is made `playable`, unless it is to stay `exact`."""
        self._source = source
        self._result = source.blank()
        self._exact = exact
        self._done = 0  # the source's samples that are placed
        self._fade = 0  # of the last phrase's end
        self._pending = np.empty((0, source.channels), np.float32)  # what may yet be faded
        self._points = [np.zeros((1, 2))]

    def add(self, piece: Piece) -> None:
        start, stop, rendered, cut_before, cut_after = piece
        rate, length = self._source.sample_rate, stop - start
        longest = min(length, len(rendered.samples)) // 4
        fade_in, fade_out = (
            min(round((CUT_FADE_SECONDS if cut else _FADE_SECONDS) * rate), longest)
            for cut in (cut_before, cut_after)
        )
        overlap = self._done - start
        if overlap < 0 or (overlap == 0 and self._done):
            self._copy_until(start + fade_in)
            overlap = fade_in
        placed = self._place(rendered.samples, overlap)
        seconds = np.append(np.arange(0, length / rate, _MAP_SECONDS), length / rate)
        self._points[-1] = self._points[-1][self._points[-1][:, 0] < start / rate]
        times = [start / rate + seconds, placed / rate + rendered.time_map.to_result(seconds)]
        self._points.append(np.column_stack(times))
        self._done, self._fade = stop, fade_out

    def finish(self) -> tuple[AudioBuffer, TimeMap]:
        if self._done < self._source.length:
            self._copy_until(self._source.length)
            seconds = (self._result.length + len(self._pending)) / self._source.sample_rate
            self._points.append(np.array([[self._source.seconds, seconds]]))
        self._result.append(self._pending)
        source, result = np.concatenate(self._points).T
        return self._result, TimeMap(source, np.maximum.accumulate(result))

    def _copy_until(self, stop: int) -> None:
        overlap, block = self._fade, BLOCK_SAMPLES + self._fade
        for start in range(self._done - overlap, stop, block):
            end = min(start + block, stop)
            copy = (
                self._source.read(start, end) if self._exact else playable(self._source, start, end)
            )
            self._place(copy.samples, overlap)
            overlap = 0

    def _place(self, samples: np.ndarray, overlap: int) -> int:
        """Fade `samples` in over the last `overlap` ones. Gives where they begin in the result."""
        overlap = min(overlap, len(samples), len(self._pending))
        before, tail = np.split(self._pending, [len(self._pending) - overlap])
        joined = np.concatenate([before, crossfade(tail, samples[:overlap]), samples[overlap:]])
        start = self._result.length + len(before)
        settled = max(len(joined) - round(_FADE_SECONDS * self._source.sample_rate), 0)
        self._result.append(joined[:settled])
        self._pending = joined[settled:]
        return start


def interleaved(channels: Sequence[AudioBuffer], like: AudioBuffer) -> AudioBuffer:
    """Tracks of one length as one buffer."""
    result = like.blank()
    for blocks in zip(*(each.blocks() for each in channels), strict=True):
        result.append(np.hstack(blocks))
    return result
