"""One label for each clip from its raters' answers."""

from typing import Any

import numpy as np

from emoconv.emotion.consensus import evaluator_weights
from emoconv.raters.agreement import divided
from emoconv.raters.answers import Question

METHODS = ("majority", "mean", "weighted")


def consensus(question: Question, method: str, clips: int) -> list[Any]:
    """A category or a rating for each clip; None without answers, or where categories tie."""
    weights = np.ones(len(question.values))
    if method == "weighted" and len(weights):
        weights = evaluator_weights(question.clips, question.raters, question.vectors)
    if question.categories or method == "majority":
        means, winners = _most_votes(question, weights, clips)
    else:
        totals = np.bincount(question.clips, weights * question.values, clips)
        means = divided(totals, np.bincount(question.clips, weights, clips)).round(4)
    if question.categories:
        return [
            question.categories[int(mean)] if count == 1 else None
            for mean, count in zip(means, winners, strict=True)
        ]
    return [None if np.isnan(mean) else mean for mean in means.tolist()]


def _most_votes(
    question: Question, weights: np.ndarray, clips: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each clip, the mean of the answers that got most votes, and how many those are."""
    pairs, pair_of_answer = np.unique(
        np.column_stack([question.clips, question.values]), axis=0, return_inverse=True
    )
    clip_of_pair = pairs[:, 0].astype(int)
    votes = np.bincount(pair_of_answer.ravel(), weights)
    most = np.zeros(clips)
    np.maximum.at(most, clip_of_pair, votes)
    wins = votes > most[clip_of_pair] - 1e-9
    winners = np.bincount(clip_of_pair[wins], minlength=clips)
    return divided(np.bincount(clip_of_pair[wins], pairs[wins, 1], clips), winners), winners
