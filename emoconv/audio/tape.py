"""Sound of any length, kept in a temporary file and read a stretch at a time."""

import tempfile
import threading
import weakref
from collections.abc import Iterator

import numpy as np

from emoconv.audio.recording import Recording
from emoconv.errors import EmoconvError

BLOCK_FRAMES = 2**16
_IN_MEMORY_BYTES = 8 * 2**20


class Tape:
    def __init__(self, sample_rate: int, channels: int, bits: int = 16) -> None:
        self.sample_rate, self.channels, self.bits = sample_rate, channels, bits
        self.frames = 0
        # Of each channel, so far.
        self.lowest, self.highest = np.full(channels, np.inf), np.full(channels, -np.inf)
        self._sum = np.zeros(channels)
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    @classmethod
    def of(cls, recording: Recording) -> "Tape":
        tape = cls(recording.sample_rate, recording.samples.shape[1], recording.bits)
        for start in range(0, len(recording.samples), BLOCK_FRAMES):
            tape.append(recording.samples[start : start + BLOCK_FRAMES])
        return tape

    def blank(self) -> "Tape":
        return Tape(self.sample_rate, self.channels, self.bits)

    @property
    def seconds(self) -> float:
        return self.frames / self.sample_rate

    @property
    def mean(self) -> np.ndarray:
        """(channels,)."""
        return self._sum / self.frames

    def append(self, samples: np.ndarray) -> None:
        """(time, channels)."""
        if not len(samples):
            return
        content = np.ascontiguousarray(samples, np.float32).data.cast("B")
        try:
            with self._lock:
                self._file.seek(4 * self.channels * self.frames)
                while content:  # an unbuffered file may take only a part
                    content = content[self._file.write(content) :]
        except OSError as error:
            raise EmoconvError(
                f"{tempfile.gettempdir()}: cannot hold a long recording ({error.strerror}); "
                "TMPDIR names another folder"
            ) from error
        self.frames += len(samples)
        tracks = np.ascontiguousarray(samples.T)  # numpy is slow along a short last axis
        self.lowest = np.minimum(self.lowest, tracks.min(1))
        self.highest = np.maximum(self.highest, tracks.max(1))
        self._sum += tracks.sum(1, dtype=np.float64)

    def read(self, start: int = 0, stop: int | None = None) -> Recording:
        """Between two sample numbers, or up to the end."""
        stop = self.frames if stop is None else min(stop, self.frames)
        samples = np.empty((stop - start, self.channels), np.float32)
        with self._lock:
            self._file.seek(4 * self.channels * start)
            for first in range(0, len(samples), BLOCK_FRAMES):  # one read may not pass 2 GB
                self._file.readinto(samples[first : first + BLOCK_FRAMES].data)
        return Recording(samples, self.sample_rate, self.bits)

    def between(self, start: float, end: float) -> Recording:
        """Between two times in seconds."""
        return self.read(max(round(start * self.sample_rate), 0), round(end * self.sample_rate))

    def blocks(self) -> Iterator[np.ndarray]:
        for start in range(0, self.frames, BLOCK_FRAMES):
            yield self.read(start, start + BLOCK_FRAMES).samples
