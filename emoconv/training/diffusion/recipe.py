"""The keys of a diffusion recipe."""

from typing import Self

from pydantic import Field, model_validator

from emoconv.models.diffusion.network import DiffusionSettings
from emoconv.training.critic.recipe import CriticRecipe
from emoconv.training.diffusion.losses import MelLoss


class DiffusionRecipe(CriticRecipe):
    model: DiffusionSettings
    mel_loss: MelLoss = "tweedie"
    top_share: float = Field(default=0.2, gt=0, le=1)  # of a level's clips, for its target

    @property
    def has_critic(self) -> bool:
        return self.losses.needs_encoder or self.losses.needs_conversions

    @model_validator(mode="after")
    def _can_speak_to_its_critic(self) -> Self:
        if self.has_critic and not self.model.prior.harmonics:
            raise ValueError("`losses` need model.prior.harmonics, for the source-filter vocoder")
        return self
