"""Sound of any length, kept in a temporary file and read a stretch at a time."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from emoconv.audio.recording import Properties, Recording
from emoconv.errors import EmoconvError

BLOCK_SAMPLES = 2**16
_IN_MEMORY_BYTES = 8 * 2**20


class AudioBuffer:
    def __init__(
        self, sample_rate: int, channels: int, properties: Properties, keep: bool = True
    ) -> None:
        self.sample_rate, self.channels, self.properties = sample_rate, channels, properties
        # Of the file that it was read from: where it lies, and what its user called it.
        self.path: Path | None = None
        self.name = ""
        self.length = 0  # in samples
        self.origin = 0.0  # seconds into the recording that it is a view of
        # Of each channel, so far.
        self.lowest, self.highest = np.full(channels, np.inf), np.full(channels, -np.inf)
        self._keep = keep
        self._sum = np.zeros(channels)
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    @classmethod
    def of(cls, recording: Recording) -> "AudioBuffer":
        buffer = cls(recording.sample_rate, recording.samples.shape[1], recording.properties)
        for start in range(0, len(recording.samples), BLOCK_SAMPLES):
            buffer.append(recording.samples[start : start + BLOCK_SAMPLES])
        return buffer

    def blank(self) -> "AudioBuffer":
        return AudioBuffer(self.sample_rate, self.channels, self.properties)

    @property
    def seconds(self) -> float:
        return self.length / self.sample_rate

    @property
    def mean(self) -> np.ndarray:
        """(channels,)."""
        return self._sum / self.length

    def append(self, samples: np.ndarray) -> None:
        """(time, channels)."""
        if not len(samples):
            return
        content = np.ascontiguousarray(samples, np.float32).data.cast("B")
        try:
            with self._lock:
                self._file.seek(4 * self.channels * self.length)
                while content and self._keep:  # an unbuffered file may take only a part
                    content = content[self._file.write(content) :]
        except OSError as error:
            raise EmoconvError(
                f"{tempfile.gettempdir()}: cannot hold a long recording ({error.strerror}); "
                "TMPDIR names another folder"
            ) from error
        self._count(samples)

    def _count(self, samples: np.ndarray) -> None:
        self.length += len(samples)
        tracks = np.ascontiguousarray(samples.T)  # numpy is slow along a short last axis
        self.lowest = np.minimum(self.lowest, tracks.min(1))
        self.highest = np.maximum(self.highest, tracks.max(1))
        self._sum += tracks.sum(1, dtype=np.float64)

    def view(self, start: int, stop: int, channels: int | list[int] | None = None) -> "AudioBuffer":
        """Between two sample numbers, and of one channel, some or all, without a copy."""
        if start == 0 and stop >= self.length and channels is None:
            return self
        return _View(self, start, min(stop, self.length), channels)

    def read(self, start: int = 0, stop: int | None = None) -> Recording:
        """Between two sample numbers, or up to the end."""
        stop = self.length if stop is None else min(stop, self.length)
        samples = np.empty((stop - start, self.channels), np.float32)
        with self._lock:
            self._file.seek(4 * self.channels * start)
            for first in range(0, len(samples), BLOCK_SAMPLES):  # one read may not pass 2 GB
                self._file.readinto(samples[first : first + BLOCK_SAMPLES].data)
        return Recording(samples, self.sample_rate, self.properties)

    def between(self, start: float, end: float) -> Recording:
        """Between two times in seconds."""
        return self.read(max(round(start * self.sample_rate), 0), round(end * self.sample_rate))

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        stop = self.length if stop is None else stop
        for first in range(start, stop, BLOCK_SAMPLES):
            yield self.read(first, min(first + BLOCK_SAMPLES, stop)).samples


class _View(AudioBuffer):
    def __init__(
        self, whole: AudioBuffer, start: int, stop: int, channels: int | list[int] | None
    ) -> None:
        chosen = [channels] if isinstance(channels, int) else channels
        super().__init__(
            whole.sample_rate, len(chosen) if chosen else whole.channels, whole.properties
        )
        self._whole = whole
        self._start = start
        self._channels = chosen or slice(None)
        self.name, self.origin = whole.name, whole.origin + start / whole.sample_rate
        for block in whole.blocks(start, stop):
            self._count(block[:, self._channels])

    def read(self, start: int = 0, stop: int | None = None) -> Recording:
        stop = self.length if stop is None else min(stop, self.length)
        samples = self._whole.read(self._start + start, self._start + stop).samples
        chosen = np.ascontiguousarray(samples[:, self._channels])
        return Recording(chosen, self.sample_rate, self.properties)
