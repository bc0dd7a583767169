"""A level of arousal that changes over a recording's time."""

import math
from collections.abc import Iterable
from itertools import pairwise

from emoconv.emotion.scale import check_level
from emoconv.errors import EmoconvError

Curve = list[tuple[float, float]]  # seconds in the source, and the level there


def check_curve(points: str | Iterable[tuple[float, float]]) -> Curve:
    """From pairs, or from text like `0:2,3.5:6`."""
    pairs = [point.split(":") for point in points.split(",")] if isinstance(points, str) else points
    try:
        curve = [(float(seconds), check_level(float(level))) for seconds, level in pairs]
    except (TypeError, ValueError):
        raise EmoconvError("a curve is points of seconds:level, like 0:2,3.5:6") from None
    times = [seconds for seconds, _ in curve]
    if not times or times[0] < 0 or not all(a < b for a, b in pairwise([*times, math.inf])):
        raise EmoconvError("a curve's seconds must rise, from 0 or later")
    return curve
