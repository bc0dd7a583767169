"""Scores with intervals, and paired tests. Clips of one speaker are not independent evidence."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

RESAMPLES = 2000
FEWEST_SPEAKERS = 10  # with fewer, a bootstrap's intervals come out far too narrow

Formula = Callable[[np.ndarray], np.ndarray]  # from sums (..., terms) to scores (...)


class Estimate(NamedTuple):
    value: float | None
    interval: tuple[float, float] | None  # 95%; None with a single speaker


def ratio(sums: np.ndarray) -> np.ndarray:
    """For the terms (value, 1) a mean; for (errors, words) an error rate."""
    return sums[..., 0] / sums[..., 1]


def correlation_terms(first: Any, second: Any) -> tuple[Any, ...]:
    return first, second, first**2, second**2, first * second, 1.0


def _moments(sums: np.ndarray) -> tuple[np.ndarray, ...]:
    """The gap between the means, both variances and the covariance."""
    first, second, *squares, products, _ = np.moveaxis(sums / sums[..., -1:], -1, 0)
    return first - second, squares[0] - first**2, squares[1] - second**2, products - first * second


def concordance(sums: np.ndarray) -> np.ndarray:
    """Lin's CCC from the sums of `correlation_terms`. Undefined where the second never varies."""
    gap, first, second, covariance = _moments(sums)
    spread = first + second + gap**2
    return 2 * covariance / np.where(second > 1e-9, spread, np.nan)


def correlation(sums: np.ndarray) -> np.ndarray:
    """Pearson's, from the same."""
    _, first, second, covariance = _moments(sums)
    return covariance / np.sqrt(np.where(np.minimum(first, second) > 1e-12, first * second, np.nan))


def speaker_sums(terms: np.ndarray, speakers: Sequence[str]) -> np.ndarray:
    """(rows, terms) -> (speakers, terms)."""
    names, numbers = np.unique(speakers, return_inverse=True)
    sums = np.zeros((len(names), terms.shape[1]))
    np.add.at(sums, numbers, terms)
    return sums


def estimate(
    terms: np.ndarray, speakers: Sequence[str], formula: Formula, interval: bool = True
) -> Estimate:
    """The score of (rows, terms), with a percentile bootstrap that draws whole speakers."""
    if not len(terms):
        return Estimate(None, None)
    sums = speaker_sums(terms, speakers)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = finite(formula(sums.sum(0)))
        if value is None or len(sums) < 2 or not interval:
            return Estimate(value, None)
        random = np.random.default_rng(0)
        drawn = [sums[random.integers(len(sums), size=len(sums))].sum(0) for _ in range(RESAMPLES)]
        return Estimate(value, _central(formula(np.array(drawn))))


def crossed_estimate(
    terms: np.ndarray, listeners: Sequence[str], speakers: Sequence[str], formula: Formula
) -> Estimate:
    """As `estimate`, drawing listeners and speakers."""
    if not len(terms):
        return Estimate(None, None)
    return crossed_bootstrap(lambda one, other: formula((one * other) @ terms), listeners, speakers)


def crossed_bootstrap(
    score: Callable[[np.ndarray, np.ndarray], np.ndarray],
    listeners: Sequence[str],
    speakers: Sequence[str],
) -> Estimate:
    """Draws listeners and speakers each on their own (Owen, 2007). `score` is told how often each
    row's listener, and its speaker, were drawn.
    """
    random, once = np.random.default_rng(0), np.ones(len(listeners))
    groups = [np.unique(names, return_inverse=True)[1] for names in (listeners, speakers)]

    def times_drawn(numbers: np.ndarray) -> np.ndarray:
        count = numbers.max() + 1
        return np.bincount(random.integers(count, size=count), minlength=count)[numbers]

    with np.errstate(divide="ignore", invalid="ignore"):
        if (value := finite(score(once, once))) is None or len(set(listeners)) < 2:
            return Estimate(value, None)
        drawn = [score(*map(times_drawn, groups)) for _ in range(RESAMPLES)]
    return Estimate(value, _central(np.array(drawn)))


def _central(scores: np.ndarray) -> tuple[float, float] | None:
    if not np.isfinite(scores).any():
        return None
    low, high = np.quantile(scores[np.isfinite(scores)], [0.025, 0.975]).tolist()
    return low, high


def paired_tests(gains: np.ndarray, speakers: Sequence[str]) -> dict[str, float | None]:
    """From each conversion's gain (rows,) of one system over another.

    `p_t` is the papers' one-tailed t-test that the gain is positive, which counts every
    conversion as independent. `p_wilcoxon` is two-sided, on the speakers' mean gains.
    """
    means = ratio(speaker_sums(np.column_stack([gains, np.ones_like(gains)]), speakers))
    varies = len(gains) > 1 and np.ptp(gains) > 1e-9
    return {
        "p_t": finite(stats.ttest_1samp(gains, 0, alternative="greater").pvalue)
        if varies
        else None,
        "p_wilcoxon": finite(stats.wilcoxon(means).pvalue)
        if len(means) > 1 and means.any()
        else None,
    }


def finite(value: np.ndarray | float) -> float | None:
    return float(value) if np.isfinite(value) else None
