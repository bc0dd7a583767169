"""What a recognizer predicts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from emoconv.emotion.scale import DIMENSIONS


@dataclass(frozen=True)
class Recognition:
    """Ratings on 1..7, None where the model had no such labels, and each category's probability."""

    arousal: float
    valence: float | None = None
    dominance: float | None = None
    categories: dict[str, float] = field(default_factory=dict)
    # By dimension, where the model has them: how far listeners would scatter round the rating,
    deviations: dict[str, float] = field(default_factory=dict)
    # and the probability of each class that it is cut into.
    classes: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def emotion(self) -> str | None:
        return _most_likely(self.categories)

    def columns(self) -> dict[str, Any]:
        """As a row of a table: a number or a name each, without the probabilities."""
        return (
            {name: getattr(self, name) for name in (*DIMENSIONS, "emotion")}
            | {f"{name}_deviation": value for name, value in self.deviations.items()}
            | {
                f"{name}_class": _most_likely(probabilities)
                for name, probabilities in self.classes.items()
            }
        )


def _most_likely(probabilities: dict[str, float]) -> str | None:
    return max(probabilities, key=probabilities.__getitem__, default=None)


class Moment(NamedTuple):
    start: float  # seconds
    end: float
    prediction: Recognition


def mean_recognition(predictions: Sequence[Recognition], weights: Sequence[float]) -> Recognition:
    def mean(values: list[Any]) -> Any:
        if isinstance(values[0], dict):
            return {key: mean([each[key] for each in values]) for key in values[0]}
        return None if values[0] is None else fmean(values, weights)

    if len(predictions) == 1:
        return predictions[0]
    return Recognition(**mean([asdict(prediction) for prediction in predictions]))
