"""All that a HiFi-GAN model stores."""

from typing import Literal, NamedTuple

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import nn

from emoconv.converters.hifigan.aligner import UnitAligner, pool_over_runs
from emoconv.converters.hifigan.source_filter import SourceFilterGenerator, SourceFilterSettings
from emoconv.converters.hifigan.upsampling import UpsamplingGenerator, UpsamplingSettings
from emoconv.converters.prosody.layers import centred_level, narrow_projection
from emoconv.converters.prosody.network import PitchShares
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
    durations: bool = True
    aligner: bool = False
    shares: PitchShares = PitchShares()

    @property
    def uses_pitch(self) -> bool:
        return isinstance(self.generator, SourceFilterSettings)


class HifiganConfig(HifiganSettings, UnitModelConfig):
    pass


class Content(NamedTuple):
    units: torch.Tensor  # (batch, frames)
    embedded: torch.Tensor  # (batch, frames, width); the same all through a run of one unit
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

    def embed(self, units: torch.Tensor) -> Content:
        return Content(units, self.units(units))

    def align(self, frames: torch.Tensor) -> Content:
        """From the unit encoder's (batch, frames, width)."""
        assert self.aligner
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
