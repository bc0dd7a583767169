"""All that a HiFi-GAN model stores."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import torch
from pydantic import NonNegativeInt, PositiveInt, model_validator
from torch import nn

from emoconv.models.features import Features
from emoconv.models.generators import AnyGenerator
from emoconv.models.hifigan.aligner import UnitAligner, pool_over_runs
from emoconv.models.prosody.layers import centred_level, narrow_projection
from emoconv.models.prosody.network import PitchShares
from emoconv.models.soft_units import SoftUnits
from emoconv.models.unit_network import UnitModel, UnitModelConfig, UnitModelSettings
from emoconv.util.settings import Settings


class InputSizes(Settings):
    """Of what the generator is given at each frame. 0 leaves a part out."""

    units: PositiveInt = 128
    speaker: NonNegativeInt | Literal["whole"] = "whole"
    arousal: NonNegativeInt = 128


class HifiganSettings(UnitModelSettings):
    inputs: InputSizes = InputSizes()
    generator: AnyGenerator
    aligner: bool = False
    shares: PitchShares = PitchShares()

    @model_validator(mode="after")
    def _has_one_kind_of_units(self) -> Self:
        if self.aligner and self.soft_units:
            raise ValueError("the aligner's units cannot be soft")
        return self

    @property
    def takes_frames(self) -> bool:
        return self.aligner or super().takes_frames


class HifiganConfig(HifiganSettings, UnitModelConfig):
    pass


class Content(NamedTuple):
    units: torch.Tensor  # (batch, frames)
    embedded: torch.Tensor  # (batch, frames, width)
    logits: torch.Tensor | None = None  # the aligner's (batch, frames, clusters)


class Synthesizer(nn.Module):
    def __init__(self, config: HifiganConfig) -> None:
        super().__init__()
        sizes, clusters = config.inputs, config.units.clusters
        self.units = nn.Embedding(clusters, sizes.units)
        self.aligner = (
            UnitAligner(config.unit_width, sizes.units, clusters) if config.aligner else None
        )
        self.speaker: nn.Module | None
        if sizes.speaker == "whole":
            self.speaker = nn.Identity()
            speaker_width = config.speaker_width
        else:
            speaker_width = sizes.speaker
            self.speaker = (
                narrow_projection(config.speaker_width, speaker_width) if speaker_width else None
            )
        self.arousal = nn.Linear(1, sizes.arousal) if sizes.arousal else None
        self.generator = config.generator.build(sizes.units + speaker_width + sizes.arousal)
        self.soft = (
            SoftUnits(config.unit_width, config.soft_units, sizes.units)
            if config.soft_units
            else None
        )

    def embed(self, units: torch.Tensor, frames: torch.Tensor | None = None) -> Content:
        """(batch, frames), and the unit encoder's (batch, frames, width) if it takes those."""
        if not self.aligner:
            return Content(units, self.units(units) + (self.soft(frames) if self.soft else 0))
        logits = self.aligner(frames)
        units = logits.argmax(-1)
        attended = logits.softmax(-1) @ self.units.weight
        return Content(units, pool_over_runs(attended.float(), units), logits)

    def forward(
        self,
        embedded: torch.Tensor,
        speaker: torch.Tensor,
        level: torch.Tensor,
        **excitation: torch.Tensor,
    ) -> torch.Tensor:
        """(batch, frames, width), a standardised (batch, speaker width), (batch,) or (batch,
        frames), and batches of the generator's `excitation` -> (batch, frames * 320) at 16 kHz.
        """
        conditions = [self.speaker(speaker)[:, None]] if self.speaker else []
        if self.arousal:
            conditions.append(self.arousal(centred_level(level).reshape(len(level), -1, 1)))
        spread = [each.expand(-1, embedded.shape[1], -1) for each in conditions]
        return self.generator(torch.cat([embedded, *spread], dim=-1), **excitation)


class HifiganNetwork(UnitModel):
    config: HifiganConfig

    def __init__(self, config: HifiganConfig) -> None:
        super().__init__(config, config.durations, config.generator.uses_pitch)
        self.synthesizer = Synthesizer(config)

    def with_embedded_frames(self, features: Features, frames: torch.Tensor) -> Features:
        units, embedded, _ = self.synthesizer.embed(
            features.units[None].to(frames.device), frames[None]
        )
        return replace(features, units=units[0], embedded=embedded[0])
