"""The keys of a HiFi-GAN recipe."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from emoconv.models.hifigan.network import HifiganSettings
from emoconv.training.critic.recipe import CriticLosses, CriticRecipe
from emoconv.util.settings import Settings


class GanLosses(Settings):
    """The weights of the functions in `losses.py`."""

    adversarial: NonNegativeFloat = 1.0
    features: NonNegativeFloat = 2.0  # feature matching
    mel: NonNegativeFloat = 45.0
    brief_mel: NonNegativeFloat = 0.0  # of 16 ms windows, which resolve consonants
    extra: dict[str, NonNegativeFloat] = Field(default_factory=dict)  # those that a plugin adds


class LossWeights(GanLosses, CriticLosses):
    recognizer: NonNegativeFloat = 1.0
    aligner: NonNegativeFloat = 1.0


class DiscriminatorSettings(Settings):
    periods: tuple[PositiveInt, ...] = Field(default=(2, 3, 4, 5, 7, 11), min_length=1)
    scales: PositiveInt = 3
    narrowing: int = Field(default=1, ge=1, le=32)  # divides every width


class HifiganRecipe(CriticRecipe):
    model: HifiganSettings
    losses: LossWeights = LossWeights()
    discriminators: DiscriminatorSettings = DiscriminatorSettings()
