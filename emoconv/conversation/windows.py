"""What is known of a group in each window: of its members, of their pairs, and in aggregate."""

import math
import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from emoconv.conversation.signals import STEP_SECONDS, bridged
from emoconv.conversation.synchrony import MEASURES, measures

WINDOW_SECONDS = 15.0
AGGREGATES = ("mean", "deviation", "median", "minimum", "maximum", "gradient")
COURSE_TERMS = 3  # of a member's signal in a window: its mean, its slope and its arch

_POINTS = round(WINDOW_SECONDS / STEP_SECONDS)
_LEAST_STEPS = 2  # in which a member speaks, to count in a window


class Windows(NamedTuple):
    """NaN where a member, or either of a pair, is not heard."""

    courses: np.ndarray  # (windows, members, signals, course terms)
    pairs: np.ndarray  # (windows, pairs, signals, measures)

    @property
    def basic(self) -> np.ndarray:
        """(windows, signals, aggregates) over the members' means."""
        return aggregated(self.courses[..., 0])

    @property
    def synchrony(self) -> np.ndarray:
        """(windows, signals, measures, aggregates) over the pairs."""
        return aggregated(self.pairs)


def regular_windows(seconds: float) -> list[tuple[float, float]]:
    """A rest of under half a window goes with the one before it."""
    starts = (np.arange(max(round(seconds / WINDOW_SECONDS), 1)) * WINDOW_SECONDS).tolist()
    return list(zip(starts, [*starts[1:], seconds], strict=True))


def describe_windows(signals: np.ndarray, spans: Sequence[tuple[float, float]]) -> Windows:
    """From (members, signals, steps), and each window's start and end in seconds."""
    starts, ends = np.array(spans).T[..., None] / STEP_SECONDS
    places = (starts + (np.arange(_POINTS) + 0.5) / _POINTS * (ends - starts)).astype(int)
    places = places.clip(max=signals.shape[-1] - 1)
    raw, smooth = (np.moveaxis(each[..., places], 2, 0) for each in (signals, bridged(signals)))
    heard = np.isfinite(raw).sum(-1) >= _LEAST_STEPS
    smooth = np.nan_to_num(smooth)
    shapes = np.polynomial.legendre.legvander(np.linspace(-1, 1, _POINTS), COURSE_TERMS - 1)
    courses = smooth @ np.linalg.pinv(shapes).T
    courses[..., 0] = np.nansum(raw, -1) / np.isfinite(raw).sum(-1).clip(1)
    pairs = np.full(
        (len(spans), math.comb(len(signals), 2), signals.shape[1], len(MEASURES)), np.nan
    )
    for pair, (first, second) in enumerate(combinations(range(len(signals)), 2)):
        both = heard[:, first] & heard[:, second]
        ours, theirs = smooth[:, first][both], smooth[:, second][both]
        forth, back = measures(ours, theirs), measures(theirs, ours)
        # The members have no order.
        forth |= {
            "lag": abs(forth["lag"]),
            "asymmetric": (forth["asymmetric"] + back["asymmetric"]) / 2,
        }
        pairs[:, pair][both] = np.stack([forth[name] for name in MEASURES], -1)
    return Windows(np.where(heard[..., None], courses, np.nan), pairs)


def aggregated(values: np.ndarray) -> np.ndarray:
    """(windows, any number, ...) -> (windows, ..., aggregates), which do not depend on it."""
    values = np.concatenate([values, np.full((len(values), 1, *values.shape[2:]), np.nan)], 1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # nobody is heard
        five = [
            each(values, 1) for each in (np.nanmean, np.nanstd, np.nanmedian, np.nanmin, np.nanmax)
        ]
    return np.stack([*five, five[4] - five[3]], -1)
