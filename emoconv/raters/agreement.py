"""Agreement among all raters, and each one's part in it.

Every measure is a function of sums of the answers' `vectors`, so categories and scales share them.
"""

import numpy as np
from scipy import sparse

from emoconv.raters.answers import Question

_BUSIEST_RATERS = 2000  # whose pairs are formed
_SHARED_CLIPS, _ENOUGH_PAIRS = 10, 200  # a pair needs so many clips, where so many pairs have them


def sums_by(numbers: np.ndarray, values: np.ndarray, count: int = 0) -> np.ndarray:
    """(rows,) and (rows, width) -> (numbers, width)."""
    return np.stack([np.bincount(numbers, each, count) for each in values.T], 1)


def _terms(question: Question) -> np.ndarray:
    """(answers, 2 + width): 1, the squared length and the vector."""
    vectors = question.vectors
    return np.column_stack([np.ones(len(vectors)), np.vecdot(vectors, vectors), vectors])


def _disagreement(sums: np.ndarray) -> np.ndarray:
    """From sums of `_terms` to the squared distances of all ordered pairs of their answers."""
    return 2 * (sums[..., 0] * sums[..., 1] - np.vecdot(sums[..., 2:], sums[..., 2:]))


def _pairable(sums: np.ndarray) -> np.ndarray:
    """(clips, terms) -> each clip's observed disagreement, and its terms; 0 for a lone answer."""
    observed = _disagreement(sums) / np.maximum(sums[:, 0] - 1, 1)
    return np.column_stack([observed, sums]) * (sums[:, :1] > 1.5)


def _alpha(totals: np.ndarray) -> np.ndarray:
    expected = _disagreement(totals[..., 1:])
    return 1 - (totals[..., 1] - 1) * totals[..., 0] / np.where(expected > 1e-9, expected, np.nan)


def krippendorff_alpha(question: Question) -> float:
    """Nominal for categories, and interval for a scale. NaN where nothing varies or is shared."""
    return float(_alpha(_pairable(sums_by(question.clips, _terms(question))).sum(0)))


def alpha_changes(question: Question, raters: int) -> np.ndarray:
    """(raters,): alpha less what it is without that rater, for each of their answers."""
    terms = _terms(question)
    of_clips = sums_by(question.clips, terms)
    pairs, places = np.unique(question.clips * raters + question.raters, return_inverse=True)
    whole = of_clips[pairs // raters]
    losses = sums_by(
        pairs % raters, _pairable(whole) - _pairable(whole - sums_by(places, terms)), raters
    )
    totals = _pairable(of_clips).sum(0)
    return divided(
        _alpha(totals) - _alpha(totals - losses), np.bincount(question.raters, None, raters)
    )


def observed_agreement(question: Question, raters: int) -> np.ndarray:
    """(raters,): the paper's beta. Two ratings agree by 1 less their distance over the scale's."""
    values, places = discrete(question)
    counts = others_answers(question.clips, places, len(values))
    agreement = (
        np.eye(len(values))
        if question.categories
        else 1 - np.abs(values - values[:, None]) / max(np.ptp(values), 1e-9)
    )
    each = np.vecdot(counts, agreement[places]) / np.maximum(counts.sum(1), 1)
    return divided(*sums_by(question.raters, np.column_stack([each, counts.any(1)]), raters).T)


def discrete(question: Question, most: int = 11) -> tuple[np.ndarray, np.ndarray]:
    """The possible answers, and the number of each given one. A slider is cut into steps."""
    values = question.values
    if not question.categories and len(np.unique(values)) > most:
        step = np.ptp(values) / (most - 1)
        values = values.min() + step * ((values - values.min()) / step).round()
    return np.unique(values, return_inverse=True)


def others_answers(clips: np.ndarray, places: np.ndarray, choices: int) -> np.ndarray:
    """(answers, choices): how often each was given to the same clip, but for this answer."""
    own = np.eye(choices)[places]
    return sums_by(clips, own)[clips] - own


def divided(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return values / np.where(counts > 0, counts, np.nan)


def pairwise_agreement(question: Question) -> dict[str, float]:
    """Cronbach's alpha of a scale, and the mean of Cohen's kappa over pairs of raters, with
    quadratic weights on a scale. Of a repeated answer, the first counts.
    """
    counts = np.bincount(question.raters)
    question = question.without(np.argsort(-counts, kind="stable")[_BUSIEST_RATERS:])
    raters = np.unique(question.raters, return_inverse=True)[1]
    first = np.unique(question.clips * len(counts) + raters, return_index=True)[1]
    ones, squares, *axes = (
        sparse.csr_array((each[first], (question.clips[first], raters[first])))
        for each in _terms(question).T
    )
    shared = (ones.T @ ones).toarray()
    others = np.triu(shared, 1)
    fewest = np.sort(others[others > 1])[-_ENOUGH_PAIRS:].min(initial=_SHARED_CLIPS)
    pairs = np.nonzero(others >= fewest)
    if not (count := shared[pairs]).size:
        return {"cronbach_alpha": np.nan, "kappa": np.nan, "pairs": 0}

    def means(one: sparse.csr_array, other: sparse.csr_array) -> np.ndarray:
        """(2, pairs), over the clips that both have rated."""
        totals = (one.T @ other).toarray()
        return np.stack([totals[pairs], totals.T[pairs]]) / count

    centres = np.stack([means(each, ones) for each in axes])
    covariance = sum(means(each, each)[0] for each in axes) - centres.prod(1).sum(0)
    variances = means(squares, ones) - np.square(centres).sum(0)
    expected = variances.sum(0) + np.square(centres[:, 0] - centres[:, 1]).sum(0)
    kappas = (2 * covariance)[expected > 1e-9] / expected[expected > 1e-9]
    per_clip = len(first) / len(np.unique(question.clips))
    spread = variances.mean() + (per_clip - 1) * covariance.mean()
    defined = spread > 1e-9 and not question.categories
    return {
        "cronbach_alpha": per_clip * covariance.mean() / spread if defined else np.nan,
        "kappa": kappas.mean() if len(kappas) else np.nan,
        "pairs": len(kappas),
    }
