"""How the spectral envelope changes between two levels, frame by frame."""

from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional as F

from emoconv.audio.activity import normalise_level
from emoconv.audio.bands import BANDS, band_levels
from emoconv.converters.conditioning import centred_level
from emoconv.encoders.convolution import convolve
from emoconv.settings import Settings

_WORKING_LEVEL_DB = -45.0  # of a typical band after `normalise_level`
_DILATIONS = (1, 2, 4, 1)
_FEATURES = 2 * BANDS + 2


class FilterSettings(Settings):
    hidden: PositiveInt = 96
    most_decibels: PositiveFloat = 15.0


def filter_inputs(speech: np.ndarray, log_pitch: np.ndarray, voiced: np.ndarray) -> torch.Tensor:
    """(time,) at 16 kHz, with each frame's log hertz and voicing -> (time // 320, features).

    The bands come twice: as they are, and above the recording's background in that band.
    """
    levels = band_levels(normalise_level(torch.from_numpy(speech))).clamp(min=-90)
    background = torch.from_numpy(np.quantile(levels.numpy(), 0.1, axis=0))
    voicing = torch.from_numpy(voiced).float()[:, None]
    octaves = torch.from_numpy(log_pitch - np.log(170)).float()[:, None] / np.log(2)
    above = (levels - background).clamp(0, 40)
    return torch.cat([(levels - _WORKING_LEVEL_DB) / 20, above / 20 - 1, voicing, octaves], dim=1)


def frame_levels(inputs: torch.Tensor) -> torch.Tensor:
    """From `filter_inputs`, (..., bands) in dB."""
    return 20 * inputs[..., :BANDS] + _WORKING_LEVEL_DB


def net_gains(gains: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
    """What is left of (..., frames, bands) in dB once the loudness is matched."""
    power, whole = 10 ** (frame_levels(inputs) / 10), (-2, -1)
    louder = (power * 10 ** (gains / 10)).sum(whole, keepdim=True) / power.sum(whole, keepdim=True)
    return gains - 10 * louder.log10()


def prominence(inputs: torch.Tensor) -> torch.Tensor:
    """From `filter_inputs`, (..., bands): 0 in the background, 1 from 10 dB above it."""
    return (2 * (inputs[..., BANDS : 2 * BANDS] + 1)).clamp(max=1)


def _convolved(frames: torch.Tensor, layer: Any) -> torch.Tensor:
    return convolve(
        frames, layer.weight, layer.bias, dilation=layer.dilation[0], padding="replicate"
    )


class FilterNetwork(nn.Module):
    def __init__(self, settings: FilterSettings) -> None:
        super().__init__()
        hidden = settings.hidden
        self.most_decibels = settings.most_decibels
        self.entry = nn.Conv1d(_FEATURES, hidden, 3)
        self.levels = nn.Sequential(
            nn.Linear(3, hidden), nn.GELU(), nn.Linear(hidden, 2 * hidden * len(_DILATIONS))
        )
        self.layers = nn.ModuleList(
            nn.Conv1d(hidden, hidden, 3, dilation=dilation) for dilation in _DILATIONS
        )
        self.output = nn.Conv1d(hidden, BANDS, 1, bias=False)
        nn.init.zeros_(self.output.weight)

    def forward(
        self, inputs: torch.Tensor, source: torch.Tensor, target: torch.Tensor
    ) -> torch.Tensor:
        """`filter_inputs` (batch, frames, features) and two levels (batch,) -> gains in dB
        (batch, frames, bands). They scale with the step, so no step means no filter.
        """
        step = target - source
        levels = torch.stack([centred_level(source), centred_level(target), step.tanh()], dim=1)
        modulations = self.levels(levels)[:, None].chunk(len(self.layers), dim=-1)
        hidden = _convolved(inputs, self.entry)
        for layer, modulation in zip(self.layers, modulations, strict=True):
            scale, offset = modulation.chunk(2, dim=-1)
            hidden = hidden + F.gelu(_convolved(hidden, layer) * (1 + scale) + offset)
        gains = _convolved(hidden, self.output).float() * step[:, None, None]
        return self.most_decibels * (gains / self.most_decibels).tanh()
