"""One label for each clip from its raters' answers."""

from typing import Any

import numpy as np

from emoconv.raters.agreement import divided, sums_by
from emoconv.raters.answers import Question

METHODS = ("majority", "mean", "weighted")

_PRIOR_ANSWERS = 5  # a rater with so many has a weight halfway from everyone's to their own


def consensus(question: Question, method: str, clips: int) -> list[Any]:
    """A category or a rating for each clip; None without answers, or where categories tie."""
    weights = (
        rater_weights(question) + 1e-6 if method == "weighted" else np.ones(len(question.values))
    )
    if not question.categories and method != "majority":
        totals = sums_by(
            question.clips, np.column_stack([weights * question.values, weights]), clips
        )
        return [None if np.isnan(each) else each for each in divided(*totals.T).round(4).tolist()]
    values, places = np.unique(question.values, return_inverse=True)
    cells, within = np.unique(question.clips * len(values) + places, return_inverse=True)
    votes, most = np.bincount(within, weights), np.zeros(clips)
    np.maximum.at(most, cells // len(values), votes)
    clip, winner = np.divmod(cells[votes > most[cells // len(values)] - 1e-9], len(values))
    winners = np.bincount(clip, None, clips)
    means = divided(np.bincount(clip, values[winner], clips), winners).tolist()
    if question.categories:
        return [
            question.categories[int(each)] if count == 1 else None
            for each, count in zip(means, winners, strict=True)
        ]
    return [each if count else None for each, count in zip(means, winners, strict=True)]


def rater_weights(question: Question) -> np.ndarray:
    """(answers,): their rater's correlation with the others' mean, and at least 0 (Grimm and
    Kroschel, 2005).
    """
    own = question.vectors
    others = np.bincount(question.clips)[question.clips, None] - 1
    theirs, shared = (
        (sums_by(question.clips, own)[question.clips] - own) / others.clip(1),
        others > 0,
    )
    raters = question.raters
    counts = np.bincount(raters, shared[:, 0])
    own, theirs = (
        (each - (sums_by(raters, each * shared) / counts[:, None].clip(1))[raters]) * shared
        for each in (own, theirs)
    )
    products, first, second = (
        np.bincount(raters, np.vecdot(*each))
        for each in ((own, theirs), (own, own), (theirs, theirs))
    )
    correlations = products / np.sqrt(first * second).clip(1e-9)
    usual = correlations @ counts / max(counts.sum(), 1)
    return ((counts * correlations + _PRIOR_ANSWERS * usual) / (counts + _PRIOR_ANSWERS)).clip(0)[
        raters
    ]
