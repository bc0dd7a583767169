"""All that a diffusion model stores."""

from typing import Literal, Self

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator
from torch import nn

from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.converters.diffusion.process import score_of_velocity
from emoconv.converters.diffusion.samplers import SamplerName
from emoconv.converters.diffusion.targets import LEVELS
from emoconv.converters.diffusion.unet import Unet, UnetSettings
from emoconv.converters.diffusion.vocoders import SPEECHT5_MEL
from emoconv.converters.prosody.change import Shares
from emoconv.converters.prosody.layers import narrow_projection
from emoconv.converters.unit_based import UnitModel, UnitModelConfig, UnitModelSettings
from emoconv.dsp.bands import at_frames
from emoconv.dsp.mel import Mel
from emoconv.encoders.convnext import ConvNext
from emoconv.encoders.pretrained import CheckpointName
from emoconv.util.settings import Settings

_USUAL_LOG_MEL, _LOG_MEL_SPREAD = -6.0, 2.0  # of levelled speech


class PriorSettings(Settings):
    width: PositiveInt = 192
    layers: PositiveInt = 6


class ConditionWidths(Settings):
    speaker: PositiveInt = 128
    emotion: PositiveInt = 128


class Sampling(Settings):
    sampler: SamplerName = "fast"
    steps: int = Field(default=10, ge=1, le=1000)
    guidance: NonNegativeFloat = 1.0  # 1 is none; more exaggerates the emotion
    straightening: float = Field(default=0.0, ge=0, le=1)  # of the targets, towards one line


class Output(Settings):
    """How a mel spectrogram becomes sound."""

    kind: Literal["speecht5", "griffin-lim", "difference"]
    vocoder: CheckpointName = "microsoft/speecht5_hifigan"  # for the kind `speecht5`
    shares: Shares = Shares()  # for the kind `difference`


class DiffusionSettings(UnitModelSettings):
    prior: PriorSettings = PriorSettings()
    conditions: ConditionWidths = ConditionWidths()
    unet: UnetSettings = UnetSettings()
    durations: bool = True
    pitch: bool = False
    emotion_dropout: float = Field(
        default=0.15, ge=0, lt=1
    )  # teaches what guidance steers away from
    sampling: Sampling = Sampling()
    output: Output

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.output.kind == "difference" and not (self.durations and self.pitch):
            raise ValueError("the output `difference` needs both durations and pitch")
        if self.sampling.guidance != 1 and not self.emotion_dropout:
            raise ValueError("guidance needs a model that was trained with emotion_dropout")
        return self


class DiffusionConfig(DiffusionSettings, UnitModelConfig):
    emotion_width: PositiveInt
    mel: Mel = SPEECHT5_MEL


class AverageVoice(nn.Module):
    """Knows neither speaker nor emotion, so its squared error teaches it their average."""

    def __init__(self, clusters: int, mel: Mel, settings: PriorSettings) -> None:
        super().__init__()
        self.hop = mel.hop
        self.units = nn.Embedding(clusters, settings.width)
        self.blocks = ConvNext(settings.width, settings.layers)
        self.last = nn.Linear(settings.width, mel.bands)

    def forward(self, units: torch.Tensor) -> torch.Tensor:
        """(batch, frames) -> log mels (batch, mel frames, bands), at the mel's own frame rate."""
        mel_frames = torch.arange(
            units.shape[1] * FRAME_SAMPLES // self.hop + 1, dtype=torch.float64
        )
        places = (mel_frames * self.hop / FRAME_SAMPLES).float().to(units.device)
        hidden = self.blocks(at_frames(self.units(units), places))
        return _USUAL_LOG_MEL + _LOG_MEL_SPREAD * self.last(hidden).float()


class ScoreModel(nn.Module):
    emotion_mean: torch.Tensor
    emotion_deviation: torch.Tensor

    def __init__(self, config: DiffusionConfig) -> None:
        super().__init__()
        widths = config.conditions
        self.speaker = narrow_projection(config.speaker_width, widths.speaker)
        self.emotion = nn.Linear(config.emotion_width, widths.emotion)
        self.unet = Unet(config.mel.bands, widths.speaker + widths.emotion + 1, config.unet)
        self.register_buffer("emotion_mean", torch.zeros(config.emotion_width))
        self.register_buffer("emotion_deviation", torch.ones(()))

    def condition(
        self, speaker: torch.Tensor, emotion: torch.Tensor, conditional: torch.Tensor
    ) -> torch.Tensor:
        """Standardised speakers and raw emotion embeddings, each (batch, width), and whether the
        emotion is given to the model (batch,) -> (batch, width).
        """
        conditional = conditional[:, None].float()
        emotion = self.emotion((emotion - self.emotion_mean) / self.emotion_deviation)
        return torch.cat([self.speaker(speaker), conditional * emotion, conditional], dim=1)

    def forward(
        self,
        offsets: torch.Tensor,
        prior: torch.Tensor,
        time: torch.Tensor,
        condition: torch.Tensor,
    ) -> torch.Tensor:
        """The score of `offsets` (batch, frames, bands) from the `prior` at `time` (batch,)."""
        velocity = self.unet(offsets, (prior - _USUAL_LOG_MEL) / _LOG_MEL_SPREAD, time, condition)
        return score_of_velocity(offsets, time[:, None, None], velocity)


class DiffusionNetwork(UnitModel):
    config: DiffusionConfig
    targets: torch.Tensor

    def __init__(self, config: DiffusionConfig) -> None:
        super().__init__(config, config.durations, config.pitch)
        self.prior = AverageVoice(config.units.clusters, config.mel, config.prior)
        self.score = ScoreModel(config)
        self.register_buffer("targets", torch.zeros(len(LEVELS), config.emotion_width))
