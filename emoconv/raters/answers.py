"""Raters' answers as arrays."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.raters.table import SCALES, Scale, answer_rows
from emoconv.util.table import Row, comparable

_MOST_EMOTIONS = 40
# What statistics programs and survey tools write for an answer that was not given.
_MISSING_CODES = {-1, -9, -66, -77, -88, -98, -99, -999, -9999, 77, 88, 98, 99, 999, 9999}


class Item(NamedTuple):
    """What is rated: a file, or a stretch of one."""

    file: str
    start: float | None
    end: float | None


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
    clips: list[Item]
    raters: list[str]
    questions: dict[str, Question]
    times: Question  # the seconds that each row took, where that is known
    counts: np.ndarray  # (raters,) of rows
    repeated: int  # pairs of a rater and a clip that have several rows
    scales: dict[str, Scale]  # those that were declared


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


def read_answers(source: Path, scale: Scale | None = None) -> Answers:
    """`scale` is that of arousal, valence and dominance, where the source does not declare it."""
    scales = dict.fromkeys(DIMENSIONS, scale) if scale else {}
    items = dict[Item, int]()
    raters = _Numbers()
    emotions = _Numbers(_category)
    first_rows: dict[str, dict[float, str]] = defaultdict(dict)
    rows = _numbered(answer_rows(source, scales), items, raters, emotions, first_rows)
    table = np.fromiter(rows, (float, 4 + len(SCALES)))
    for name, where_of_value in first_rows.items():
        _check_ratings(name, where_of_value, scales.get(name))
    if len(emotions.names) > _MOST_EMOTIONS:
        raise EmoconvError(
            f"{source}: has {len(emotions.names)} emotions, and may have {_MOST_EMOTIONS}; "
            "each cell needs one category, not free text"
        )
    of_clip, of_rater = table[:, :2].T.astype(int)
    clips, of_clip = _without_respellings(list(items), of_clip, of_rater)

    def question(values: np.ndarray, categories: Collection[str] = ()) -> Question:
        given = np.isfinite(values)
        return Question(of_clip[given], of_rater[given], values[given], tuple(categories))

    asked = {"emotion": question(table[:, 3], emotions.names)}
    asked |= dict(zip(SCALES, map(question, table[:, 4:].T), strict=True))
    if not (asked := {name: each for name, each in asked.items() if len(each.values)}):
        raise EmoconvError(f"{source}: has no answers on emotion, {', '.join(DIMENSIONS)}")
    repeats = np.unique(of_clip * len(raters.names) + of_rater, return_counts=True)[1]
    times, counts = question(table[:, 2]), np.bincount(of_rater)
    return Answers(clips, raters.names, asked, times, counts, int((repeats > 1).sum()), scales)


def _category(answer: str) -> str:
    """MSP-Podcast's raters could write their own after `Other-`."""
    return "other" if answer.lower().startswith("other-") else emotion_name(answer)


def _numbered(
    rows: Iterable[Row],
    items: dict[Item, int],
    raters: _Numbers,
    emotions: _Numbers,
    first_rows: dict[str, dict[float, str]],
) -> Iterator[tuple[Any, ...]]:
    """It notes in `first_rows` where each rating first stands, for messages."""
    for row in rows:
        start, end, seconds = (
            row.seconds(name) if name in row.cells else None for name in ("start", "end", "seconds")
        )
        if (seconds or 0) < 0:
            raise EmoconvError(f"{row.where}: seconds {seconds:g} is under 0")
        ratings = [row.number(name) if name in row.cells else None for name in SCALES]
        for name, rating in zip(SCALES, ratings, strict=True):
            if rating is not None:
                first_rows[name].setdefault(rating, row.where)
        item = Item(row.required("file").replace("\\", "/"), start, end)
        emotion = row.name("emotion")
        yield (
            items.setdefault(item, len(items)),
            raters.of(row.required("rater")),
            seconds,
            emotions.of(emotion) if emotion else None,
            *ratings,
        )


def _check_ratings(name: str, where_of_value: Mapping[float, str], scale: Scale | None) -> None:
    usual = [value for value in where_of_value if value not in _MISSING_CODES]
    low, high = scale or (min(usual, default=-np.inf), max(usual, default=np.inf))
    for value, where in where_of_value.items():
        outside = max(low - value, value - high)
        if scale and outside > 0:
            raise EmoconvError(f"{where}: {name} {value:g} is outside {low:g}..{high:g}")
        if outside > max((high - low) / 2, 1) or (value < 0 < low and outside > 1):
            raise EmoconvError(
                f"{where}: {name} {value:g} looks like a code for no answer; empty that cell, or "
                "give --scale LOW HIGH"
            )


def _without_respellings(
    items: list[Item], of_clip: np.ndarray, of_rater: np.ndarray
) -> tuple[list[Item], np.ndarray]:
    """A name that was also typed in capitals, or without them, is one clip. But ids may differ by
    their case alone: so are they where it is mixed, or where one rater has rated both.
    """
    alike = defaultdict(list)
    for number, item in enumerate(items):
        alike[item._replace(file=comparable(item.file))].append(number)
    order = np.argsort(of_clip, kind="stable")
    edges = np.searchsorted(of_clip[order], np.arange(len(items) + 1))
    same_as = np.arange(len(items))
    for numbers in (each for each in alike.values() if len(each) > 1):
        names = [items[number].file for number in numbers]
        mixed = [name for name in names if name not in (name.lower(), name.upper(), name.title())]
        raters = [{*of_rater[order[edges[each] : edges[each + 1]]].tolist()} for each in numbers]
        if len(mixed) < 2 and len(set().union(*raters)) == sum(map(len, raters)):
            same_as[numbers] = numbers[0]
    kept, new_numbers = np.unique(same_as, return_inverse=True)
    return [items[number] for number in kept], new_numbers[of_clip]
