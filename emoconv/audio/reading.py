"""From a path or an array to checked sound."""

import os
from pathlib import Path
from typing import Any

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.decoding import decode
from emoconv.audio.recording import (
    LONGEST_IN_MEMORY_SECONDS,
    LONGEST_SECONDS,
    Recording,
    check_audible,
    check_extent,
    from_array,
)
from emoconv.errors import EmoconvError
from emoconv.util.files import file_identity


def read_buffer(
    path: str | os.PathLike[str], longest_seconds: float = LONGEST_SECONDS
) -> AudioBuffer:
    path = Path(path)
    if not (file_identity(path) and path.is_file()):
        raise EmoconvError(f"{path}: {'is not a file' if file_identity(path) else 'no such file'}")
    if path.stat().st_size == 0:
        raise EmoconvError(f"{path}: is empty")
    buffer = decode(path, longest_seconds)
    buffer.path, buffer.name = path.absolute(), str(path)
    check_extent(buffer.length, buffer.sample_rate, str(path), longest_seconds)
    check_audible((buffer.highest - buffer.lowest).max(), str(path))
    return buffer


def read_audio(
    path: str | os.PathLike[str], longest_seconds: float = LONGEST_IN_MEMORY_SECONDS
) -> Recording:
    return read_buffer(path, longest_seconds).read()


def as_buffer(source: Any, sample_rate: int | None = None) -> AudioBuffer:
    """A path, a `AudioBuffer`, a `Recording`, or samples with their rate."""
    if isinstance(source, str | os.PathLike):
        return read_buffer(source)
    return (
        source
        if isinstance(source, AudioBuffer)
        else AudioBuffer.of(as_recording(source, sample_rate))
    )


def as_recording(source: Any, sample_rate: int | None = None) -> Recording:
    """A path, a `Recording`, or samples with their rate."""
    if isinstance(source, Recording):
        return source
    if isinstance(source, str | os.PathLike):
        return read_audio(source)
    if sample_rate is None:
        raise EmoconvError("samples need their rate: pass sample_rate=...")
    return from_array(source, sample_rate)
