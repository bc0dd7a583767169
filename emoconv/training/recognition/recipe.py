"""The keys of a recognizer's recipe."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from emoconv.recognition.config import RecognizerSettings
from emoconv.settings import Settings
from emoconv.training.augment import ROOM, Augmentation
from emoconv.training.recipe import Recipe


class LossSettings(Settings):
    ratings: Literal["ccc", "mse"] = "ccc"
    # Of arousal, which every recognizer gives, valence and dominance.
    weights: tuple[PositiveFloat, NonNegativeFloat, NonNegativeFloat] = (1.0, 0.5, 0.5)
    deviations: Literal["none", "ccc", "gaussian", "student"] = "none"
    deviation_weight: NonNegativeFloat = 1.0
    prior_weight: NonNegativeFloat = 0.01  # on a Bayesian weight's mean divergence
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)


class RecognizerRecipe(Recipe):
    model: RecognizerSettings
    loss: LossSettings = LossSettings()
    categories: bool = True  # whether the clips' emotions are learned
    category_weight: NonNegativeFloat = 0.2  # of their cross-entropy, and that of the classes
    clean_copy: bool = True  # whether the training clips are also seen as they were recorded
    augmented_copies: NonNegativeInt = 1
    augmentations: tuple[Augmentation, ...] = ROOM
    oversampling: float = Field(default=0.0, ge=0, le=1)  # 1 draws all categories alike
    segment_seconds: float = Field(default=4.0, ge=0.2)  # of a longer clip, a random part
    learn_from_dev: bool = False  # once a design is chosen; nothing is then validated
    select_by: Literal["arousal", "all"] = "arousal"  # the development scores that pick a state

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.clean_copy and not self.augmented_copies:
            raise ValueError("without clean_copy, augmented_copies must be 1 or more")
        if self.model.continuous and "speed" in self.augmentations:
            raise ValueError("a change of speed would part continuous ratings from their sound")
        uncertainty, loss = self.model.uncertainty, self.loss.deviations
        if uncertainty != "bayesian" and (uncertainty == "none") != (loss == "none"):
            raise ValueError("model.uncertainty and loss.deviations need each other")
        return self
