"""Where this project places each emotion category on the scale; see docs/data.md."""

import math
from typing import NamedTuple


class Point(NamedTuple):
    arousal: float
    valence: float
    dominance: float


# An emotion as actors play it.
ACTED = {
    "anger": Point(6.2, 1.9, 6.5),
    "boredom": Point(2.3, 3.4, 3.6),
    "disgust": Point(4.2, 2.5, 4.9),
    "fear": Point(5.3, 2.7, 2.4),
    "happiness": Point(6.0, 6.3, 4.8),
    "neutral": Point(3.2, 4.0, 4.0),
    "sadness": Point(2.8, 2.4, 2.4),
}
# A category that a listener chose, at full intensity. At none, it falls back to neutral.
_PEAKS = {
    "anger": Point(7.0, 1.5, 7.0),
    "disgust": Point(5.0, 1.5, 5.5),
    "fear": Point(6.5, 2.0, 1.5),
    "happiness": Point(7.0, 7.0, 5.0),
    "neutral": ACTED["neutral"],
    "sadness": Point(2.2, 1.5, 1.5),
}


def rating_of_vote(emotion: str, intensity: float) -> Point:
    """One listener's vote, with its intensity from 0 to 100, as ratings."""
    strength = math.sqrt(intensity / 100)
    pairs = zip(_PEAKS["neutral"], _PEAKS[emotion], strict=True)
    return Point(*(rest + (peak - rest) * strength for rest, peak in pairs))
