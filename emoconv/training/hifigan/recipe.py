"""The keys of a HiFi-GAN recipe."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from emoconv.encoders.speech import EncoderSettings
from emoconv.models.hifigan.network import HifiganSettings
from emoconv.training.prosody.recipe import SegmentRecipe
from emoconv.util.settings import Settings


class GanLosses(Settings):
    """The weights of the functions in `losses.py`."""

    adversarial: NonNegativeFloat = 1.0
    features: NonNegativeFloat = 2.0  # feature matching
    mel: NonNegativeFloat = 45.0
    brief_mel: NonNegativeFloat = 0.0  # of 16 ms windows, which resolve consonants
    extra: dict[str, NonNegativeFloat] = Field(default_factory=dict)  # those that a plugin adds


class LossWeights(GanLosses):
    recognizer: NonNegativeFloat = 1.0
    aligner: NonNegativeFloat = 1.0
    encoder: NonNegativeFloat = 0.0
    # These four are of conversions to random levels. The last two are the edit converter's.
    conversion: NonNegativeFloat = 0.0
    change: NonNegativeFloat = 0.0
    movement: NonNegativeFloat = 0.0
    distortion: NonNegativeFloat = 0.0

    @property
    def needs_encoder(self) -> bool:
        return bool(self.encoder or self.movement or self.distortion)


class DiscriminatorSettings(Settings):
    periods: tuple[PositiveInt, ...] = Field(default=(2, 3, 4, 5, 7, 11), min_length=1)
    scales: PositiveInt = 3
    narrowing: int = Field(default=1, ge=1, le=32)  # divides every width


class WarmUp(Settings):
    """A first stage without discriminators, recognizer and conversions, and so far cheaper."""

    length: PositiveFloat  # in multiples of train.steps
    batch_size: int = Field(ge=2)
    learning_rate: PositiveFloat


class HifiganRecipe(SegmentRecipe):
    model: HifiganSettings
    losses: LossWeights = LossWeights()
    discriminators: DiscriminatorSettings = DiscriminatorSettings()
    warm_up: WarmUp | None = None
    # In whose features the losses `encoder`, `movement` and `distortion` compare speech.
    encoder: EncoderSettings | None = None
    pairs: PositiveInt = 1000  # of one speaker's clips, which show how real speech moves there

    @model_validator(mode="after")
    def _has_the_encoder_of_its_losses(self) -> Self:
        if self.losses.needs_encoder != bool(self.encoder):
            raise ValueError(
                "`encoder` and the losses encoder, movement or distortion need each other"
            )
        return self
