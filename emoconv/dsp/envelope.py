"""What a filter network sees of a phrase, and what its gains do to the loudness."""

import numpy as np
import torch

from emoconv.dsp.bands import BANDS, band_decibels
from emoconv.dsp.power import normalise_power

ENVELOPE_INPUTS = 2 * BANDS + 2

_WORKING_DB = -45.0  # of a typical band after `normalise_power`


def filter_inputs(speech: np.ndarray, log_f0: np.ndarray, voiced: np.ndarray) -> torch.Tensor:
    """(time,) at 16 kHz, with each frame's log hertz and voicing -> (time // 320, features).

    The bands come twice: as they are, and above the recording's background in that band.
    """
    decibels = band_decibels(normalise_power(torch.from_numpy(speech))).clamp(min=-90)
    background = torch.from_numpy(np.quantile(decibels.numpy(), 0.1, axis=0))
    voicing = torch.from_numpy(voiced).float()[:, None]
    octaves = torch.from_numpy(log_f0 - np.log(170)).float()[:, None] / np.log(2)
    above = (decibels - background).clamp(0, 40)
    return torch.cat([(decibels - _WORKING_DB) / 20, above / 20 - 1, voicing, octaves], dim=1)


def frame_decibels(inputs: torch.Tensor) -> torch.Tensor:
    """From `filter_inputs`, (..., bands) in dB."""
    return 20 * inputs[..., :BANDS] + _WORKING_DB


def added_decibels(
    gains: torch.Tensor, inputs: torch.Tensor, over: tuple[int, ...]
) -> torch.Tensor:
    """The dB that gains (..., frames, bands) add to the power summed `over` these axes."""
    power = 10 ** (frame_decibels(inputs) / 10)
    louder = (power * 10 ** (gains / 10)).sum(over, keepdim=True) / power.sum(over, keepdim=True)
    return 10 * louder.log10()


def net_gains(gains: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
    """What is left of (..., frames, bands) in dB once the loudness is matched."""
    return gains - added_decibels(gains, inputs, over=(-2, -1))


def prominence(inputs: torch.Tensor) -> torch.Tensor:
    """From `filter_inputs`, (..., bands): 0 in the background, 1 from 10 dB above it."""
    return (2 * (inputs[..., BANDS : 2 * BANDS] + 1)).clamp(max=1)
