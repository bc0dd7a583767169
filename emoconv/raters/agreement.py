"""Agreement among all raters, and each one's part in it.

Every measure is a function of sums of the answers' `vectors`, so categories and scales share them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from emoconv.emotion.consensus import sums_by
from emoconv.raters.answers import Question

_BUSIEST_RATERS = 2000  # whose pairs are formed
_SHARED_CLIPS, _ENOUGH_PAIRS = 10, 200  # a pair needs so many clips, where so many pairs have them
_TINY = 1e-9


def divided(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """NaN where the count is 0."""
    return values / np.where(counts > 0, counts, np.nan)


def krippendorff_alpha(question: Question) -> float:
    """Nominal for categories, and interval for a scale. NaN where nothing varies or is shared."""
    return float(_alpha(_pairable(sums_by(question.clips, _moments(question))).sum(0)))


def alpha_changes(question: Question, raters: int) -> np.ndarray:
    """(raters,): alpha less what it is without that rater, for each of their answers."""
    moments = _moments(question)
    of_clips = sums_by(question.clips, moments)
    pairs, pair_of_answer = np.unique(
        question.clips * raters + question.raters, return_inverse=True
    )
    clip_of_pair, rater_of_pair = np.divmod(pairs, raters)
    with_rater = of_clips[clip_of_pair]
    without_rater = with_rater - sums_by(pair_of_answer, moments)
    contributions = sums_by(rater_of_pair, _pairable(with_rater) - _pairable(without_rater), raters)
    totals = _pairable(of_clips).sum(0)
    answers = np.bincount(question.raters, minlength=raters)
    return divided(_alpha(totals) - _alpha(totals - contributions), answers)


def _moments(question: Question) -> np.ndarray:
    """(answers, 2 + width): 1, the squared length and the vector."""
    vectors = question.vectors
    return np.column_stack([np.ones(len(vectors)), np.vecdot(vectors, vectors), vectors])


def _disagreement(sums: np.ndarray) -> np.ndarray:
    """From sums of `_moments` to the squared distances of all ordered pairs of their answers."""
    count, squares, total = sums[..., 0], sums[..., 1], sums[..., 2:]
    return 2 * (count * squares - np.vecdot(total, total))


def _pairable(sums: np.ndarray) -> np.ndarray:
    """Each clip's observed disagreement, before its sums of `_moments`; 0 for a lone answer."""
    count = sums[:, 0]
    observed = _disagreement(sums) / np.maximum(count - 1, 1)
    return np.column_stack([observed, sums]) * (count > 1.5)[:, None]


def _alpha(totals: np.ndarray) -> np.ndarray:
    """1 - (n - 1) * observed / expected disagreement, from the clips' sum of `_pairable`."""
    observed = totals[..., 0]
    count = totals[..., 1]
    expected = _disagreement(totals[..., 1:])
    return 1 - (count - 1) * observed / np.where(expected > _TINY, expected, np.nan)


def observed_agreement(question: Question, raters: int) -> np.ndarray:
    """(raters,): the paper's beta. Two ratings agree by 1 less their distance over the scale's."""
    values, choices = discrete(question)
    given = np.eye(len(values))[choices]
    by_others = sums_by(question.clips, given)[question.clips] - given
    agreement = np.eye(len(values))
    if not question.categories:
        agreement = 1 - np.abs(values - values[:, None]) / max(np.ptp(values), _TINY)
    of_answers = np.vecdot(by_others, agreement[choices]) / np.maximum(by_others.sum(1), 1)
    shared = np.bincount(question.raters, by_others.any(1), raters)
    return divided(np.bincount(question.raters, of_answers, raters), shared)


def discrete(question: Question, most: int = 11) -> tuple[np.ndarray, np.ndarray]:
    """The possible answers, and the number of each given one. A slider is cut into steps."""
    values = question.values
    if not question.categories and len(np.unique(values)) > most:
        step = np.ptp(values) / (most - 1)
        values = values.min() + step * ((values - values.min()) / step).round()
    return np.unique(values, return_inverse=True)


class _Pairs(NamedTuple):
    """Each (pairs,), of two raters' answers to the clips that both have rated."""

    covariance: np.ndarray
    variances: np.ndarray  # the sum of the two raters'
    squared_gap: np.ndarray  # between their means


def pairwise_agreement(question: Question) -> dict[str, float]:
    """Two measures from pairs of raters. Of a repeated answer, the first counts.

    Cohen's kappa, with quadratic weights on a scale, is the mean over the pairs of
    2 cov / (var1 + var2 + (mean1 - mean2)^2). Cronbach's alpha is k cov / (var + (k - 1) cov), with
    the pairs' mean variance and covariance, and the mean number k of a clip's raters.
    """
    question = _first_answers_of_the_busiest(question)
    if not (pairs := _pairs(question)):
        return {"cronbach_alpha": np.nan, "kappa": np.nan, "pairs": 0}
    by_chance = pairs.variances + pairs.squared_gap
    kappas = 2 * pairs.covariance[by_chance > _TINY] / by_chance[by_chance > _TINY]
    raters_a_clip = len(question.clips) / len(np.unique(question.clips))
    variance = pairs.variances.mean() / 2
    covariance = pairs.covariance.mean()
    spread = variance + (raters_a_clip - 1) * covariance
    has_alpha = spread > _TINY and not question.categories
    return {
        "cronbach_alpha": raters_a_clip * covariance / spread if has_alpha else np.nan,
        "kappa": kappas.mean() if len(kappas) else np.nan,
        "pairs": len(kappas),
    }


def _first_answers_of_the_busiest(question: Question) -> Question:
    """With the raters numbered anew."""
    counts = np.bincount(question.raters)
    question = question.without(np.argsort(-counts, kind="stable")[_BUSIEST_RATERS:])
    raters = np.unique(question.raters, return_inverse=True)[1]
    first = np.unique(question.clips * len(counts) + raters, return_index=True)[1]
    return question._replace(
        clips=question.clips[first], raters=raters[first], values=question.values[first]
    )


def _pairs(question: Question) -> _Pairs | None:
    """A product of two sparse (clips, raters) tables sums over the clips that a pair shares."""
    if not len(question.values):
        return None
    rated, squares, *axes = (
        sparse.csr_array((column, (question.clips, question.raters)))
        for column in _moments(question).T
    )
    shared = np.triu((rated.T @ rated).toarray(), 1)
    fewest = np.sort(shared[shared > 1])[-_ENOUGH_PAIRS:].min(initial=_SHARED_CLIPS)
    first, second = np.nonzero(shared >= fewest)
    if not len(first):
        return None

    def means(values: sparse.csr_array, factors: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Of one rater's values times the other's factors, for each of a pair's two raters."""
        totals = (values.T @ factors).toarray()
        clips = shared[first, second]
        return totals[first, second] / clips, totals[second, first] / clips

    first_mean, second_mean = np.stack([means(axis, rated) for axis in axes], axis=-1)
    products = np.sum([means(axis, axis)[0] for axis in axes], axis=0)
    mean_squares = np.sum(means(squares, rated), axis=0)
    return _Pairs(
        covariance=products - np.vecdot(first_mean, second_mean),
        variances=mean_squares - np.square([first_mean, second_mean]).sum((0, 2)),
        squared_gap=np.square(first_mean - second_mean).sum(1),
    )
