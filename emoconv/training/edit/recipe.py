"""The keys of an edit recipe."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from emoconv.converters.edit.network import EditSettings
from emoconv.training.engine.recipe import ConverterRecipe
from emoconv.training.prosody.recipe import ProsodyTraining
from emoconv.util.settings import Settings


class FilterTraining(Settings):
    batch_size: PositiveInt = 8  # smaller than train.batch_size: each clip runs through the encoder
    segment_seconds: float = Field(default=2.0, ge=0.5, le=10)
    size_weight: NonNegativeFloat = 0.012
    flutter_weight: NonNegativeFloat = 0.18
    ripple_weight: NonNegativeFloat = 0.03
    noise_weight: NonNegativeFloat = 0.1
    timbre_weight: NonNegativeFloat = 0.008
    content_weight: NonNegativeFloat = 18.0
    emotion_weight: NonNegativeFloat = 3.0
    # How much a gain that all bands have in common counts towards size and flutter.
    loudness_share: float = Field(default=0.45, ge=0, le=1)
    overshoot: float = Field(default=1.8, ge=1, le=3)
    # How many of the recognizer's, from the first, steer arousal: deeper ones move others less.
    heads: PositiveInt | None = 2
    dev_conversions: PositiveInt = 96


class EditRecipe(ConverterRecipe):
    model: EditSettings = EditSettings()
    prosody: ProsodyTraining = ProsodyTraining()
    filter: FilterTraining = FilterTraining()
