"""The keys of an edit recipe."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from emoconv.converters.edit.network import EditSettings
from emoconv.settings import Settings
from emoconv.training.prosody import ProsodyTraining
from emoconv.training.recipe import ConverterRecipe


class FilterTraining(Settings):
    batch_size: PositiveInt = 8  # smaller than train.batch_size: each clip runs through the encoder
    segment_seconds: float = Field(default=2.0, ge=0.5, le=10)
    size_weight: NonNegativeFloat = 0.02
    flutter_weight: NonNegativeFloat = 0.25
    ripple_weight: NonNegativeFloat = 0.04
    noise_weight: NonNegativeFloat = 0.1
    timbre_weight: NonNegativeFloat = 0.0
    content_weight: NonNegativeFloat = 0.0
    emotion_weight: NonNegativeFloat = 3.0
    # How much a gain that all bands have in common counts towards size and flutter.
    loudness_share: float = Field(default=1.0, ge=0, le=1)
    overshoot: float = Field(default=1.0, ge=1, le=3)
    heads: PositiveInt | None = None  # how many of the recognizer's, from the first, steer arousal
    dev_conversions: PositiveInt = 96


class EditRecipe(ConverterRecipe):
    model: EditSettings
    prosody: ProsodyTraining = ProsodyTraining()
    filter: FilterTraining = FilterTraining()
