"""The keys of a recognizer's recipe."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from emoconv.emotion.names import Emotion
from emoconv.recognition.config import RecognizerSettings
from emoconv.training.data.augment import ROOM, Augmentation
from emoconv.training.engine.recipe import Recipe
from emoconv.util.settings import Settings


class LossSettings(Settings):
    ratings: Literal["ccc", "mse"] = "ccc"
    # Of arousal, which every recognizer gives, valence and dominance.
    weights: tuple[PositiveFloat, NonNegativeFloat, NonNegativeFloat] = (1.0, 0.5, 0.5)
    deviations: Literal["none", "ccc", "gaussian", "student"] = "none"
    deviation_weight: NonNegativeFloat = 1.0
    prior_weight: NonNegativeFloat = 0.01  # on a Bayesian weight's mean divergence
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)


class RecognizerRecipe(Recipe):
    free_keys = ("model.stretch", "model.leanings.")
    uninherited = ("stretch", "leanings")

    model: RecognizerSettings
    loss: LossSettings = LossSettings()
    # Whether the clips' emotions are learned: all, none, or those of this list.
    categories: bool | tuple[Emotion, ...] = True
    category_weight: NonNegativeFloat = 0.2  # of their cross-entropy, and that of the classes
    clean_copy: bool = True  # whether the training clips are also seen as they were recorded
    augmented_copies: NonNegativeInt = 1
    augmentations: tuple[Augmentation, ...] = ROOM
    oversampling: float = Field(default=0.0, ge=0, le=1)  # 1 draws all categories alike
    # How much more or less often an emotion is then drawn. Doubtful speech goes to a common one.
    emotion_weights: dict[Emotion, PositiveFloat] = Field(default_factory=dict)
    # The share of each batch that is unlabelled speech, heard from afar and taught as not
    # emotional.
    ordinary_share: float = Field(default=0.0, ge=0, lt=1)
    # A recognizer whose ratings are learned beside the labels, and in place of missing ones.
    teacher: str | None = None
    teacher_share: float = Field(default=0.5, ge=0, le=1)
    segment_seconds: float = Field(default=4.0, ge=0.2)  # of a longer clip, a random part
    learn_from_dev: bool = False  # once a design is chosen; nothing is then validated
    select_by: Literal["arousal", "all"] = "arousal"  # the development scores that pick a state

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.clean_copy and not self.augmented_copies:
            raise ValueError("without clean_copy, augmented_copies must be 1 or more")
        if self.model.continuous and {"speed", "scrambling"} & set(self.augmentations):
            raise ValueError("speed and scrambling would part continuous ratings from their sound")
        uncertainty, loss = self.model.uncertainty, self.loss.deviations
        learned = uncertainty == "bayesian" or (self.init and uncertainty == "predicted")
        if not learned and (uncertainty == "none") != (loss == "none"):
            raise ValueError("model.uncertainty and loss.deviations need each other")
        return self
