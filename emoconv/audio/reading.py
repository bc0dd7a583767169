"""Finding and decoding audio files."""

import os
from pathlib import Path
from typing import Any

import soundfile

from emoconv.audio.recording import (
    LONGEST_SECONDS,
    Recording,
    check_audible,
    check_extent,
    from_array,
)
from emoconv.errors import EmoconvError

# In order of preference where a corpus holds one clip in several formats: lossless first.
AUDIO_SUFFIXES = (".wav", ".flac", ".aiff", ".aif", ".opus", ".ogg", ".oga", ".mp3")
# Found in folders too, so that they are reported as unreadable and not passed over in silence.
_UNDECODABLE_SUFFIXES = (".m4a", ".aac", ".mp4", ".webm", ".wma")
_DEEP_SUBTYPES = {"PCM_24", "PCM_32", "FLOAT", "DOUBLE"}


def read_audio(path: str | os.PathLike[str], longest_seconds: float = LONGEST_SECONDS) -> Recording:
    path = Path(path)
    if not path.is_file():
        raise EmoconvError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size == 0:
        raise EmoconvError(f"{path}: is empty")
    try:
        with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as file:
            check_extent(file.frames, file.samplerate, str(path), longest_seconds)
            samples = file.read(file.frames, dtype="float32", always_2d=True)
            bits = 24 if file.subtype in _DEEP_SUBTYPES else 16
            recording = Recording(samples, file.samplerate, bits)
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: headerless .raw
        raise EmoconvError(
            f"{path}: is not readable audio (WAV, FLAC, MP3, Ogg and Opus are), or is damaged"
        ) from error
    check_extent(len(samples), recording.sample_rate, str(path))  # a header may overstate
    check_audible(samples, str(path))
    return recording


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
        if path.suffix.lower() in AUDIO_SUFFIXES + _UNDECODABLE_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def audio_by_stem(folder: Path) -> dict[str, Path]:
    """The best copy of each clip below `folder`, for corpora whose stems are unique."""
    readable = [path for path in find_audio(folder) if path.suffix.lower() in AUDIO_SUFFIXES]
    readable.sort(key=lambda path: -AUDIO_SUFFIXES.index(path.suffix.lower()))
    return dict(sorted({path.stem: path for path in readable}.items()))
