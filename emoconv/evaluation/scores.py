"""Scores, and how each follows from the rows of `scores.csv`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from emoconv.emotion.scale import LEAST_LABEL_DEVIATION, SPAN
from emoconv.evaluation import statistics
from emoconv.evaluation.statistics import Estimate, Formula, estimate

Row = dict[str, Any]


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    columns: tuple[str, ...]  # a row without one of them does not count
    terms: Callable[..., tuple[float, ...]] = lambda value: (value, 1.0)
    formula: Formula = statistics.ratio
    better: int = 0  # 1 where more is better, -1 where less is
    digits: int = 2
    headline: bool = False  # whether the short table has it

    def terms_of(self, row: Row) -> tuple[float, ...] | None:
        values = [row.get(column) for column in self.columns]
        return None if None in values else self.terms(*values)

    def of(self, rows: Iterable[Row], interval: bool = True) -> Estimate:
        counted = [(terms, row["voice"]) for row in rows if (terms := self.terms_of(row))]
        terms_of_rows = np.array([terms for terms, _ in counted], dtype=float)
        return estimate(terms_of_rows, [voice for _, voice in counted], self.formula, interval)


def mean_score(
    column: str, title: str, better: int = 0, digits: int = 2, headline: bool = False
) -> Score:
    return Score(column, title, (column,), better=better, digits=digits, headline=headline)


def loss_score(column: str, title: str) -> Score:
    """How far a column lies under the source's."""
    return Score(
        f"{column}_lost",
        title,
        (column, f"source_{column}"),
        lambda result, source: (source - result, 1.0),
    )


def ratio_score(name: str, title: str, *columns: str, **options: Any) -> Score:
    """One column's sum over another's."""
    return Score(name, title, columns, lambda *values: values, **options)


def _squared_error(prediction: float, wanted: float) -> tuple[float, float]:
    return ((prediction - wanted) / SPAN) ** 2, 1.0


def absolute_error(prediction: float, wanted: float) -> tuple[float, float]:
    return abs(prediction - wanted) / SPAN, 1.0


def _ccc(name: str, title: str, *columns: str, headline: bool = True) -> Score:
    terms, formula = statistics.correlation_terms, statistics.concordance
    return Score(name, title, columns, terms, formula, better=1, digits=3, headline=headline)


def arousal_scores(wanted: str) -> tuple[Score, ...]:
    """Errors are on the papers' scale of 0..1."""
    return (
        Score(
            "mse", "MSE", ("arousal", wanted), _squared_error, better=-1, digits=4, headline=True
        ),
        Score(
            "mae", "MAE", ("arousal", wanted), absolute_error, better=-1, digits=3, headline=True
        ),
        _ccc("ccc", "CCC", "arousal", wanted),
    )


def _divergence(
    prediction: float, mean: float, deviation: float, spread: float
) -> tuple[float, float]:
    """KL from the listeners' Gaussian to the model's."""
    miss, log_deviation, _ = _miss(prediction, mean, deviation)
    return math.log(spread) - log_deviation + (miss / spread**2 - 1) / 2, 1.0


def _miss(prediction: float, mean: float, deviation: float) -> tuple[float, float, float]:
    deviation = max(deviation, LEAST_LABEL_DEVIATION)
    return deviation**2 + (prediction - mean) ** 2, math.log(deviation), 1.0


def _least_constant_divergence(sums: np.ndarray) -> np.ndarray:
    """The constant that does best on these very clips is the root of the mean miss."""
    miss, log_deviation, _ = np.moveaxis(sums / sums[..., -1:], -1, 0)
    return np.log(miss) / 2 - log_deviation


def _uncertainty_scores(dimension: str) -> tuple[Score, ...]:
    """Arousal's have the plain names, and stand in the short table."""
    is_arousal = dimension == "arousal"
    name, title = ("", "") if is_arousal else (f"{dimension}_", f"{dimension.title()}: ")
    spread, label_spread = f"{dimension}_deviation", f"label_{dimension}_deviation"
    columns = (dimension, f"label_{dimension}", label_spread)
    divergence = partial(Score, better=-1, digits=3, headline=is_arousal)
    return (
        _ccc(
            f"{name}deviation_ccc",
            f"{title}Deviation CCC",
            spread,
            label_spread,
            headline=is_arousal,
        ),
        divergence(f"{name}kl", f"{title}KL", (*columns, spread), _divergence),
        divergence(
            f"{name}kl_constant", f"{title}KL, constant", columns, _miss, _least_constant_divergence
        ),
    )


RECOGNITION_SCORES = (
    *arousal_scores("label_arousal"),
    _ccc("valence_ccc", "Valence CCC", "valence", "label_valence"),
    _ccc("dominance_ccc", "Dominance CCC", "dominance", "label_dominance"),
    *_uncertainty_scores("arousal"),
    *_uncertainty_scores("valence"),
    *_uncertainty_scores("dominance"),
)


def overall(
    rows: Sequence[Row], scores: Sequence[Score], shared: Sequence[Row] | None = None
) -> dict[str, Any]:
    """Each score, its interval, and how many rows it rests on: the `shared` ones, if given."""
    counted = rows if shared is None else shared
    estimates = {score.name: score.of(counted) for score in scores}
    return {
        **{name: each.value for name, each in estimates.items()},
        "intervals": {name: each.interval for name, each in estimates.items()},
        "counts": {
            score.name: sum(bool(score.terms_of(row)) for row in counted) for score in scores
        },
        "scored": sum(not row.get("problem") for row in rows),
        "failed": sum(bool(row.get("problem")) for row in rows),
    }


def grouped(rows: Iterable[Row], column: str, scores: Sequence[Score]) -> list[dict[str, Any]]:
    """The scores for each value of a column."""
    groups = defaultdict(list)
    for row in rows:
        if row.get(column) is not None and not row.get("problem"):
            groups[row[column]].append(row)
    return [
        {column: value, "scored": len(members)}
        | {score.name: score.of(members, interval=False).value for score in scores}
        for value, members in sorted(groups.items())
    ]


def compared(first: Sequence[Row], second: Sequence[Row], score: Score) -> dict[str, Any] | None:
    """Two systems on the conversions that both have. Their rows are in the same order."""
    pairs = [
        ((*ours, *theirs), row["voice"])
        for row, other in zip(first, second, strict=True)
        if (ours := score.terms_of(row)) and (theirs := score.terms_of(other)) and ours[1]
    ]
    if not pairs:
        return None
    terms = np.array([each for each, _ in pairs], float)
    speakers = [voice for _, voice in pairs]

    def difference(sums: np.ndarray) -> np.ndarray:
        return statistics.ratio(sums[..., :2]) - statistics.ratio(sums[..., 2:])

    value, interval = estimate(terms, speakers, difference)
    tests = statistics.paired_tests(score.better * difference(terms), speakers)
    return {
        "score": score.name,
        "pairs": len(pairs),
        "difference": value,
        "interval": interval,
    } | tests


def category_scores(
    categories: Sequence[str], column: str = "emotion", title: str = ""
) -> tuple[Score, Score]:
    """UAR and macro F1, each a mean over the categories that occur among the labels."""
    numbers = {category: number for number, category in enumerate(categories)}

    def terms(prediction: str, label: str) -> tuple[float, ...]:
        counts = np.zeros((3, len(categories)))  # hits, labelled, heard
        counts[:2, numbers[label]] = prediction == label, 1
        counts[2, numbers[prediction]] = 1
        return tuple(counts.flat)

    def recall(sums: np.ndarray) -> np.ndarray:
        hits, labelled, _ = np.split(sums, 3, axis=-1)
        return (hits / np.maximum(labelled, 1)).sum(-1) / (labelled > 0).sum(-1)

    def f1(sums: np.ndarray) -> np.ndarray:
        hits, labelled, heard = np.split(sums, 3, axis=-1)
        return (2 * hits / np.maximum(labelled + heard, 1)).sum(-1) / (labelled > 0).sum(-1)

    columns, prefix = (column, f"label_{column}"), f"{column}_" if title else ""
    score = partial(Score, columns=columns, terms=terms, better=1, digits=3, headline=not title)
    return (
        score(f"{prefix}uar", f"{title}UAR", formula=recall),
        score(f"{prefix}f1", f"{title or 'Macro '}F1", formula=f1),
    )


def confusion(rows: Iterable[Row], label: str) -> dict[str, Any]:
    """How often each emotion is predicted (columns) for each value of `label` (rows)."""
    pairs = Counter(
        (row[label], row["emotion"]) for row in rows if row.get(label) and row.get("emotion")
    )
    categories = sorted({category for pair in pairs for category in pair})
    return {
        "categories": categories,
        "counts": [[pairs[one, other] for other in categories] for one in categories],
    }
