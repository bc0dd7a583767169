"""The edit converter's losses.

With c a conversion's shift in the encoder's features and m real speech's, `distortion` plus 2a
times `movement` is |c - a m|^2, but for a constant. The weight a lies well above 1, because a
filter can follow only a small part of m.
"""

import torch
from torch.nn import functional as F

from emoconv.training.engine.losses import masked_mean

NO_CATEGORY = -1


def movement(shift: torch.Tensor, real_shift: torch.Tensor, spoken: torch.Tensor) -> torch.Tensor:
    """-2 c.m over the spoken frames. The shifts are (batch, frames, width), in deviations."""
    return -2 * ((shift * real_shift).mean(-1) * spoken).mean()


def distortion(shift: torch.Tensor) -> torch.Tensor:
    """|c|^2: all that changes costs something, in the pauses too."""
    return shift.square().mean()


def rating_error(heard: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Of the levels or changes (batch, heads) that a recognizer hears, from the wanted (batch,).

    Each head must agree on its own, which is harder to cheat than their mean.
    """
    return (heard - wanted[:, None]).square().mean()


def emotion_error(logits: torch.Tensor, category: torch.Tensor) -> torch.Tensor:
    """The cross-entropy of (batch, heads, categories), where an emotion was asked for."""
    wanted = category.clamp(min=0)[:, None].expand(logits.shape[:2])
    surprise = F.cross_entropy(logits.mT, wanted, reduction="none").mean(1)
    return masked_mean(surprise, category != NO_CATEGORY)


def flutter(gains: torch.Tensor) -> torch.Tensor:
    """The roughness over time of (batch, frames, bands) in dB."""
    return gains.diff(dim=1).square().mean()


def ripple(gains: torch.Tensor) -> torch.Tensor:
    """Their roughness over frequency."""
    return gains.diff(n=2, dim=2).square().mean()


def size(gains: torch.Tensor) -> torch.Tensor:
    return gains.square().mean()
