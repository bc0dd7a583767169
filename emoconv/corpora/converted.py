"""Another system's converted files: found by their names, or listed in a table of pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from emoconv.audio.finding import AUDIO_SUFFIXES, find_audio
from emoconv.audio.naming import output_name, target_tag
from emoconv.corpora.sources import Source
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.util.table import comparable, read_table

NO_CONVERSION = "no conversion"

_PATTERNS = ("{stem}_a{level}", "{stem}_v{valence}", "{stem}_{emotion}")
_NUMBER = r"\d+(?:\.\d+)?"
_FIELDS = {"stem": "[^/]+", "level": _NUMBER, "valence": _NUMBER, "emotion": r"[^\W_]+"}
_ALIASES = {
    "file": ("converted", "output", "result", "filename", "file_name", "path"),
    "source": ("input", "original", "source_file"),
    "level": ("arousal", "target_level", "target_arousal"),
    "emotion": ("target_emotion",),
    "valence": ("target_valence",),
}


class _Candidate(NamedTuple):
    path: Path
    folder: str  # that of its source below the data's, as far as its place tells


class ConvertedFiles:
    """They lie in their sources' subfolders or, where a stem is unique, in any."""

    def __init__(self, place: Path, sources: Sequence[Source], pattern: str | None = None) -> None:
        self._place, self._named = place, place.is_dir() and not pattern
        self._stem_counts = Counter(comparable(source.stem.name) for source in sources)
        self._files: dict[tuple[str, Target], list[_Candidate]] = defaultdict(list)
        if not place.exists():
            raise EmoconvError(f"{place}: no such folder or table")
        for stem, target, candidate in (
            _by_name(place, pattern) if place.is_dir() else _by_table(place, sources)
        ):
            if comparable(stem) in self._stem_counts:
                self._files[comparable(stem), target].append(candidate)
        if not self._files:
            example = pattern or output_name(sources[0].stem, "a1")
            raise EmoconvError(f"{place}: holds no conversion of these clips, such as {example}")

    @property
    def targets(self) -> set[Target]:
        return {target for _, target in self._files}

    def find(self, source: Source, target: Target) -> Path:
        stem, folder = comparable(source.stem.name), comparable(source.stem.parent.as_posix())
        named = self._files.get((stem, target), [])
        found = [each for each in named if comparable(each.folder) == folder]
        if not found and self._stem_counts[stem] == 1:
            found = named
        if len(found) > 1:
            raise EmoconvError(f"{found[0].path}: is not the only candidate; so is {found[1].path}")
        if found:
            return found[0].path
        if self._named:
            raise EmoconvError(
                f"{self._place / output_name(source.stem, target_tag(target))}: no such file"
            )
        raise EmoconvError(f"{self._place}: has no file for {source.name} at {target_tag(target)}")


def _by_name(folder: Path, pattern: str | None) -> Iterator[tuple[str, Target, _Candidate]]:
    expressions = [_expression(each) for each in ([pattern] if pattern else _PATTERNS)]
    for path in find_audio(folder):
        name = path.relative_to(folder).with_suffix("").as_posix()
        if match := next(filter(None, (each.fullmatch(name) for each in expressions)), None):
            fields = match.groupdict()
            level, valence = (
                float(fields[key]) if key in fields else None for key in ("level", "valence")
            )
            with suppress(EmoconvError):  # a number off the scale names something else
                target = Target(level, emotion=fields.get("emotion"), valence=valence)
                yield match["stem"], target, _Candidate(path, match["folder"] or ".")


def _expression(pattern: str) -> re.Pattern[str]:
    if Path(pattern).suffix.lower() in AUDIO_SUFFIXES:
        pattern = pattern.rpartition(".")[0]
    fields = re.findall(r"\{(.*?)\}", pattern)
    if len(fields) != 2 or fields.count("stem") != 1 or set(fields) - _FIELDS.keys():
        raise EmoconvError("--pattern: needs {stem} and one of {level}, {emotion} and {valence}")
    pieces = [
        f"(?P<{piece[1:-1]}>{_FIELDS[piece[1:-1]]})"
        if piece.startswith("{") and piece.endswith("}")
        else re.escape(piece).replace(r"\*", "[^/]*")
        for piece in re.split(r"(\{.*?\})", pattern.replace("\\", "/"))
    ]
    return re.compile("(?:(?P<folder>.*)/)?" + "".join(pieces), re.IGNORECASE | re.DOTALL)


def _by_table(table: Path, sources: Sequence[Source]) -> Iterator[tuple[str, Target, _Candidate]]:
    """A source is named by the end of its path, with or without its extension."""
    by_name = defaultdict(list)
    for source in sources:
        for name in {Path(source.name).name, source.stem.name}:
            by_name[comparable(name)].append(source)
    for row in read_table(table, "source", _ALIASES):
        file, named = (
            Path(row.cells.get(key, "").replace("\\", "/")) for key in ("file", "source")
        )
        if not file.name or not named.name:
            raise EmoconvError(f"{row.where}: needs both a source and a file")
        level, valence = row.number("level"), row.number("valence")
        try:
            target = Target(level, emotion=row.text("emotion"), valence=valence)
        except EmoconvError as error:
            raise EmoconvError(f"{row.where}: {error}") from error
        matches = by_name.get(comparable(named.name), [])
        if matches[1:]:
            matches = [
                each
                for each in matches
                if f"/{comparable(named.parent.as_posix())}".endswith(
                    f"/{comparable(each.stem.parent.as_posix())}"
                )
            ]
            if len(matches) != 1:
                raise EmoconvError(
                    f"{row.where}: several clips are named {named.name}; give its folder too"
                )
        for source in matches:
            yield (
                source.stem.name,
                target,
                _Candidate(table.parent / file, source.stem.parent.as_posix()),
            )


def system_names(given: Sequence[str]) -> list[str]:
    """The last part of each name, or all of it where that would not tell two apart."""
    short = [Path(name).absolute().name for name in given]
    names = [
        brief if [*short, NO_CONVERSION].count(brief) == 1 else name
        for brief, name in zip(short, given, strict=True)
    ]
    for name in names:
        if [*names, NO_CONVERSION].count(name) > 1:
            raise EmoconvError(f"{name}: two systems have this name; write a folder as ./{name}")
    return names
