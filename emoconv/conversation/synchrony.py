"""Synchrony and convergence between two signals (Raj Prabhu et al., 2024), and their chance level.

Signals are (..., steps), without gaps. Each convergence is positive where the two draw together.
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from emoconv.conversation.signals import STEP_SECONDS

MEASURES = ("correlation", "lagged_correlation", "lag", "global", "symmetric", "asymmetric")
LONGEST_LAG_SECONDS = 5.0
SHUFFLES = 199

_ROUNDS = 15
_TINY = 1e-9


def measures(first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    """`lag` is the seconds by which `second` follows, and `asymmetric` how it comes to be as
    `first` was.
    """
    return _of_both(first, second) | {"asymmetric": _late_trend(_likeness(first, second))}


def against_chance(first: np.ndarray, second: np.ndarray, seed: int = 0) -> dict[str, Any]:
    """For two (steps,): each measure's `value`, its mean for `shuffled` partners, and `p`.

    A shuffled partner is the same person from another time: the signal rotated by a random offset.
    The lag has the `p` of its correlation.
    """
    places = _rotations(len(first), seed)
    real, shuffled = _of_both(first, second), _of_both(first[places[0]], second[places[1]])
    result = {
        name: _tested(real[name], shuffled[name], name != "lagged_correlation") for name in real
    }
    result["lag"]["p"] = result["lagged_correlation"]["p"]
    return result | {"asymmetric": asymmetric_against_chance(first, second, seed)}


def asymmetric_against_chance(
    first: np.ndarray, second: np.ndarray, seed: int = 0
) -> dict[str, float]:
    """That measure alone, the one that differs with the speakers' order."""
    likeness = _likeness(first, second)
    return _tested(_late_trend(likeness), _late_trend(likeness[_rotations(len(first), seed)[1]]))


def _rotations(steps: int, seed: int) -> np.ndarray:
    """(2, shuffles, steps) places, for each of the two."""
    offsets = np.random.default_rng(seed).integers(steps, size=(2, SHUFFLES, 1))
    return (offsets + np.arange(steps)) % steps


def _tested(real: np.ndarray, shuffled: np.ndarray, two_sided: bool = True) -> dict[str, float]:
    higher, lower = (
        (1 + (sign * (shuffled - real) >= -_TINY).sum()) / (1 + SHUFFLES) for sign in (1, -1)
    )
    p = min(2 * min(higher, lower), 1) if two_sided else higher
    return {"value": float(real), "shuffled": float(shuffled.mean()), "p": float(p)}


def _of_both(first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    steps = first.shape[-1]
    reach = min(round(LONGEST_LAG_SECONDS / STEP_SECONDS), steps // 5)
    lags = np.array(sorted(range(-reach, reach + 1), key=abs))  # a tie goes to the shortest
    by_lag = np.stack(
        [
            _correlation(
                first[..., max(-lag, 0) : steps - max(lag, 0)],
                second[..., max(lag, 0) : steps - max(-lag, 0)],
            )
            for lag in lags
        ]
    )
    distance = np.square(first - second)
    early, late = (each.mean(-1) for each in np.array_split(distance, 2, axis=-1))
    return {
        "correlation": by_lag[0],
        "lagged_correlation": by_lag.max(0),
        "lag": lags[by_lag.argmax(0)] * STEP_SECONDS,
        "global": (early - late) / (early + late + _TINY),
        "symmetric": -_correlation(distance, np.arange(steps, dtype=float)),
    }


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's along the last axis; 0 where either is flat."""
    first, second = (each - each.mean(-1, keepdims=True) for each in (first, second))
    spread = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.vecdot(first, second) / np.where(spread > _TINY, spread, np.inf)


def _late_trend(likeness: np.ndarray) -> np.ndarray:
    late = likeness[..., 2 * likeness.shape[-1] // 3 :]
    return _correlation(late, np.arange(late.shape[-1], dtype=float))


def _likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The log density of `second` under two Gaussians, fitted to the first two thirds of `first`.

    Its own EM, as a talk has thousands of these small fits, and here they run side by side.
    """
    early = first[..., : max(2 * first.shape[-1] // 3, 1), None]
    floor = 0.05 * (early.var(-2, keepdims=True) + second.var(-1)[..., None, None]) + _TINY
    shares = (
        np.concatenate(
            [early <= (middle := np.median(early, -2, keepdims=True)), early >= middle], -1
        )
        * 1.0
    )

    def log_densities(values: np.ndarray) -> np.ndarray:
        return np.log(counts) - (np.log(variances) + np.square(values - means) / variances) / 2

    for _ in range(_ROUNDS):
        counts = shares.sum(-2, keepdims=True) + _TINY
        means = (shares * early).sum(-2, keepdims=True) / counts
        variances = (shares * np.square(early - means)).sum(-2, keepdims=True) / counts + floor
        shares = softmax(log_densities(early), axis=-1)
    return logsumexp(log_densities(second[..., None]), axis=-1)
