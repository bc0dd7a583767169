"""Finding and decoding audio files."""

import os
from pathlib import Path
from typing import Any

from emoconv.audio.decoding import cut_short, decoding
from emoconv.audio.recording import (
    LONGEST_IN_MEMORY_SECONDS,
    LONGEST_SECONDS,
    Recording,
    check_audible,
    check_extent,
    from_array,
)
from emoconv.audio.tape import Tape
from emoconv.errors import EmoconvError

# In order of preference where a corpus holds one clip in several formats: lossless first.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".opus", ".ogg", ".oga", ".mp3"),
    *(".m4a", ".aac", ".wma", ".amr", ".webm", ".mp4", ".mov", ".mkv"),
)
# A lossy file's header counts padding too, or gives only an estimate.
_MISSING_SHARE, _MISSING_SECONDS = 0.02, 0.2


def read_tape(path: str | os.PathLike[str], longest_seconds: float = LONGEST_SECONDS) -> Tape:
    path = Path(path)
    if not path.is_file():
        raise EmoconvError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size == 0:
        raise EmoconvError(f"{path}: is empty")
    with decoding(path) as stream:
        rate, declared = stream.sample_rate, stream.frames
        if declared is not None:
            check_extent(declared, rate, str(path), longest_seconds)
        tape = Tape(rate, stream.channels, stream.bits)
        for block in stream.blocks:
            tape.append(block)
            if tape.seconds > longest_seconds:  # not every header gives the length
                break
    if declared and declared - tape.frames > _MISSING_SHARE * declared + _MISSING_SECONDS * rate:
        raise cut_short(path)
    check_extent(tape.frames, rate, str(path), longest_seconds)
    check_audible((tape.highest - tape.lowest).max(), str(path))
    return tape


def read_audio(
    path: str | os.PathLike[str], longest_seconds: float = LONGEST_IN_MEMORY_SECONDS
) -> Recording:
    return read_tape(path, longest_seconds).read()


def as_tape(source: Any, sample_rate: int | None = None) -> Tape:
    """A path, a `Tape`, a `Recording`, or samples with their rate."""
    if isinstance(source, str | os.PathLike):
        return read_tape(source)
    return source if isinstance(source, Tape) else Tape.of(as_recording(source, sample_rate))


def as_recording(source: Any, sample_rate: int | None = None) -> Recording:
    """A path, a `Recording`, or samples with their rate."""
    if isinstance(source, Recording):
        return source
    if isinstance(source, str | os.PathLike):
        return read_audio(source)
    if sample_rate is None:
        raise EmoconvError("samples need their rate: pass sample_rate=...")
    return from_array(source, sample_rate)


def find_audio(folder: Path) -> list[Path]:
    """Every audio file below `folder`, hidden files and folders aside, in a stable order."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def audio_by_stem(folder: Path) -> dict[str, Path]:
    """The best copy of each clip below `folder`, for corpora whose stems are unique."""
    readable = sorted(
        find_audio(folder), key=lambda path: -AUDIO_SUFFIXES.index(path.suffix.lower())
    )
    return dict(sorted({path.stem: path for path in readable}.items()))
