"""Synchrony and convergence between two signals (Raj Prabhu et al., 2024), and their chance level.

Signals are (..., steps), without gaps. Each convergence is positive where the two draw together.
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from emoconv.conversation.signals import STEP_SECONDS, bridged

MEASURES = ("correlation", "lagged_correlation", "lag", "global", "symmetric", "asymmetric")
LONGEST_LAG_SECONDS = 5.0
SHUFFLES = 199
# For a leader. In short talks, a p of 0.05 is reached by more than one unrelated pair in twenty.
LEADING_P = 0.02

_ROUNDS = 15
_TINY = 1e-9


def measures(first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    """`lag` is the seconds by which `second` follows, and `asymmetric` how it comes to be as
    `first` was.
    """
    likeness = _likeness(first, second, second.var(-1))
    return _of_both(first, second) | {"asymmetric": _late_trend(likeness)}


def with_shuffled(heard: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(steps,), NaN where silent -> (1 + shuffles, steps) without gaps; the first is the real one.

    A shuffled partner is the same person in the same turns, with the values of another time. The
    turns stay, as they shape both signals alike.
    """
    known = np.isfinite(heard)
    rows = np.tile(heard, (1 + SHUFFLES, 1))
    offsets = random.integers(max(known.sum(), 1), size=(SHUFFLES, 1))
    rows[1:, known] = heard[known].take(offsets + np.arange(known.sum()), mode="wrap")
    return bridged(rows)


def against_chance(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """For two of `with_shuffled`: each measure's `value`, its mean when `shuffled`, and `p`.

    The lag has the `p` of its correlation.
    """
    result = {
        name: _tested(values, two_sided=name != "lagged_correlation")
        for name, values in _of_both(first, second).items()
    }
    result["lag"]["p"] = result["lagged_correlation"]["p"]
    for name, leader, follower in (
        ("asymmetric", first, second),
        ("asymmetric_back", second, first),
    ):
        result[name] = _tested(_late_trend(_likeness(leader[0], follower, follower[0].var())))
    return result


def _tested(values: np.ndarray, two_sided: bool = True) -> dict[str, float]:
    real, shuffled = values[0], values[1:]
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


def _likeness(first: np.ndarray, second: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The log density of `second` under two Gaussians, fitted to the first two thirds of `first`.

    The `variance` of `second` keeps them from growing too narrow. Its own EM,
    as a talk has thousands of these small fits, and here they run side by side.
    """
    early = first[..., : max(2 * first.shape[-1] // 3, 1), None]
    floor = 0.05 * (early.var(-2, keepdims=True) + variance[..., None, None]) + _TINY
    middle = np.median(early, -2, keepdims=True)
    shares = np.concatenate([early <= middle, early >= middle], -1).astype(float)

    def log_densities(values: np.ndarray) -> np.ndarray:
        return np.log(counts) - (np.log(variances) + np.square(values - means) / variances) / 2

    for _ in range(_ROUNDS):
        counts = shares.sum(-2, keepdims=True) + _TINY
        means = (shares * early).sum(-2, keepdims=True) / counts
        variances = (shares * np.square(early - means)).sum(-2, keepdims=True) / counts + floor
        shares = softmax(log_densities(early), axis=-1)
    return logsumexp(log_densities(second[..., None]), axis=-1)
