"""All that an edit model stores."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import nn

from emoconv.converters.edit.conditioning import (
    LEVEL_TERMS,
    STATE_TERMS,
    EmotionPoint,
    step_between,
)
from emoconv.converters.edit.envelope import EnvelopeNetwork, EnvelopeSettings
from emoconv.converters.edit.strengths import Strengths
from emoconv.converters.edit.style import StyleModel
from emoconv.emotion.names import Emotion
from emoconv.emotion.scale import HIGHEST, LOWEST, clamp_level
from emoconv.emotion.target import Controls, Target
from emoconv.encoders.pretrained import CheckpointName
from emoconv.models.carried_recognizer import CarriedConfig, carried_network
from emoconv.recognition.result import Recognition
from emoconv.util.settings import Settings


class EditSettings(Settings):
    envelope: EnvelopeSettings = EnvelopeSettings()
    strengths: Strengths = Strengths()
    # What an emotion brings when it is asked for alone, in place of its training clips' mean.
    levels: dict[Emotion, Annotated[float, Field(ge=LOWEST, le=HIGHEST)]] = Field(
        default_factory=dict
    )
    withheld: tuple[Emotion, ...] = ()  # learned, but not offered, as they are not heard as such


class EditConfig(EditSettings):
    """With what training found out."""

    recognizer: CarriedConfig
    emotions: dict[Emotion, EmotionPoint]
    valence: bool
    steered_by: CheckpointName | None = None  # the encoder that judged it in training

    @property
    def controls(self) -> Controls:
        offered = [name for name in self.emotions if name not in self.withheld]
        levels = {name: self.levels.get(name, self.emotions[name].arousal) for name in offered}
        return Controls(self.valence, levels)

    def step(self, present: Recognition, levels: np.ndarray, target: Target) -> np.ndarray:
        """As `step_between`, on the model's scale and at the strength of a valence."""
        source, places = self.strengths.on_scale(present.arousal), self.strengths.on_scale(levels)
        if target.shift:  # the scale is narrow at its ends, where a shift must still be heard
            asked = levels - clamp_level(present.arousal)
            places = source + np.sign(asked) * np.maximum(np.abs(places - source), np.abs(asked))
        step = step_between(replace(present, arousal=float(source)), places, target, self.emotions)
        if target.valence:
            step[..., LEVEL_TERMS:STATE_TERMS] *= self.strengths.valence
        return step


class EditNetwork(nn.Module):
    def __init__(self, config: EditConfig) -> None:
        super().__init__()
        self.config = config
        self.recognizer = carried_network(config.recognizer)
        terms = STATE_TERMS + len(config.emotions)
        self.style = StyleModel(terms)
        self.envelope = EnvelopeNetwork(config.envelope, terms)

    def envelope_step(self, step: np.ndarray) -> torch.Tensor:
        """(frames or 1, terms) -> (1, frames or 1, terms), at the model's strengths."""
        strengths = self.config.strengths
        # Each from 0 to 1 over a small step, and no flag: a stream must not jump.
        is_positive = np.interp(step[:, [LEVEL_TERMS]], [0, 1 / 6], [0, 1])
        is_named = np.minimum(10 * np.abs(step[:, STATE_TERMS:]).sum(1, keepdims=True), 1)
        pleasing = 1 + (strengths.pleasing - 1) * is_positive * is_named
        exciting = strengths.exciting * (1 + (strengths.pleased_effort - 1) * is_positive)
        of_level = np.where(step[:, :1] < 0, strengths.calming, exciting)
        is_of_level = np.arange(step.shape[1]) < LEVEL_TERMS
        scaled = step * np.where(is_of_level, of_level, strengths.emotions * pleasing)
        return torch.from_numpy(scaled).float()[None].to(self.envelope.curves.device)
