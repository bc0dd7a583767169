"""Putting converted phrases back between the untouched stretches of their recording."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from emoconv.audio.buffer import BLOCK_SAMPLES, AudioBuffer
from emoconv.audio.recording import Recording
from emoconv.dsp.loudness import CEILING
from emoconv.dsp.time_map import TimeMap

_FADE_SECONDS = 0.1  # inside a phrase's margin, where there is only background
_MAP_SECONDS = 0.1
_NEGLIGIBLE_OFFSET = 1e-3


class Rendered(NamedTuple):
    samples: np.ndarray  # (time, channels) at the source's rate and at any loudness
    time_map: TimeMap

    @classmethod
    def unchanged(cls, recording: Recording) -> "Rendered":
        return cls(recording.samples, TimeMap.unchanged(recording.seconds))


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
    likeness = max(float(np.vdot(first, second)) / lengths, 0) if lengths else 1
    mixed = (first + share * (second - first)) / np.sqrt(1 - both * (1 - likeness))
    return mixed.clip(-CEILING, CEILING, out=mixed)


@lru_cache(maxsize=16)
def _fade(length: int) -> tuple[np.ndarray, np.ndarray]:
    share = np.sin(np.linspace(0, np.pi / 2, length, dtype=np.float32))[:, None] ** 2
    return share, 2 * share * (1 - share)


class Splicer:
    """Takes the phrases in their order."""

    def __init__(self, source: AudioBuffer) -> None:
        self._source, self._result = source, source.blank()
        self._done = 0  # the source's samples that are placed
        self._fade = 0  # of the last phrase's end
        self._pending = np.empty((0, source.channels), np.float32)  # what may yet be faded
        self._points = [np.zeros((1, 2))]

    def add(self, start: int, stop: int, rendered: Rendered) -> None:
        """In place of the source's samples from `start` up to `stop`."""
        rate, length = self._source.sample_rate, stop - start
        fade = min(round(_FADE_SECONDS * rate), min(length, len(rendered.samples)) // 4)
        overlap = self._done - start
        if overlap < 0 or (overlap == 0 and self._done):
            self._copy_until(start + fade)
            overlap = fade
        placed = self._place(rendered.samples, overlap)
        seconds = np.append(np.arange(0, length / rate, _MAP_SECONDS), length / rate)
        self._points[-1] = self._points[-1][self._points[-1][:, 0] < start / rate]
        times = [start / rate + seconds, placed / rate + rendered.time_map.to_result(seconds)]
        self._points.append(np.column_stack(times))
        self._done, self._fade = stop, fade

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
            self._place(playable(self._source, start, min(start + block, stop)).samples, overlap)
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
