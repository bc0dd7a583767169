"""The keys of a diffusion recipe."""

from typing import Literal

from pydantic import Field

from emoconv.converters.diffusion.network import DiffusionSettings
from emoconv.training.prosody.recipe import SegmentRecipe

# What the mel loss compares with the real mel: the estimate of it, or of the noisy state's mean.
MelLoss = Literal["tweedie", "state", "none"]


class DiffusionRecipe(SegmentRecipe):
    model: DiffusionSettings
    mel_loss: MelLoss = "tweedie"
    top_share: float = Field(default=0.2, gt=0, le=1)  # of a level's clips, for its target
