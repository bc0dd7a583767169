"""Losses on conversions to random levels.

A model with soft units needs them: those give the true level away, and it would ignore the one
that is asked for.
"""

import torch

from emoconv.dsp.mel import Mel, log_mel
from emoconv.emotion.scale import LOWEST, SPAN
from emoconv.recognition.base import Recognizer
from emoconv.training.engine.task import Batch, Terms

_ENVELOPE = Mel(fft_size=512, bands=32, floor=1e-4)
_FLUTTER = 3.0


def asked_levels(batch: Batch) -> torch.Tensor:
    """(batch,) from all over the scale."""
    return LOWEST + (batch["any_level"] - LOWEST) * SPAN / (SPAN - 1)


def conversion_terms(
    recognizer: Recognizer, converted: torch.Tensor, rebuilt: torch.Tensor, asked: torch.Tensor
) -> Terms:
    """How far the recognizer hears (batch, time) from the levels asked, and how far and how
    unsteadily its spectrum has moved from the same speech at its own level.
    """
    heard = recognizer.outputs(converted)[0][..., 0]
    change = log_mel(converted, _ENVELOPE) - log_mel(rebuilt.detach(), _ENVELOPE)
    return {
        "conversion": (heard - asked[:, None]).square().mean(),
        "change": change.square().mean() + _FLUTTER * change.diff(dim=1).square().mean(),
    }
