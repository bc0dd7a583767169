"""A recognizer's losses. Labels are NaN, or -1, where a clip or a frame has none."""

import math

import torch
from torch.nn import functional as F

from emoconv.emotion.scale import LEAST_LABEL_DEVIATION, SPAN
from emoconv.training.engine.losses import concordance, masked_mean
from emoconv.training.recognition.recipe import LossSettings


def _cross_entropy(
    mean: torch.Tensor, variance: torch.Tensor, prediction: torch.Tensor, spread: torch.Tensor
) -> torch.Tensor:
    """Of labels of any distribution with these moments, under the model's Gaussian."""
    miss = variance + (mean - prediction).square()
    return math.log(2 * math.pi) / 2 + spread.log() + miss / (2 * spread.square())


def gaussian_divergence(
    mean: torch.Tensor, deviation: torch.Tensor, prediction: torch.Tensor, spread: torch.Tensor
) -> torch.Tensor:
    """KL from the listeners' Gaussian to the model's, value by value."""
    deviation = deviation.clamp(min=LEAST_LABEL_DEVIATION)
    entropy = torch.distributions.Normal(mean, deviation).entropy()
    return _cross_entropy(mean, deviation.square(), prediction, spread) - entropy


def student_divergence(
    mean: torch.Tensor,
    deviation: torch.Tensor,
    raters: torch.Tensor,
    prediction: torch.Tensor,
    spread: torch.Tensor,
) -> torch.Tensor:
    """The same from a t-distribution with a degree of freedom for each of three or more raters."""
    labels = torch.distributions.StudentT(raters, mean, deviation.clamp(min=LEAST_LABEL_DEVIATION))
    return _cross_entropy(mean, labels.variance, prediction, spread) - labels.entropy()


def rating_loss(prediction: torch.Tensor, mean: torch.Tensor, kind: str) -> torch.Tensor:
    """(rows, heads) against (rows,)."""
    rated = mean.isfinite()
    if rated.sum() < 2:
        return 0 * prediction.sum()
    prediction, mean = prediction[rated], mean[rated, None]
    return (
        1 - concordance(prediction, mean).mean()
        if kind == "ccc"
        else (prediction - mean).square().mean()
    )


def deviation_loss(
    prediction: torch.Tensor, spread: torch.Tensor, labels: torch.Tensor, settings: LossSettings
) -> torch.Tensor:
    """Two (rows, heads) against (rows, 3): the listeners' mean, deviation and number."""
    if settings.deviations == "ccc":
        return rating_loss(spread, labels[:, 1], "ccc")
    known = labels[:, :2].isfinite().all(1)
    if settings.deviations == "student":
        known &= labels[:, 2] > 2  # with fewer, the variance is infinite
    if not known.any():
        return 0 * spread.sum()
    mean, deviation, raters = labels[known, :, None].unbind(1)
    if settings.deviations == "student":
        return student_divergence(mean, deviation, raters, prediction[known], spread[known]).mean()
    return gaussian_divergence(mean, deviation, prediction[known], spread[known]).mean()


def drawn_error(prediction: torch.Tensor, spread: torch.Tensor, mean: torch.Tensor) -> torch.Tensor:
    """The evidence bound's likelihood term: half a drawn network's squared error, on -1..1."""
    rated = mean.isfinite()[:, None].expand_as(prediction)
    squared = (prediction - mean.nan_to_num()[:, None]).square() + spread.square()
    return masked_mean(squared, rated) / (SPAN / 2) ** 2 / 2


def class_loss(logits: torch.Tensor, labels: torch.Tensor, smoothing: float) -> torch.Tensor:
    """(rows, heads, classes) against (rows,)."""
    labels = labels[:, None].expand(logits.shape[:2])
    errors = F.cross_entropy(
        logits.transpose(1, 2), labels.clamp(min=0), reduction="none", label_smoothing=smoothing
    )
    return masked_mean(errors, labels >= 0)
