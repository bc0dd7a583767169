"""The stretches of a recording that a user picks: by two times, an RTTM, a table or a list."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from emoconv.audio.buffer import AudioBuffer
from emoconv.errors import EmoconvError
from emoconv.segmentation.segment import Segment
from emoconv.util.files import read_text
from emoconv.util.table import Row, comparable, read_table

_ALIASES = {
    "start": ("from", "begin", "onset", "start_time", "start_s", "start_seconds", "start_(s)"),
    "end": ("to", "stop", "offset", "end_time", "end_s", "end_seconds", "end_(s)"),
    "speaker": ("speaker_id", "spk", "speaker_name"),
    "arousal": ("level", "target_arousal"),
    "emotion": ("target_emotion",),
}
_NUMBERS = ("arousal", "shift", "valence", "strength", "pitch", "rate")
_COLUMNS = {*_ALIASES, *_NUMBERS}
_RTTM_COLUMNS = ("type", "file", "channel", "start", "duration", "words", "kind", "speaker")
_ROUNDING_SECONDS, _PAST_THE_END_SECONDS = 0.011, 0.05


class Pick(NamedTuple):
    segment: Segment
    fields: Mapping[str, Any]  # of its own target
    where: str  # for messages


class Selection(NamedTuple):
    picks: list[Pick]  # in order of time
    others: list[Segment]  # of the speakers who were not picked


def select(
    buffer: AudioBuffer, start: float | None, end: float | None, segments: Any, speaker: str | None
) -> Selection | None:
    """None is the whole recording. Raises `EmoconvError` for a bad stretch, by its row."""
    if segments is None:
        if speaker is not None:
            raise EmoconvError("a speaker needs segments that say who speaks when")
        if start is end is None:
            return None
        stretch = Segment(start or 0, buffer.seconds if end is None else end)
        return Selection([checked(Pick(stretch, {}, buffer.name or "the stretch"), buffer)], [])
    if start is not None or end is not None:
        raise EmoconvError("give segments, or a start and an end, and not both")
    name = str(segments) if isinstance(segments, str | os.PathLike) else "segments"
    picks = sorted(
        (checked(each, buffer) for each in read_picks(segments, buffer.path)),
        key=lambda each: each.segment[:2],
    )
    if not picks:
        raise EmoconvError(f"{name}: has no segments")

    def wanted(pick: Pick) -> bool:
        own, asked = (
            comparable(rttm_name(str(each))) for each in (pick.segment.speaker or "", speaker)
        )
        return speaker is None or own == asked

    if not (own := [*filter(wanted, picks)]):
        known = ", ".join(sorted({each.segment.speaker for each in picks if each.segment.speaker}))
        raise EmoconvError(f"{name}: has no speaker {speaker}, only {known or 'unnamed ones'}")
    return Selection(own, [each.segment for each in picks if not wanted(each)])


def read_picks(segments: Any, recording: Path | None = None) -> list[Pick]:
    """From a file, or from mappings with a table's columns, or from (start, end, speaker)."""
    if not isinstance(segments, str | os.PathLike):
        return [_pick(_row(each, number)) for number, each in enumerate(segments, 1)]
    path = Path(segments)
    lines = [line.split() for line in read_text(path).splitlines()]
    if path.suffix.lower() == ".rttm" or any(_is_turn(cells) for cells in lines):
        return _rttm_picks(path, lines, recording)
    rows = read_table(path, "start", _ALIASES)
    for column in sorted({column for row in rows for column in row.cells} - _COLUMNS):
        if meant := next(
            (name for name in (*_NUMBERS, "emotion") if name in re.split(r"[\W_]", column)), None
        ):
            raise EmoconvError(
                f"{path}: name the column {column!r} just {meant!r}, or leave it out"
            )
    return [*map(_pick, rows)]


def refuse_overlaps(picks: Iterable[Pick]) -> None:
    """Of one channel, in order of time."""
    for first, second in pairwise(picks):
        if second.segment.start < first.segment.end - _ROUNDING_SECONDS:
            advice = "; pick one speaker" * (first.segment.speaker != second.segment.speaker)
            raise EmoconvError(
                f"{second.where}: overlaps {first.where.rpartition(', ')[2]}{advice}"
            )


def rttm_name(name: str) -> str:
    """Spaces part an RTTM's fields."""
    return "_".join(name.split())


def _is_turn(cells: list[str]) -> bool:
    return len(cells) >= len(_RTTM_COLUMNS) and cells[0].upper() == "SPEAKER" and cells[2].isdigit()


def _rttm_picks(path: Path, lines: list[list[str]], recording: Path | None) -> list[Pick]:
    rows = []
    for number, cells in enumerate(lines, 1):
        if cells and cells[0].upper() == "SPEAKER":
            if len(cells) < len(_RTTM_COLUMNS):
                raise EmoconvError(f"{path}, line {number}: has too few fields for an RTTM")
            name = " ".join(cells[7 : max(len(cells) - 2, 8)])
            own = dict(zip(_RTTM_COLUMNS, [*cells[:7], name], strict=True))
            rows.append(Row(own, f"{path}, line {number}"))
    if len(files := {row.cells["file"] for row in rows}) > 1:
        stem = comparable(rttm_name(recording.stem if recording else ""))
        if not (rows := [row for row in rows if comparable(row.cells["file"]) == stem]):
            raise EmoconvError(f"{path}: is of {len(files)} recordings, and none is named {stem!r}")
    # Tools write 0 or 1 for a mix, so channels count only where they differ.
    channels = {row.number("channel") for row in rows}
    picks = []
    for row in rows:
        channel = str((row.number("channel") or 0) + (0 in channels)) if len(channels) > 1 else ""
        picks.append(_pick(Row(row.cells | {"channel": channel}, row.where)))
    return picks


def _row(given: Any, number: int) -> Row:
    cells = (
        given if isinstance(given, Mapping) else dict(zip(Segment._fields[:3], given, strict=False))
    )
    own = {name: str(each) for name, each in cells.items() if each is not None}
    return Row(own, f"segments, row {number}")


def _pick(row: Row) -> Pick:
    start, end, duration = (row.seconds(name) for name in ("start", "end", "duration"))
    if start is not None and end is None and duration is not None:
        end = start + duration
    if start is None or end is None:
        raise EmoconvError(f"{row.where}: has no {'start' if start is None else 'end'}")
    fields = {name: row.number(name) for name in _NUMBERS} | {"emotion": row.name("emotion")}
    channel = row.number("channel")
    return Pick(
        Segment(start, end, row.name("speaker"), None if channel is None else round(channel) - 1),
        {name: each for name, each in fields.items() if each is not None},
        row.where,
    )


def checked(pick: Pick, buffer: AudioBuffer) -> Pick:
    start, end, _, channel = pick.segment
    if not (math.isfinite(start + end) and start >= 0):
        raise EmoconvError(f"{pick.where}: {start:g} to {end:g} s is not within a recording")
    if start >= buffer.seconds or end > buffer.seconds + _PAST_THE_END_SECONDS:
        late = start if start >= buffer.seconds else end
        raise EmoconvError(f"{pick.where}: {late:g} s is past the end, at {buffer.seconds:.2f} s")
    if end <= start:
        raise EmoconvError(f"{pick.where}: ends at {end:g} s, not after its start at {start:g} s")
    if channel is not None and not 0 <= channel < buffer.channels:
        raise EmoconvError(f"{pick.where}: its channel is not one of 1 to {buffer.channels}")
    return pick._replace(segment=pick.segment._replace(end=min(end, buffer.seconds)))
