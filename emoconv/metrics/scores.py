"""Every score of a report: its name, and how it follows from the rows of `scores.csv`."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emoconv.metrics import statistics
from emoconv.metrics.statistics import Estimate, Formula, estimate
from emoconv.scale import LEAST_LABEL_DEVIATION, SPAN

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

    def terms_of(self, row: Row) -> tuple[float, ...] | None:
        values = [row.get(column) for column in self.columns]
        return None if None in values else self.terms(*values)

    def of(self, rows: Iterable[Row], interval: bool = True) -> Estimate:
        counted = [(terms, row["voice"]) for row in rows if (terms := self.terms_of(row))]
        terms_of_rows = np.array([terms for terms, _ in counted], dtype=float)
        return estimate(terms_of_rows, [voice for _, voice in counted], self.formula, interval)


def _mean(column: str, title: str, better: int = 0, digits: int = 2) -> Score:
    return Score(column, title, (column,), better=better, digits=digits)


def _squared_error(heard: float, wanted: float) -> tuple[float, float]:
    return ((heard - wanted) / SPAN) ** 2, 1.0


def _absolute_error(heard: float, wanted: float) -> tuple[float, float]:
    return abs(heard - wanted) / SPAN, 1.0


def _loss(result: float, source: float) -> tuple[float, float]:
    return source - result, 1.0


def _counts(errors: float, total: float) -> tuple[float, float]:
    return errors, total


def _ccc(name: str, title: str, *columns: str) -> Score:
    return Score(name, title, columns, statistics.correlation_terms, statistics.concordance, 1, 3)


def arousal_scores(wanted: str) -> tuple[Score, ...]:
    """Errors are on the papers' scale of 0..1."""
    return (
        Score("mse", "MSE", ("arousal", wanted), _squared_error, better=-1, digits=4),
        Score("mae", "MAE", ("arousal", wanted), _absolute_error, better=-1, digits=3),
        _ccc("ccc", "CCC", "arousal", wanted),
    )


def _divergence(heard: float, mean: float, deviation: float, spread: float) -> tuple[float, float]:
    """KL from the listeners' Gaussian to the model's."""
    miss, log_deviation, _ = _miss(heard, mean, deviation)
    return math.log(spread) - log_deviation + (miss / spread**2 - 1) / 2, 1.0


def _miss(heard: float, mean: float, deviation: float) -> tuple[float, float, float]:
    deviation = max(deviation, LEAST_LABEL_DEVIATION)
    return deviation**2 + (heard - mean) ** 2, math.log(deviation), 1.0


def _least_constant_divergence(sums: np.ndarray) -> np.ndarray:
    """The constant that does best on these very clips is the root of the mean miss."""
    miss, log_deviation, _ = np.moveaxis(sums / sums[..., -1:], -1, 0)
    return np.log(miss) / 2 - log_deviation


def _uncertainty_scores(dimension: str, name: str, title: str) -> tuple[Score, ...]:
    spread = f"{dimension}_deviation"
    columns = (dimension, f"label_{dimension}", f"label_{spread}")
    return (
        _ccc(f"{name}deviation_ccc", f"{title}Deviation CCC", spread, f"label_{spread}"),
        Score(f"{name}kl", f"{title}KL", (*columns, spread), _divergence, better=-1, digits=3),
        Score(
            f"{name}kl_constant",
            f"{title}KL, constant",
            columns,
            _miss,
            _least_constant_divergence,
            -1,
            3,
        ),
    )


CONVERSION_SCORES = (
    *arousal_scores("level"),
    Score("reached", "Level reached", ("arousal",)),
    Score(
        "valence_drift",
        "Valence drift",
        ("valence", "source_valence"),
        _absolute_error,
        better=-1,
        digits=3,
    ),
    _mean("dnsmos_sig", "DNSMOS SIG", 1),
    Score("dnsmos_sig_lost", "SIG lost", ("dnsmos_sig", "source_dnsmos_sig"), _loss),
    _mean("dnsmos_bak", "DNSMOS BAK", 1),
    _mean("dnsmos_ovrl", "DNSMOS OVRL", 1),
    _mean("distill_mos", "Distill-MOS", 1),
    _mean("wvmos", "WVMOS", 1),
    Score("wer", "WER", ("word_errors", "words"), _counts, better=-1, digits=3),
    Score("cer", "CER", ("character_errors", "characters"), _counts, better=-1, digits=3),
    _mean("speaker_cosine", "Speaker cosine", 1, 3),
    _mean("pitch_hz", "Median pitch, Hz", digits=0),
    _mean("pitch_range", "Pitch range, semitones", digits=1),
    _mean("length_ratio", "Length / source's"),
    _mean("speaking_rate", "Syllables a second"),
)
RECOGNITION_SCORES = (
    *arousal_scores("label_arousal"),
    _ccc("valence_ccc", "Valence CCC", "valence", "label_valence"),
    _ccc("dominance_ccc", "Dominance CCC", "dominance", "label_dominance"),
    *_uncertainty_scores("arousal", "", ""),
    *_uncertainty_scores("valence", "valence_", "Valence: "),
    *_uncertainty_scores("dominance", "dominance_", "Dominance: "),
)


def overall(rows: Sequence[Row], scores: Sequence[Score]) -> dict[str, Any]:
    """Each score, its interval, and how many rows it rests on."""
    estimates = {score.name: score.of(rows) for score in scores}
    return {
        **{name: each.value for name, each in estimates.items()},
        "intervals": {name: each.interval for name, each in estimates.items()},
        "counts": {score.name: sum(bool(score.terms_of(row)) for row in rows) for score in scores},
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
    terms, speakers = np.array([each for each, _ in pairs], float), [voice for _, voice in pairs]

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
