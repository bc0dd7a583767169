"""Raters' answers, from a table, MSP-Podcast's detailed labels or a listening test."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emoconv.corpora.msp_podcast import unpacked
from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.listening.store import DATABASE, RatingStore
from emoconv.util.table import Row, comparable, table_rows

SCALES = (*DIMENSIONS, "naturalness")

_MOST_EMOTIONS = 40
_ALIASES = {
    "file": ("filename", "file_name", "path", "file_path", "audio", "clip", "item", "stimulus"),
    "rater": ("evaluator", "annotator", "listener", "worker", "workerid", "worker_id", "rater_id"),
    "emotion": ("emotion_recognized", "category", "emotion_label", "emoclass_major", "emoclass"),
    "arousal": ("activation", "emoact"),
    "valence": ("emoval",),
    "dominance": ("emodom",),
    "seconds": ("time_taken", "seconds_taken", "response_time", "time_(s)"),
}


class Question(NamedTuple):
    """Its answers, a row each."""

    clips: np.ndarray  # numbers
    raters: np.ndarray
    values: np.ndarray  # ratings, or numbers of categories
    categories: tuple[str, ...]  # empty for a scale

    @property
    def vectors(self) -> np.ndarray:
        """(answers, width), whose squared distance is the disagreement of two answers."""
        if not self.categories:
            return self.values[:, None]
        return np.eye(len(self.categories))[self.values.astype(int)] / np.sqrt(2)

    def without(self, raters: np.ndarray) -> "Question":
        kept = ~np.isin(self.raters, raters)
        return Question(self.clips[kept], self.raters[kept], self.values[kept], self.categories)


class Answers(NamedTuple):
    clips: list[str]
    raters: list[str]
    questions: dict[str, Question]
    times: Question  # the seconds that each row took, where that is known
    counts: np.ndarray  # (raters,) of rows
    repeated: int  # pairs of a rater and a clip that have several rows


class _Numbers:
    """Numbers names as they come, whatever their letter case."""

    def __init__(self, spelling: Callable[[str], str] = str) -> None:
        self.names: list[str] = []
        self._known: dict[str, int] = {}
        self._spelling, self.of = spelling, cache(self._number)

    def _number(self, name: str) -> int:
        if (key := comparable(name := self._spelling(name))) not in self._known:
            self._known[key] = len(self.names)
            self.names.append(name)
        return self._known[key]


def is_study(source: Path) -> bool:
    return source.is_dir() or source.name == DATABASE


def read_answers(source: Path) -> Answers:
    rows = (
        _study_rows(source)
        if is_study(source)
        else map(unpacked, table_rows(source, "file", _ALIASES))
    )
    clips, raters, emotions = _Numbers(), _Numbers(), _Numbers(_category)
    table = np.fromiter(_numbers(rows, clips, raters, emotions), (float, 4 + len(SCALES)))
    if len(emotions.names) > _MOST_EMOTIONS:
        raise EmoconvError(
            f"{source}: has {len(emotions.names)} emotions, and may have {_MOST_EMOTIONS}; "
            "each cell needs one category, not free text"
        )
    of_clip, of_rater = table[:, :2].T.astype(int)

    def question(values: np.ndarray, categories: Collection[str] = ()) -> Question:
        given = np.isfinite(values)
        return Question(of_clip[given], of_rater[given], values[given], tuple(categories))

    asked = {"emotion": question(table[:, 3], emotions.names)}
    asked |= dict(zip(SCALES, map(question, table[:, 4:].T), strict=True))
    if not (asked := {name: each for name, each in asked.items() if len(each.values)}):
        raise EmoconvError(f"{source}: has no answers on emotion, {', '.join(DIMENSIONS)}")
    repeats = np.unique(of_clip * len(raters.names) + of_rater, return_counts=True)[1]
    times, counts = question(table[:, 2]), np.bincount(of_rater)
    return Answers(clips.names, raters.names, asked, times, counts, int((repeats > 1).sum()))


def _category(answer: str) -> str:
    """MSP-Podcast's raters could write their own after `Other-`."""
    return "other" if answer.lower().startswith("other-") else emotion_name(answer)


def _numbers(
    rows: Iterable[Row], clips: _Numbers, raters: _Numbers, emotions: _Numbers
) -> Iterator[tuple[Any, ...]]:
    for row in rows:
        emotion, seconds = (
            row.name("emotion"),
            row.seconds("seconds") if "seconds" in row.cells else None,
        )
        if (seconds or 0) < 0:
            raise EmoconvError(f"{row.where}: seconds {seconds:g} is under 0")
        yield (
            clips.of(row.required("file").replace("\\", "/")),
            raters.of(row.required("rater")),
            seconds,
            emotions.of(emotion) if emotion else None,
            *(row.number(name) if name in row.cells else None for name in SCALES),
        )


def _study_rows(source: Path) -> Iterator[Row]:
    """Those of single samples of speech, each named by the test's own copy of it."""
    for rating in RatingStore(source).ratings():
        if rating["kind"] in ("converted", "real"):
            cells = {
                name: rating[name] for name in ("emotion", "arousal", "naturalness", "seconds")
            }
            cells |= {"file": rating["audio"], "rater": rating["listener"]}
            yield Row({name: str(each) for name, each in cells.items() if each}, str(source))
