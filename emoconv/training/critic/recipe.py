"""The critic's keys, which HiFi-GAN and diffusion recipes share."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from emoconv.encoders.speech import EncoderSettings
from emoconv.training.engine.warm_up import WarmUp
from emoconv.training.prosody.recipe import SegmentRecipe
from emoconv.util.settings import Settings


class CriticLosses(Settings):
    encoder: NonNegativeFloat = 0.0
    # These four are of conversions to random levels. The last two are the edit converter's.
    conversion: NonNegativeFloat = 0.0
    change: NonNegativeFloat = 0.0
    movement: NonNegativeFloat = 0.0
    distortion: NonNegativeFloat = 0.0

    @property
    def needs_encoder(self) -> bool:
        return bool(self.encoder or self.movement or self.distortion)

    @property
    def needs_conversions(self) -> bool:
        return bool(self.conversion or self.change or self.movement or self.distortion)


class CriticRecipe(SegmentRecipe):
    losses: CriticLosses = CriticLosses()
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
