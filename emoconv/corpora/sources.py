"""The clips to evaluate on: a manifest's split, or a folder of audio with an optional table."""

import hashlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from emoconv.audio.finding import find_audio, without_conversions
from emoconv.audio.naming import output_stems
from emoconv.audio.writing import write_audio
from emoconv.corpora.manifest import Clip, check_clips, read_manifests, real_location
from emoconv.corpora.own_table import read_own_table
from emoconv.corpora.sound import read_clip
from emoconv.errors import EmoconvError

log = logging.getLogger(__name__)


class Source(NamedTuple):
    clip: Clip
    name: str  # its path below the data's folder
    stem: Path  # what its conversions are named after

    def file(self, folder: Path) -> Path:
        """Its own. A stretch of a longer one is cut out into `folder`."""
        if not self.clip.segment:
            return self.clip.audio
        recording = read_clip(self.clip)
        path = folder / f"{hashlib.sha256(recording.samples.tobytes()).hexdigest()[:24]}.wav"
        if not path.exists():
            write_audio(path, recording)
        return path


def source_columns(source: Source) -> dict[str, Any]:
    """What every row of scores says of its clip."""
    clip = source.clip
    return {
        "file": source.name,
        "corpus": clip.corpus,
        "speaker": clip.speaker,
        "language": clip.language,
        "label_arousal": clip.arousal,
        "voice": clip.voice,
    }


def read_sources(data: Path, split: str | None, outputs: Sequence[Path] = ()) -> list[Source]:
    """`outputs` are folders whose audio is not data, even where they lie inside it."""
    if data.is_dir():
        if split:
            raise EmoconvError("--split is for a manifest; all of a folder's clips are scored")
        clips = _folder_clips(data, outputs)
        root = Path(os.path.commonpath([data.resolve(), *(clip.audio.parent for clip in clips)]))
    else:
        listed = read_manifests([data])
        clips = [clip for clip in listed if (split or "test") in ("all", clip.split)]
        if not clips:
            raise EmoconvError(
                f"{data}: has no {split or 'test'} clips; choose others with --split"
            )
        root = Path(os.path.commonpath([clip.audio.parent for clip in listed]))
    names = [clip.audio.relative_to(root) for clip in clips]
    names = [
        name.with_stem(name.stem + clip.stretch_tag)
        for name, clip in zip(names, clips, strict=True)
    ]
    return [
        Source(clip, os.fsencode(name.as_posix()).decode(errors="backslashreplace"), stem)
        for clip, name, stem in zip(clips, names, output_stems(names), strict=True)
    ]


def _folder_clips(folder: Path, outputs: Sequence[Path]) -> list[Clip]:
    """The table's clips, and any audio that it does not list."""
    root = folder.resolve()
    tables = [path for path in folder.iterdir() if path.name.lower() == "clips.csv"]
    clips = read_own_table(tables[0]) if tables else []
    listed = {clip.audio for clip in clips}
    inner = [path.resolve() for path in outputs if root in path.resolve().parents]
    clips += [
        Clip(audio=audio, corpus=root.name)
        for audio in map(real_location, without_conversions(folder, find_audio(root)))
        if audio not in listed and not any(map(audio.is_relative_to, inner))
    ]
    if tables and (unlisted := sum(clip.audio not in listed for clip in clips)):
        log.warning(f"{tables[0]}: leaves out {unlisted} audio files, which are scored too")
    # Splits mean nothing here, so a speaker may be in several.
    clips = [clip.model_copy(update={"split": "test"}) for clip in clips]
    check_clips(clips, str(folder))
    return clips
