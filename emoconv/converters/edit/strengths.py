"""Factors on what an edit model has learned. They may change after training."""

import numpy as np
from pydantic import Field

from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.util.settings import Settings


class Strengths(Settings):
    # Where each of the seven levels is looked up in the model. A conversion is heard to go only
    # part of its way, so the middle of the scale is spread out.
    scale: tuple[float, ...] = Field(default=(1, 2, 3, 4, 5, 6, 7), min_length=7, max_length=7)
    # Of the style.
    pitch: float = Field(default=0.85, ge=0, le=2)
    lowering: float = Field(default=1.0, ge=0, le=2)  # of the pitch, under an everyday level
    movement: float = Field(default=1.0, ge=0, le=3)
    accents: float = Field(default=1.0, ge=0, le=4)
    timing: float = Field(default=1.0, ge=0, le=2)
    slowing: float = Field(default=1.0, ge=0, le=4)  # the timing of a step down
    # Of all that a valence asks for.
    valence: float = Field(default=1.0, ge=0, le=4)
    # Of the envelope's change.
    calming: float = Field(default=1.0, ge=0, le=2)
    exciting: float = Field(default=1.0, ge=0, le=2)
    emotions: float = Field(default=1.0, ge=0, le=3)
    pleasing: float = Field(default=1.0, ge=0, le=3)  # on top, for a more positive emotion
    # What a step to a more positive state keeps of `exciting`, whose strain is mostly anger's.
    pleased_effort: float = Field(default=1.0, ge=0, le=1)

    def on_scale(self, levels: float | np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(levels, np.arange(LOWEST, HIGHEST + 1), self.scale))
