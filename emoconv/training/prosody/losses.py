"""The losses of the duration predictor (Raj Prabhu et al., 2025), and of the pitch predictor."""

from typing import Literal

import torch

from emoconv.models.prosody.duration import LogDurations
from emoconv.training.engine.losses import masked_mean

DurationLoss = Literal["mse", "l1", "gaussian"]

_HEIGHT_DEVIATION = 0.15  # log hertz by which a clip strays from its speaker and level


def duration(predicted: LogDurations, durations: torch.Tensor, kind: DurationLoss) -> torch.Tensor:
    """L_dur of eq. 4, in the three forms of section III-C, on log durations.

    `durations` is (batch, units) in frames, and 0 where it is padded.
    """
    error = predicted.mean - durations.clamp(min=1).log()
    if kind == "gaussian":
        errors = (error / predicted.log_deviation.exp()).square() / 2 + predicted.log_deviation
    else:
        errors = error.abs() if kind == "l1" else error.square()
    return masked_mean(errors, durations > 0)


def order(
    calmer: torch.Tensor, livelier: torch.Tensor, durations: torch.Tensor, quickening: float
) -> torch.Tensor:
    """Not in the paper: how far the log durations a level up fall short of `quickening`."""
    return masked_mean((livelier - calmer + quickening).relu(), durations)


def pitch_height(error: torch.Tensor, voiced: torch.Tensor) -> torch.Tensor:
    """Not in the paper: a Gaussian likelihood of each clip's mean error in log F0."""
    deviations = _mean_error(error, voiced) / _HEIGHT_DEVIATION
    return masked_mean(deviations.square() / 2, voiced.any(1))


def pitch_shape(
    error: torch.Tensor, voiced: torch.Tensor, log_spread: torch.Tensor
) -> torch.Tensor:
    """Not in the paper: a Laplace likelihood of the rest, which octave errors sway less."""
    distance = (error - _mean_error(error, voiced)[:, None]).abs()
    log_spread = log_spread[:, None]
    return masked_mean(distance / log_spread.exp() + log_spread, voiced)


def _mean_error(error: torch.Tensor, voiced: torch.Tensor) -> torch.Tensor:
    """(batch, frames) twice -> (batch,)."""
    return (error * voiced).sum(1) / voiced.sum(1).clamp(min=1)
