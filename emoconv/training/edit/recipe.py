"""The keys of an edit recipe."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from emoconv.converters.edit.network import EditSettings
from emoconv.emotion.names import Emotion
from emoconv.store import DEFAULT_STEERING, SMALL_RECOGNIZER
from emoconv.training.engine.recipe import Recipe
from emoconv.util.settings import Settings


class EditLosses(Settings):
    likeness: NonNegativeFloat = 1.5  # to the same speaker's real speech, in dB
    arousal: NonNegativeFloat = 0.25  # these three are of the steering recognizer
    valence: NonNegativeFloat = 0.2
    emotion: NonNegativeFloat = 0.4
    flutter: NonNegativeFloat = 0.03
    ripple: NonNegativeFloat = 0.03
    size: NonNegativeFloat = 0.002


class EditRecipe(Recipe):
    free_keys = ("recognizer", "model.levels.")

    model: EditSettings = EditSettings()
    recognizer: str = SMALL_RECOGNIZER  # goes with the model, and rates its sources
    steering: str = DEFAULT_STEERING  # listens to it in training, and labels what has no labels
    emotions: tuple[Emotion, ...] | None = None  # None: all that the training clips have
    losses: EditLosses = EditLosses()
    style_prior: PositiveFloat = (
        1.0  # how firmly intonation and rhythm stay those of `init`, or none
    )
    # The steering recognizer is to hear this many times a step towards an end of the scale, as
    # others hear only a part.
    overshoot: float = Field(default=1.6, ge=1, le=3)
    # Of that recognizer, from the first: deeper ones move others less.
    heads: PositiveInt | None = 2
    segment_seconds: float = Field(default=2.0, ge=0.5, le=10)
    dev_segments: PositiveInt = 96
