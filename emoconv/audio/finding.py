"""Finding the audio files in a folder."""

import logging
import mimetypes
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from emoconv.audio.decoding import read_tags
from emoconv.errors import EmoconvError
from emoconv.util.files import file_identity

log = logging.getLogger(__name__)

ALTERED = "Altered by emoconv: the emotion in this speech was changed by a machine"
# In order of preference where a corpus holds one clip in several formats: lossless first.
SOUND_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".aifc", ".w64", ".rf64", ".bwf", ".caf", ".au", ".sph"),
    *(".wv", ".ape", ".opus", ".ogg", ".oga", ".spx", ".mp3", ".mp2", ".m4a", ".m4b", ".aac"),
    *(".ac3", ".wma", ".amr", ".mka", ".weba"),
)
AUDIO_SUFFIXES = (
    *SOUND_SUFFIXES,
    *(".webm", ".mp4", ".m4v", ".mov", ".mkv", ".3gp", ".avi", ".wmv", ".flv", ".mpg", ".mpeg"),
    *(".ogv", ".mts"),
)


def find_audio(folder: Path) -> list[Path]:
    """Every audio file below `folder`, through links too, in a stable order. Hidden ones aside."""
    found = []
    for path in _files(folder, ()):
        if path.suffix.lower() in AUDIO_SUFFIXES:
            found.append(path)
        elif (mimetypes.types_map.get(path.suffix.lower()) or "").startswith(("audio", "video")):
            log.warning(f"left out {path}: a folder is not searched for this kind of file")
    return sorted(found)


def _files(folder: Path, above: tuple[object, ...]) -> Iterator[Path]:
    if (identity := file_identity(folder)) in (None, *above):  # a link that leads back up
        return
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError as error:
        log.warning(f"left out {folder}: cannot be read ({error.strerror})")
        return
    for entry in entries:
        path = folder / entry.name
        if (not entry.is_symlink() or file_identity(path)) and entry.is_dir():
            yield from _files(path, (*above, identity))
        else:
            yield path


def without_conversions(folder: Path, files: Sequence[Path]) -> list[Path]:
    """Those of `folder` that emoconv did not write. A folder of nothing else is meant as it is."""
    originals = [path for path in files if not _is_conversion(path)]
    if 0 < len(originals) < len(files):
        log.info(
            f"{folder}: left out {len(files) - len(originals)} earlier conversions; "
            "name them or their own folder to take them"
        )
    return originals or list(files)


def _is_conversion(path: Path) -> bool:
    try:
        return path.is_file() and ALTERED in read_tags(path).get("comment", "")
    except EmoconvError:
        return False  # it is named when it is read


def audio_by_stem(folder: Path) -> dict[str, Path]:
    """The best copy of each clip below `folder`, for corpora whose stems are unique."""
    readable = sorted(
        find_audio(folder), key=lambda path: -AUDIO_SUFFIXES.index(path.suffix.lower())
    )
    return dict(sorted({path.stem: path for path in readable}.items()))
