"""MSP-Podcast (Lotfian and Busso, 2019), in the layouts of its releases."""

import logging
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.layout import entries, entry
from emoconv.corpora.manifest import Clip, Split
from emoconv.emotion.scale import DIMENSIONS, HIGHEST, LOWEST
from emoconv.errors import EmoconvError
from emoconv.util.files import read_text
from emoconv.util.table import Row, read_table

log = logging.getLogger(__name__)

_PAPERS_RELEASE, _PAPERS_TEST_CLIPS = "1.10", 16_903
_COLUMNS = dict(zip(DIMENSIONS, ("emoact", "emoval", "emodom"), strict=True))
_SPLITS: dict[str, Split] = {"train": "train", "development": "dev", "validation": "dev"}
_EMOTIONS = {
    "A": "anger",
    "S": "sadness",
    "H": "happiness",
    "U": "surprise",
    "F": "fear",
    "D": "disgust",
    "C": "contempt",
    "N": "neutral",
    "O": "other",
    "X": None,  # the raters did not agree
}
# Matched at the end, because a rater's free text before it may hold anything.
_PACKED_RATINGS = re.compile(r"A:([^;]*);\s*V:([^;]*);\s*D:([^;]*);?$", re.IGNORECASE)


def read_msp_podcast(root: Path, test_set: str = "Test1", release: str | None = None) -> list[Clip]:
    """The clips of its other test sets are left out."""
    labels, dropped = _release(root, release)
    rows = read_table(entry(labels, "labels_consensus.csv", "labels_concensus.csv"), "filename")
    for column in (*_COLUMNS.values(), "spkrid", "split_set"):
        if rows and not any(column in row.cells for row in rows):
            raise EmoconvError(f"{rows[0].where}: its table has no column {column!r}")
    folder = entry(root, "Audios", "Audio")
    audio, ratings = audio_by_stem(folder), _ratings_by_stem(labels)
    for each in dropped:
        audio = audio_by_stem(each) | audio
    transcripts = {
        path.stem: path
        for each in entries(root, "Transcripts")
        for path in each.rglob("*.[tT][xX][tT]")
    }
    clips = []
    for row in rows:
        if split := msp_split(row.cells.get("split_set", ""), test_set, row.where):
            name = _file_name(row)
            clips.append(
                Clip(
                    audio=audio.get(name.stem, folder / name),
                    split=split,
                    text=_transcript(transcripts.get(name.stem)),
                    **_consensus(row),
                    **_spread(ratings.get(name.stem, [])),
                )
            )
    if len(clips) < len(rows):
        log.warning(f"left out {len(rows) - len(clips)} clips of other test sets than {test_set}")
    if (
        test_set == "Test1"
        and (count := sum(clip.split == "test" for clip in clips)) > _PAPERS_TEST_CLIPS
    ):
        log.warning(
            f"{root}: its Test1 has {count} clips, and release {_PAPERS_RELEASE}'s has "
            f"{_PAPERS_TEST_CLIPS}; "
            "figures on it do not compare with the papers'"
        )
    if not any(clip.split == "test" for clip in clips):
        log.warning(f"{root}: has no clips in {test_set}")
    return _without_shared_speakers(clips)


def _release(root: Path, release: str | None) -> tuple[Path, list[Path]]:
    """Its folder of labels, and those of the clips that later releases have dropped."""
    earlier = {
        path.name.lower().removeprefix("v"): path
        for each in entries(root, "Previous_releases_information")
        for folder in entries(each, "previous_releases_info")
        for path in folder.glob("[vV]*")
    }
    if release is None and _PAPERS_RELEASE in earlier:
        raise EmoconvError(
            f"{root}: is a later release than the papers', with other splits; choose "
            f"--release {_PAPERS_RELEASE} to compare with them, or --release latest"
        )
    if (name := (release or "latest").lower().removeprefix("v")) == "latest":
        return entry(root, "Labels", "Label"), []
    if name not in earlier:
        raise EmoconvError(
            f"--release: {root} holds {', '.join([*sorted(earlier), 'latest'])}, not {release}"
        )
    dropped = entries(earlier[name].parent.parent, "files_removed_from_prev_versions")
    return entry(earlier[name], "Labels", "Label"), dropped


def _file_name(row: Row) -> Path:
    if not (name := row.text("filename")):
        raise EmoconvError(f"{row.where}: names no file")
    return Path(name)


def msp_split(name: str, test_set: str, where: str) -> Split | None:
    """None for another test set."""
    name = name.lower()
    if re.fullmatch(r"test\d", name):
        return "test" if name == test_set.lower() else None
    if name not in _SPLITS:
        raise EmoconvError(f"{where}: the split {name!r} is not one of this corpus's")
    return _SPLITS[name]


def _consensus(row: Row) -> dict[str, Any]:
    speaker = row.cells.get("spkrid", "")
    emotion = (row.text("emoclass") or "X").upper()
    if emotion not in _EMOTIONS:
        raise EmoconvError(f"{row.where}: EmoClass {emotion!r} is not one of MSP-Podcast's")
    ratings = _ratings(row)
    return ratings | {
        "corpus": "msp-podcast",
        "language": "en",
        # Zeros in front go when a spreadsheet saves the table.
        "speaker": None if not row.name("spkrid") else speaker.lstrip("0") or "0",
        "emotion": _EMOTIONS[emotion],
        "labels": "given" if any(ratings.values()) else None,
    }


def _ratings(row: Row) -> dict[str, Any]:
    ratings = {name: row.number(column) for name, column in _COLUMNS.items()}
    for name, value in ratings.items():
        if value is not None and not LOWEST <= value <= HIGHEST:
            raise EmoconvError(f"{row.where}: {name} {value:g} is outside 1..7")
    return ratings


def unpacked(row: Row, columns: Iterable[str] = DIMENSIONS) -> Row:
    """Some releases pack a rater, their emotion and their three ratings into the cell EmoDetail."""
    detail = row.cells.get("emodetail")
    if not detail or not (packed := _PACKED_RATINGS.search(detail)):
        return row
    cells = dict(zip(("rater", "emotion"), detail[: packed.start()].split(";"), strict=False))
    cells |= zip(columns, packed.groups(), strict=True)
    return Row(row.cells | {name: each.strip() for name, each in cells.items()}, row.where)


def _ratings_by_stem(labels: Path) -> dict[str, list[dict[str, float]]]:
    """Each rater's arousal, valence and dominance."""
    if not entries(labels, "labels_detailed.csv"):
        log.warning(f"{labels}: has no labels_detailed.csv, so the raters' own labels are left out")
        return {}
    by_stem, incomplete = defaultdict(list), []
    for row in read_table(entry(labels, "labels_detailed.csv"), "filename"):
        ratings = _ratings(unpacked(row, _COLUMNS.values()))
        if None in ratings.values():
            incomplete.append(row.where)
        else:
            by_stem[_file_name(row).stem].append(ratings)
    if incomplete and not by_stem:
        raise EmoconvError(f"{incomplete[0]}: lacks a rating, as do all the rows after it")
    if incomplete:
        log.warning(f"left out {len(incomplete)} rows that lack a rating, from {incomplete[0]}")
    return by_stem


def _spread(ratings: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    fields: dict[str, Any] = {"raters": len(ratings) or None}
    for name in DIMENSIONS:
        values = [each[name] for each in ratings]
        fields[f"{name}_ratings"] = values or None
        if len(values) > 1:
            fields[f"{name}_deviation"] = round(statistics.stdev(values), 4)
    return fields


def _transcript(path: Path | None) -> str | None:
    try:
        return (" ".join(read_text(path).split()) or None) if path else None
    except EmoconvError as error:
        log.warning(f"left out the transcript {error}")
        return None


def _without_shared_speakers(clips: Sequence[Clip]) -> list[Clip]:
    """A speaker who is in several splits stays in the one that is furthest from training."""
    homes = {
        clip.voice: split
        for split in ("train", "dev", "test")
        for clip in clips
        if clip.split == split
    }
    kept = [clip for clip in clips if clip.split == homes[clip.voice]]
    if shared := sorted({str(clip.speaker) for clip in clips if clip.split != homes[clip.voice]}):
        log.warning(
            f"left out {len(clips) - len(kept)} clips of speakers who are also held out: "
            + ", ".join(shared)
        )
    return kept
