"""How the spectral envelope changes on the way to a target, frame by frame."""

from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional as F

from emoconv.audio.activity import normalise_level
from emoconv.audio.bands import BANDS, band_levels
from emoconv.converters.edit.aims import Aim
from emoconv.encoders.convolution import convolve
from emoconv.settings import Settings

_WORKING_LEVEL_DB = -45.0  # of a typical band after `normalise_level`
_FEATURES = 2 * BANDS + 2


class FilterSettings(Settings):
    hidden: PositiveInt = 96
    most_decibels: PositiveFloat = 15.0
    dilations: tuple[PositiveInt, ...] = Field(default=(1, 2, 4, 1), min_length=1)
    content: NonNegativeInt = 0  # how many numbers it takes from each frame of the units' encoder
    context: bool = False  # whether it sees each frame against the whole phrase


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


def added_level(gains: torch.Tensor, inputs: torch.Tensor, over: tuple[int, ...]) -> torch.Tensor:
    """The dB that gains (..., frames, bands) add to the power summed `over` these axes."""
    power = 10 ** (frame_levels(inputs) / 10)
    louder = (power * 10 ** (gains / 10)).sum(over, keepdim=True) / power.sum(over, keepdim=True)
    return 10 * louder.log10()


def net_gains(gains: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
    """What is left of (..., frames, bands) in dB once the loudness is matched."""
    return gains - added_level(gains, inputs, over=(-2, -1))


def prominence(inputs: torch.Tensor) -> torch.Tensor:
    """From `filter_inputs`, (..., bands): 0 in the background, 1 from 10 dB above it."""
    return (2 * (inputs[..., BANDS : 2 * BANDS] + 1)).clamp(max=1)


def _convolved(frames: torch.Tensor, layer: Any) -> torch.Tensor:
    return convolve(
        frames, layer.weight, layer.bias, dilation=layer.dilation[0], padding="replicate"
    )


def _against_the_mean(inputs: torch.Tensor) -> torch.Tensor:
    """From `filter_inputs`, (batch, frames, bands): what no microphone's colour changes."""
    levels = frame_levels(inputs)
    mean = 10 * (10 ** (levels / 10)).mean(1, keepdim=True).log10()
    return (levels - mean).clamp(min=-40) / 12 + 1


class FilterNetwork(nn.Module):
    def __init__(self, settings: FilterSettings, unit_width: int, conditions: int) -> None:
        super().__init__()
        hidden, dilations, content = settings.hidden, settings.dilations, settings.content
        self.most_decibels = settings.most_decibels
        self.narrow = nn.Linear(unit_width, content) if content else None
        self.entry = nn.Conv1d(_FEATURES + BANDS * settings.context + content, hidden, 3)
        self.levels = nn.Sequential(
            nn.Linear(conditions, hidden), nn.GELU(), nn.Linear(hidden, 2 * hidden * len(dilations))
        )
        self.layers = nn.ModuleList(
            nn.Conv1d(hidden, hidden, 3, dilation=dilation) for dilation in dilations
        )
        self.context = nn.Linear(2 * hidden, hidden) if settings.context else None
        self.output = nn.Conv1d(hidden, BANDS, 1, bias=False)
        nn.init.zeros_(self.output.weight)

    def listen(self, frames: torch.Tensor) -> torch.Tensor:
        """The encoder's (..., unit width) -> (..., content), small enough to keep for hours."""
        assert self.narrow
        return self.narrow(F.layer_norm(frames.float(), frames.shape[-1:]))

    def forward(self, inputs: torch.Tensor, content: torch.Tensor | None, aim: Aim) -> torch.Tensor:
        """`filter_inputs` and `listen`'s result, (batch, frames, ...), and an aim for each or for
        all -> gains in dB (batch, frames, bands).
        """
        seen = [inputs]
        if self.context:
            seen.append(_against_the_mean(inputs))
        if content is not None:
            seen.append(content.float())
        condition, step = (each.to(inputs.device) for each in aim)
        modulations = self.levels(condition)[..., None, :].chunk(len(self.layers), dim=-1)
        hidden = _convolved(torch.cat(seen, dim=-1), self.entry)
        for index, layer in enumerate(self.layers):
            if self.context and index == len(self.layers) // 2:
                whole = torch.cat([hidden.mean(1), hidden.std(1, correction=0)], dim=-1)
                hidden = hidden + self.context(whole)[:, None]
            scale, offset = modulations[index].chunk(2, dim=-1)
            hidden = hidden + F.gelu(_convolved(hidden, layer) * (1 + scale) + offset)
        gains = _convolved(hidden, self.output).float() * step[..., None, None]
        return self.most_decibels * (gains / self.most_decibels).tanh()
