"""A change that is asked for, as a filter network takes it."""

from typing import NamedTuple

import torch

from emoconv.emotion.target import Target
from emoconv.models.prosody.layers import centred_level

AROUSAL_CONDITIONS = 3
# Stored weights rely on this order.
EMOTIONS = ("anger", "happiness", "sadness", "fear", "neutral")
EMOTION_CONDITIONS = len(EMOTIONS) + 4
_EMOTION_STEP = 3.0  # about as many levels as a step of valence has


class Conditioning(NamedTuple):
    condition: torch.Tensor  # (..., conditions)
    step: torch.Tensor  # (...) what the gains scale with, so that no step means no filter


def arousal_conditioning(source: float, target: float) -> Conditioning:
    levels = torch.tensor([source, target]).float()
    step = torch.tensor(target - source).float()
    return Conditioning(torch.cat([centred_level(levels), step.tanh()[None]]), step)


def emotion_conditioning(arousal: float, valence: float, target: Target) -> Conditioning:
    """From a phrase with this arousal and valence."""
    named = torch.tensor([name == target.emotion for name in EMOTIONS]).float()
    condition, step = arousal_conditioning(valence, target.valence or valence)
    return Conditioning(
        torch.cat([named, condition, centred_level(torch.tensor([arousal]).float())]),
        torch.tensor(_EMOTION_STEP * target.emotion_strength) if target.emotion else step,
    )
