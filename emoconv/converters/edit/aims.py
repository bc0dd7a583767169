"""A change that is asked for, as a filter network takes it."""

from typing import NamedTuple

import torch

from emoconv.converters.conditioning import centred_level
from emoconv.emotions import EMOTIONS, Tone

AROUSAL_CONDITIONS = 3
TONE_CONDITIONS = len(EMOTIONS) + 4
_EMOTION_STEP = 3.0  # about as many levels as a step of valence has


class Aim(NamedTuple):
    condition: torch.Tensor  # (..., conditions)
    step: torch.Tensor  # (...) what the gains scale with, so that no step means no filter


def arousal_aim(source: float, target: float) -> Aim:
    levels, step = torch.tensor([source, target]).float(), torch.tensor(target - source).float()
    return Aim(torch.cat([centred_level(levels), step.tanh()[None]]), step)


def tone_aim(arousal: float, valence: float, tone: Tone) -> Aim:
    """From a phrase with this arousal and valence."""
    named = torch.tensor([name == tone.emotion for name in EMOTIONS]).float()
    condition, step = arousal_aim(valence, tone.valence or valence)
    return Aim(
        torch.cat([named, condition, centred_level(torch.tensor([arousal]).float())]),
        torch.tensor(_EMOTION_STEP * tone.strength) if tone.emotion else step,
    )
