"""An emotional state as the vector that every learned change is linear in.

A conversion applies the change for the target's vector less the source's. So no step is no change,
and nothing is drawn towards an average voice.
"""

from collections.abc import Collection, Mapping

import numpy as np

from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import MIDDLE
from emoconv.emotion.target import Target
from emoconv.recognition.result import Recognition
from emoconv.util.settings import Settings

LEVEL_TERMS, VALENCE_TERMS = 3, 2
STATE_TERMS = LEVEL_TERMS + VALENCE_TERMS
EVERYDAY, RAISED = 3.2, 4.5  # levels at which the slopes may change


class EmotionPoint(Settings):
    """Where the training clips of an emotion lie."""

    arousal: float
    valence: float


def state_vector(
    level: float | np.ndarray,
    valence: float,
    probabilities: Mapping[str, float],
    emotions: Collection[str],
) -> np.ndarray:
    """(..., terms) for a level or an array of them, with a term for each of `emotions`."""
    level = np.asarray(level, np.float32)
    positive = (valence - MIDDLE) / 3
    terms = [
        (level - MIDDLE) / 3,
        np.maximum(level - RAISED, 0) / 3,
        np.minimum(level - EVERYDAY, 0) / 3,
        positive,
        positive * np.maximum(level - EVERYDAY, 0) / 3,
        *(probabilities.get(name, 0.0) for name in emotions),
    ]
    return np.stack(np.broadcast_arrays(*terms), axis=-1).astype(np.float32)


def step_between(
    present: Recognition,
    levels: float | np.ndarray,
    target: Target,
    emotions: Mapping[str, EmotionPoint],
) -> np.ndarray:
    """(..., terms): the vector at `levels` less the present one. What is not asked for stays."""
    valence = present.valence or MIDDLE
    probabilities = _named(present)
    before = state_vector(present.arousal, valence, probabilities, emotions)
    if target.emotion:
        share = target.emotion_strength
        valence += share * (emotions[target.emotion].valence - valence)
        probabilities = {
            name: (1 - share) * probabilities.get(name, 0) + share * (name == target.emotion)
            for name in emotions
        }
    elif target.valence:
        valence = target.valence
    elif target.like:
        valence = target.like.prediction.valence or MIDDLE
        probabilities = _named(target.like.prediction)
    return state_vector(levels, valence, probabilities, emotions) - before


def _named(prediction: Recognition) -> dict[str, float]:
    return {emotion_name(name): each for name, each in prediction.categories.items()}
