"""The user's own table: a row a clip, with a `file` column and whichever labels there are."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from emoconv.corpora.manifest import Clip, Split, real_location
from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import DIMENSIONS, HIGHEST, LOWEST, SPAN
from emoconv.errors import EmoconvError
from emoconv.util.files import text_digest
from emoconv.util.table import Row, check_columns, comparable, one_spelling, read_table

UNKNOWN_SCALE = "not declared"  # as `emoconv raters` may write in a column such as `arousal_scale`

_ALIASES = {
    "file": ("filename", "file_name", "path", "file_path", "filepath", "audio", "wav"),
    "speaker": ("speaker_id", "speakerid", "spkrid"),
    "text": ("transcript", "transcription"),
    "language": ("lang",),
    "arousal": ("activation", "emoact"),
    "valence": ("emoval",),
    "dominance": ("emodom",),
    "split": ("split_set", "partition"),
    "emotion": ("category", "emotion_label"),
    "start": ("start_time", "begin", "onset"),
    "end": ("end_time", "stop"),
}
_COLUMNS = {
    *_ALIASES,
    "corpus",
    "channel",
    "interlocutor",
    *(f"{name}_scale" for name in DIMENSIONS),
}
_INTERLOCUTORS: dict[str, Literal["human", "machine"]] = {
    **dict.fromkeys(("human", "person"), "human"),
    **dict.fromkeys(("machine", "robot", "agent"), "machine"),
}
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_HELD_OUT_SHARE = 0.1
_MOST_CLASSES = 20


def read_own_table(
    source: Path, scale: tuple[float, float] | None = None, label: str | None = None
) -> list[Clip]:
    """`source` is the table or its folder; `scale` is what its ratings run from and to.

    The column `label` takes the place of the emotion, and so is what a recognizer learns.
    """
    table = _find_table(source)
    rows = read_table(table, "file", _ALIASES)
    if label:
        rows = _with_label(rows, label, table)
    check_columns(table, {column for row in rows for column in row.cells}, DIMENSIONS, _COLUMNS)
    rows = one_spelling(one_spelling(rows, "speaker"), "corpus")
    clips = [_clip(row, table, scale) for row in rows]
    if not any(row.text("split") for row in rows):
        return split_by_speaker(clips)
    return [
        clip.model_copy(update={"split": given_split(row)})
        for clip, row in zip(clips, rows, strict=True)
    ]


def _with_label(rows: Sequence[Row], label: str, table: Path) -> list[Row]:
    column = re.sub(r"[\s_-]+", "_", label.strip().lower())
    if not (values := {comparable(row.name(column) or "") for row in rows} - {""}):
        raise EmoconvError(f"{table}: has no values in a column {label}")
    if len(values) > _MOST_CLASSES:
        raise EmoconvError(f"{table}: {label} has {len(values)} values; cut it into a few classes")
    relabelled = []
    for row in rows:
        cells = {name: cell for name, cell in row.cells.items() if name != column}
        relabelled.append(Row(cells | {"emotion": row.cells.get(column, "")}, row.where))
    return relabelled


def _find_table(source: Path) -> Path:
    if not source.is_dir():
        return source
    tables = sorted(
        path for path in source.glob("[!.]*") if path.suffix.lower() in (".csv", ".tsv")
    )
    if len(tables) != 1:
        raise EmoconvError(
            f"{source}: holds {len(tables)} tables; give the path of the one to read"
        )
    return tables[0]


def _clip(row: Row, table: Path, scale: tuple[float, float] | None) -> Clip:
    if not (file := row.text("file")):
        raise EmoconvError(f"{row.where}: names no file")
    ratings: dict[str, Any] = {name: scaled_rating(row, name, scale) for name in DIMENSIONS}
    if (partner := (row.name("interlocutor") or "").lower()) and partner not in _INTERLOCUTORS:
        raise EmoconvError(f"{row.where}: interlocutor {partner!r} is not human or machine")
    return Clip(
        audio=real_location(table.parent / file.replace("\\", "/")),
        corpus=row.text("corpus") or table.resolve().parent.name,
        speaker=row.text("speaker"),
        language=row.cells.get("language", "").lower() or None,
        text=row.text("text"),
        emotion=emotion_name(row.name("emotion") or "") or None,
        interlocutor=_INTERLOCUTORS.get(partner),
        labels="given" if any(ratings.values()) else None,
        **ratings,
        **_stretch(row),
    )


def _stretch(row: Row) -> dict[str, Any]:
    start = row.seconds("start")
    end = row.seconds("end")
    channel = row.number("channel")
    if (start or 0) < 0 or (end is not None and end <= (start or 0)):
        raise EmoconvError(f"{row.where}: needs a start from 0 and a later end, in seconds")
    if channel is not None and (channel < 0 or channel % 1):
        raise EmoconvError(f"{row.where}: channel {channel:g} is not a whole number from 0")
    return {"start": start, "end": end, "channel": channel}


def scaled_rating(row: Row, column: str, scale: tuple[float, float] | None) -> float | None:
    value = row.number(column)
    if value is None:
        return None
    low, high = scale or _scale_of(row, column)
    if not low <= value <= high:
        raise EmoconvError(
            f"{row.where}: {column} {value:g} is outside {low:g}..{high:g}; "
            "`prepare --scale LOW HIGH` declares another scale"
        )
    return round(LOWEST + SPAN * (value - low) / (high - low), 6)


def _scale_of(row: Row, column: str) -> tuple[float, float]:
    if not (note := row.text(f"{column}_scale")):
        return LOWEST, HIGHEST
    ends = re.fullmatch(r"from (-?\d+\.?\d*) to (-?\d+\.?\d*)", note.lower())
    if not ends or float(ends[1]) >= float(ends[2]):
        raise EmoconvError(
            f"{row.where}: the scale of its {column} is not declared; give `--scale LOW HIGH`"
        )
    return float(ends[1]), float(ends[2])


def given_split(row: Row) -> Split:
    name = row.cells.get("split", "")
    if name.lower() not in _SPLITS:
        raise EmoconvError(f"{row.where}: split {name!r} is not train, dev or test")
    return _SPLITS[name.lower()]


def split_by_speaker(clips: Sequence[Clip]) -> list[Clip]:
    """A tenth of the speakers each for dev and test, whatever the order of the rows."""
    speakers = sorted({clip.speaker for clip in clips if clip.speaker}, key=text_digest)
    count = max(1, round(_HELD_OUT_SHARE * len(speakers)))
    splits: dict[str | None, Split] = {}
    if len(speakers) >= 2:
        splits |= dict.fromkeys(speakers[:count], "dev")
    if len(speakers) >= 3:
        splits |= dict.fromkeys(speakers[count : 2 * count], "test")
    return [clip.model_copy(update={"split": splits.get(clip.speaker, "train")}) for clip in clips]
