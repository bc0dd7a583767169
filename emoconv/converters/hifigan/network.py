"""All that a HiFi-GAN model stores."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator
from torch import nn

from emoconv.converters.features import Features
from emoconv.converters.hifigan.aligner import UnitAligner, pool_over_runs
from emoconv.converters.hifigan.upsampling import UpsamplingGenerator, UpsamplingSettings
from emoconv.converters.prosody.layers import centred_level, narrow_projection
from emoconv.converters.prosody.network import PitchShares
from emoconv.converters.soft_units import SoftUnits
from emoconv.converters.source_filter import SourceFilterGenerator, SourceFilterSettings
from emoconv.converters.unit_based import UnitModel, UnitModelConfig, UnitModelSettings
from emoconv.util.settings import Settings


class InputSizes(Settings):
    """Of what the generator is given at each frame. 0 leaves a part out."""

    units: PositiveInt = 128
    speaker: NonNegativeInt | Literal["whole"] = "whole"
    arousal: NonNegativeInt = 128


class HifiganSettings(UnitModelSettings):
    inputs: InputSizes = InputSizes()
    generator: UpsamplingSettings | SourceFilterSettings = Field(discriminator="kind")
    aligner: bool = False
    shares: PitchShares = PitchShares()

    @model_validator(mode="after")
    def _has_one_kind_of_units(self) -> Self:
        if self.aligner and self.soft_units:
            raise ValueError("the aligner's units cannot be soft")
        return self

    @property
    def hears_frames(self) -> bool:
        return self.aligner or super().hears_frames

    @property
    def uses_pitch(self) -> bool:
        return isinstance(self.generator, SourceFilterSettings)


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
            self.speaker, speaker_width = nn.Identity(), config.speaker_width
        else:
            speaker_width = sizes.speaker
            self.speaker = (
                narrow_projection(config.speaker_width, speaker_width) if speaker_width else None
            )
        self.arousal = nn.Linear(1, sizes.arousal) if sizes.arousal else None
        width = sizes.units + speaker_width + sizes.arousal
        self.generator = (
            SourceFilterGenerator(width, config.generator)
            if isinstance(config.generator, SourceFilterSettings)
            else UpsamplingGenerator(width, config.generator)
        )
        self.soft = (
            SoftUnits(config.unit_width, config.soft_units, sizes.units)
            if config.soft_units
            else None
        )

    def embed(self, units: torch.Tensor, frames: torch.Tensor | None = None) -> Content:
        """(batch, frames), and the unit encoder's (batch, frames, width) if it hears those."""
        if not self.aligner:
            return Content(units, self.units(units) + (self.soft(frames) if self.soft else 0))
        logits = self.aligner(frames)
        units, attended = logits.argmax(-1), logits.softmax(-1) @ self.units.weight
        return Content(units, pool_over_runs(attended.float(), units), logits)

    def forward(
        self,
        embedded: torch.Tensor,
        speaker: torch.Tensor,
        level: torch.Tensor,
        **source: torch.Tensor,
    ) -> torch.Tensor:
        """(batch, frames, width), a standardised (batch, speaker width), (batch,) or (batch,
        frames), and a source-filter generator's `source_inputs` -> (batch, frames * 320) at 16 kHz.
        """
        conditions = [self.speaker(speaker)[:, None]] if self.speaker else []
        if self.arousal:
            conditions.append(self.arousal(centred_level(level).reshape(len(level), -1, 1)))
        spread = [each.expand(-1, embedded.shape[1], -1) for each in conditions]
        return self.generator(torch.cat([embedded, *spread], dim=-1), **source)


class HifiganNetwork(UnitModel):
    config: HifiganConfig

    def __init__(self, config: HifiganConfig) -> None:
        super().__init__(config, config.durations, config.uses_pitch)
        self.synthesizer = Synthesizer(config)

    def heard(self, features: Features, frames: torch.Tensor) -> Features:
        units, embedded, _ = self.synthesizer.embed(
            features.units[None].to(frames.device), frames[None]
        )
        return replace(features, units=units[0], embedded=embedded[0])
