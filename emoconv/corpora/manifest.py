"""The manifest: JSON Lines, a clip a line, with audio paths relative to the file."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, ValidationError, model_validator

from emoconv.errors import EmoconvError, describe_invalid
from emoconv.files import read_text, write_text
from emoconv.scale import HIGHEST, LOWEST
from emoconv.settings import Settings

FORMAT_VERSION = 1
TRACE_SECONDS = 0.04

Split = Literal["train", "dev", "test"]
Rating = Annotated[float, Field(ge=LOWEST, le=HIGHEST)]


class Trace(Settings):
    """The listeners' rating every 40 ms from the clip's start, and None where there is none."""

    mean: tuple[Rating | None, ...]
    deviation: tuple[NonNegativeFloat | None, ...]

    @model_validator(mode="after")
    def _equally_long(self) -> Self:
        if len(self.mean) != len(self.deviation):
            raise ValueError("a trace needs as many deviations as means")
        return self


class Clip(Settings):
    audio: Path
    corpus: str
    speaker: str | None = None  # unique within its corpus; None where unknown
    split: Split = "train"
    seconds: float | None = Field(default=None, gt=0)
    language: str | None = None
    text: str | None = None
    emotion: str | None = None
    arousal: Rating | None = None
    valence: Rating | None = None
    dominance: Rating | None = None
    arousal_deviation: float | None = Field(default=None, ge=0)
    valence_deviation: float | None = Field(default=None, ge=0)
    dominance_deviation: float | None = Field(default=None, ge=0)
    raters: int | None = Field(default=None, gt=0)
    # Each rater's own, in one order.
    arousal_ratings: tuple[Rating, ...] | None = None
    valence_ratings: tuple[Rating, ...] | None = None
    dominance_ratings: tuple[Rating, ...] | None = None
    traces: dict[str, Trace] | None = None  # by dimension
    labels: Literal["derived", "given"] | None = None

    @property
    def voice(self) -> str:
        """Tells speakers apart across corpora. Each clip of an unknown speaker is its own."""
        return f"{self.corpus}/{self.speaker}" if self.speaker else str(self.audio)


def write_manifest(path: Path, clips: Sequence[Clip]) -> None:
    check_clips(clips, str(path))
    folder = path.parent.resolve()
    lines = []
    for clip in clips:
        audio = Path(os.path.relpath(real_location(clip.audio), folder)).as_posix()
        fields = clip.model_dump(mode="json", exclude_none=True) | {"audio": audio}
        lines.append(json.dumps({"format_version": FORMAT_VERSION} | fields, ensure_ascii=False))
    write_text(path, "\n".join(lines) + "\n")


def read_manifests(paths: Iterable[Path]) -> list[Clip]:
    paths = list(paths)
    clips = [
        _parse_line(line, path, number)
        for path in paths
        for number, line in enumerate(read_text(path).split("\n"), start=1)
        if line.strip()
    ]
    check_clips(clips, ", ".join(map(str, paths)))
    return clips


def _parse_line(line: str, path: Path, number: int) -> Clip:
    where = f"{path}, line {number}"
    try:
        fields = json.loads(line)
    except json.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise EmoconvError(f"{where}: is not a JSON object; `emoconv prepare` makes manifests")
    if (version := fields.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise EmoconvError(f"{where}: has format version {version}; upgrade emoconv to read it")
    try:
        clip = Clip.model_validate(fields)
    except ValidationError as error:
        raise EmoconvError(f"{where}: {describe_invalid(error)}") from error
    return clip.model_copy(update={"audio": real_location(path.resolve().parent / clip.audio)})


def real_location(audio: Path) -> Path:
    """The absolute path. A linked file keeps its own name, which outputs are named after."""
    return audio.parent.resolve() / audio.name


def check_clips(clips: Sequence[Clip], source: str) -> None:
    """No clip twice, and no speaker in two splits."""
    if not clips:
        raise EmoconvError(f"{source}: has no clips")
    seen: set[Path] = set()
    splits: dict[str, str] = {}
    for clip in clips:
        if clip.audio in seen:
            raise EmoconvError(f"{source}: {clip.audio} is listed twice")
        seen.add(clip.audio)
        if splits.setdefault(clip.voice, clip.split) != clip.split:
            raise EmoconvError(
                f"{source}: speaker {clip.voice} is in both {splits[clip.voice]} and {clip.split}"
            )
