"""The result of a conversion."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.finding import ALTERED
from emoconv.audio.naming import time_map_path
from emoconv.audio.recording import Recording
from emoconv.audio.writing import write_audio
from emoconv.dsp.time_map import CSV_COLUMNS, TimeMap
from emoconv.errors import EmoconvError
from emoconv.util.files import atomic_path, read_text, same_file


@dataclass(frozen=True)
class Conversion:
    """A converted recording.

    Attributes:
        time_map: Where each second of the source has gone.
        source_arousal: The level that the converter's recognizer gave the source.
        target_arousal: The level that was asked for, not a measurement of the result. Both are
            means over the phrases.
        converted_seconds: How much of the source was converted; the rest is copied.
    """

    buffer: AudioBuffer
    time_map: TimeMap
    source_arousal: float
    target_arousal: float
    converted_seconds: float
    source_path: Path | None = None

    @cached_property
    def recording(self) -> Recording:
        """All of it in memory, which `save` does without."""
        return self.buffer.read()

    @property
    def samples(self) -> np.ndarray:
        """float32 with full scale at 1: (time,) if mono, else (time, channels)."""
        samples = self.recording.samples
        return samples[:, 0] if samples.shape[1] == 1 else samples

    @property
    def sample_rate(self) -> int:
        """In hertz: the source's."""
        return self.buffer.sample_rate

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, time_map: bool = False
    ) -> None:
        """Write it whole or not at all, with a comment tag that says it was altered.

        Args:
            path: Its extension picks the format: `.wav`, `.flac`, `.mp3`, `.ogg` or `.opus`.
            overwrite: Whether an existing file is replaced. The source never is.
            time_map: Whether `<path>.times.csv` is written too. An earlier one is removed anyway.

        Raises:
            EmoconvError: The file exists or cannot be written, or its format cannot hold the sound.

        >>> emoconv.load_converter().convert("talk.wav", 2).save("calm.flac")
        """
        path = Path(path)
        if self.source_path and same_file(path, self.source_path):
            raise EmoconvError(f"{path}: is the input, which is never overwritten")
        if os.path.lexists(path) and not overwrite:
            raise EmoconvError(f"{path}: already exists; choose another name or overwrite=True")
        times = time_map_path(path)
        if time_map:
            with atomic_path(times) as partial:  # so that it appears only after its audio
                partial.write_bytes(self.time_map.as_csv().encode())
                write_audio(path, self.buffer, ALTERED)
            return
        write_audio(path, self.buffer, ALTERED)
        with suppress(EmoconvError):  # there is none
            if read_text(times).startswith(",".join(CSV_COLUMNS)):
                times.unlink()
