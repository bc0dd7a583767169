"""MSP-Conversation (Martinez-Lucas et al., 2020): a clip is a conversation, rated in parts."""

import logging
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.layout import entries, entry, tables_in
from emoconv.corpora.manifest import TRACE_SECONDS, Clip
from emoconv.corpora.msp_podcast import msp_split
from emoconv.corpora.traces import Consensus, agree, on_our_scale, running_median, trace_labels
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.util.table import read_headless

log = logging.getLogger(__name__)

_CONVERSATION = r"msp-conversation_\d+"
_PART = rf"{_CONVERSATION}_\d+"
_JOYSTICK = 100
_LONGEST_PODCAST_SECONDS = 24 * 3600

Parts = dict[str, tuple[float, float]]  # seconds in the podcast


def read_msp_conversation(
    root: Path, test_set: str = "Test1", consensus: Consensus = "mean"
) -> list[Clip]:
    folder = entry(root, "Audio", "Audios")
    audio = {stem.lower(): path for stem, path in audio_by_stem(folder).items()}
    parts = _parts(root)
    tables = _annotations(entry(root, "Annotations"))
    clips, left_out = [], 0
    for row in read_headless(entry(root, "partitions.txt"), ("name", "split"), _CONVERSATION):
        name, given = row.cells["name"].lower(), row.cells["split"]
        split = msp_split("Test1" if given.lower() == "test" else given, test_set, row.where)
        its_parts = {part: times for part, times in parts.items() if part.startswith(f"{name}_")}
        rated = [each for part in its_parts for each in tables[part].values()]
        if not split or not rated:
            left_out += 1
            continue
        for part in tables:
            if (
                part.startswith(f"{name}_") and part not in its_parts
            ):  # the others' places depend on it
                raise EmoconvError(f"{root}: {part} is rated, but not in conversation_parts.txt")
        agreed = {
            dimension: _joined(
                its_parts, {part: tables[part].get(dimension) for part in its_parts}, consensus
            )
            for dimension in DIMENSIONS
            if any(dimension in tables[part] for part in its_parts)
        }
        clips.append(
            Clip(
                audio=audio.get(name, folder / f"{row.cells['name']}.wav"),
                corpus="msp-conversation",
                split=split,
                language="en",
                **trace_labels(agreed, min(map(len, rated))),
            )
        )
    if left_out:
        log.warning(f"left out {left_out} conversations of other test sets or without ratings")
    return clips


def _parts(root: Path) -> Parts:
    folder = next(iter(entries(root, "Time_Labels", "Time Labels")), root)
    tables = [
        entry(folder, "conversation_parts.txt"),
        *entries(folder, "test2_conversation_parts.txt"),
    ]
    parts = {}
    for row in (
        row for each in tables for row in read_headless(each, ("part", "start", "end"), _PART)
    ):
        start, end = row.number("start"), row.number("end")
        if start is None or end is None or not 0 <= start < end <= _LONGEST_PODCAST_SECONDS:
            raise EmoconvError(f"{row.where}: needs a start and a later end, in seconds")
        parts[row.cells["part"].lower()] = start, end
    return parts


def _annotations(folder: Path) -> dict[str, dict[str, list[Path]]]:
    """Each rater's table, by part and dimension."""
    tables: dict[str, dict[str, list[Path]]] = defaultdict(dict)
    for name in DIMENSIONS:
        for table in (table for each in entries(folder, name) for table in tables_in(each)):
            if match := re.match(rf"({_PART})_", table.stem.lower()):
                tables[match[1]].setdefault(name, []).append(table)
    return tables


def _joined(parts: Parts, tables: dict[str, list[Path] | None], consensus: Consensus) -> np.ndarray:
    """(2, steps). The audio begins where its first part does."""
    origin = min(start for start, _ in parts.values())
    steps = {
        part: [round((each - origin) / TRACE_SECONDS) for each in times]
        for part, times in parts.items()
    }
    joined = np.full((2, max(end for _, end in steps.values())), np.nan)
    for part, (start, end) in steps.items():
        if of_raters := tables[part]:
            joined[:, start:end] = agree(
                np.stack([_ratings(each, end - start) for each in of_raters]), consensus
            )
    return joined


def _ratings(table: Path, steps: int) -> np.ndarray:
    rows = read_headless(table, ("time", "value"), r"\d[\d.,]*(e-?\d+)?")
    values = np.array([(row.number("time"), row.number("value")) for row in rows], float)
    if (gaps := np.isnan(values).any(1)).any():
        raise EmoconvError(f"{rows[gaps.argmax()].where}: lacks its rating")
    seconds, ratings = values[np.argsort(values[:, 0], kind="stable")].T
    return running_median(seconds, on_our_scale(ratings, _JOYSTICK, table), steps)
