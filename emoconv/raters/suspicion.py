"""Each rater's measures after de Velasco et al. (2019), and one suspicion from all the evidence.

The suspicion is the share of a rater's answers that is likely to be careless. Without evidence it
stays at that of any rater, so a few odd answers accuse nobody.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from emoconv.emotion.consensus import sums_by
from emoconv.raters.agreement import alpha_changes, discrete, divided, observed_agreement
from emoconv.raters.answers import Answers, Question

# The shares of careless answers that are weighed, and how likely each is beforehand.
_SHARES = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.99])
_PRIOR = np.array([0.7, 0.2, 0.04, 0.02, 0.02, 0.02])
_GUESSING = 0.7  # of careless raters answer at random; the others give one answer
_ROUNDS = 20
_HASTE, _CARELESS_SPREAD = -1.0, 1.0  # of the log seconds of a rater who is wholly careless
_LEAST_SPREAD = 0.3


def rater_measures(answers: Answers) -> dict[str, np.ndarray]:
    """Columns, each (raters,)."""
    count, columns = len(answers.raters), dict[str, np.ndarray]()
    evidence = np.log(_PRIOR) + _evidence_of_time(answers.times, count)
    if len(seconds := answers.times.values):
        totals = sums_by(answers.times.raters, seconds[:, None] ** np.arange(3), count)
        mean, square = divided(totals[:, 1:], totals[:, :1]).T
        columns |= {"mean_seconds": mean, "deviation_seconds": np.sqrt((square - mean**2).clip(0))}
    for name, question in answers.questions.items():
        values, places = discrete(question)
        given = sums_by(question.raters, np.eye(len(values))[places], count)
        measures = {
            "agreement": observed_agreement(question, count),
            "alpha_change": alpha_changes(question, count),
        } | _distances(given)
        columns |= {f"{name}_{measure}": each for measure, each in measures.items()}
        evidence = evidence + _evidence_of_answers(question, places, count)
    return {"answers": answers.counts, "suspicion": softmax(evidence, axis=1) @ _SHARES} | columns


def _distances(given: np.ndarray) -> dict[str, np.ndarray]:
    """From (raters, choices) counts. The paper's ratio divides by zero for an answer that a rater
    never gave, so each gets one answer for each choice more, spread as everyone's are.
    """
    overall = given.sum(0) / given.sum()
    counts = given.sum(1, keepdims=True)
    smoothed = np.where(counts, (given + len(overall) * overall) / (counts + len(overall)), np.nan)
    return {
        "distance": np.square(divided(given, counts) - overall).sum(1),
        "ratio_distance": (np.maximum(smoothed / overall, overall / smoothed) - 1).sum(1),
    }


def _evidence_of_answers(question: Question, places: np.ndarray, raters: int) -> np.ndarray:
    """(raters, shares) log likelihoods: of disagreeing, and of keeping to one answer."""
    expected = _expected(question.clips, places)
    choices = places.max() + 1
    by_share = []
    for share in _SHARES:
        guessing = np.log1p(share * (1 / choices / expected - 1))
        keeping = np.log1p(share / (1 - share) / expected)
        of_each_answer = np.bincount(question.raters * choices + places, keeping, raters * choices)
        kept = logsumexp(of_each_answer.reshape(raters, choices), axis=1, b=1 / choices)
        by_share.append(
            np.logaddexp(
                np.log(_GUESSING) + np.bincount(question.raters, guessing, raters),
                np.log(1 - _GUESSING)
                + kept
                + np.log1p(-share) * np.bincount(question.raters, None, raters),
            )
        )
    return np.stack(by_share, 1)


def _expected(clips: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(answers,): how likely each is, given the others' answers to that clip.

    By Dawid and Skene's (1979) model, with one confusion matrix for all raters.
    """
    counts = sums_by(clips, np.eye(places.max() + 1)[places])
    truth = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    for _ in range(_ROUNDS):
        confusion = truth.T @ counts + 1
        log_confusion = np.log(confusion / confusion.sum(1, keepdims=True))
        scores = np.log(truth.mean(0) + 1e-9) + counts @ log_confusion.T
        truth = softmax(scores, axis=1)
    of_answer = log_confusion.T[places]
    return np.vecdot(softmax(scores[clips] - of_answer, axis=1), np.exp(of_answer))


def _evidence_of_time(times: Question, raters: int) -> np.ndarray:
    """(raters, shares) log likelihoods of each one's mean log time."""
    if not len(times.values):
        return np.zeros((raters, len(_SHARES)))
    logs = np.log(times.values + 0.1)
    counts = np.bincount(times.raters, None, raters)
    means = divided(np.bincount(times.raters, logs, raters), counts)
    offsets = means - np.nanmedian(means)
    between = max(1.48 * float(np.nanmedian(np.abs(offsets))), _LEAST_SPREAD)
    noise = divided(np.square(logs - means[times.raters]).mean(), counts)
    variances = between**2 + noise[:, None] + np.square(_CARELESS_SPREAD * _SHARES)
    # Being slow says nothing.
    errors = np.square(np.minimum(offsets, 0)[:, None] - _HASTE * _SHARES)
    return np.nan_to_num(-(np.log(variances) + errors / variances) / 2)
