"""From a step of emotion to new intonation and rhythm, on top of the source's own melody."""

import numpy as np
import torch
from pydantic import Field
from scipy import ndimage
from torch import nn

from emoconv.converters.edit.conditioning import LEVEL_TERMS
from emoconv.converters.edit.melody import STYLE, Melody, accent_height, accent_shape, movement_of
from emoconv.dsp.f0 import HIGHEST_VOICE_HZ, LOWEST_HZ
from emoconv.dsp.intonation import voiced_mean
from emoconv.dsp.psola import ProsodyChange
from emoconv.util.settings import Settings

PITCH_LIMITS = np.log([0.4, 2.2])
_STRETCH_LIMITS = np.log([0.55, 1.8])
_LOWEST_REGISTER_HZ = 80.0
_ENDING_FRAMES, _BEFORE_FRAMES = 5, 15
_QUESTION = 0.06  # a final rise of a semitone
_SETTLING_FRAMES = 12


class Strengths(Settings):
    """Factors on what was learned. They may change after training."""

    pitch: float = Field(default=0.85, ge=0, le=2)
    movement: float = Field(default=1.0, ge=0, le=2)
    accents: float = Field(default=1.0, ge=0, le=4)
    timing: float = Field(default=1.0, ge=0, le=2)
    slowing: float = Field(default=1.0, ge=0, le=4)  # the timing of a step down
    valence: float = Field(default=1.0, ge=0, le=4)  # all of a valence that is asked for
    calming: float = Field(default=1.0, ge=0, le=2)  # these three are of the envelope
    exciting: float = Field(default=1.0, ge=0, le=2)
    emotions: float = Field(default=1.0, ge=0, le=3)


class Style(nn.Module):
    """How each value of `STYLE` moves with each term of the state, within one speaker."""

    slopes: torch.Tensor
    highest_register: torch.Tensor

    def __init__(self, terms: int) -> None:
        super().__init__()
        self.register_buffer("slopes", torch.zeros(terms, len(STYLE)))
        self.register_buffer("highest_register", torch.zeros(()))  # of any speaker at rest

    def change(self, step: np.ndarray, strengths: Strengths) -> np.ndarray:
        """(..., terms) -> (..., the values of `STYLE`)."""
        pitch, movement, accents, timing = (
            strengths.pitch,
            strengths.movement,
            strengths.accents,
            strengths.timing,
        )
        slopes = self.slopes.cpu().numpy()
        down = step[..., :LEVEL_TERMS] * (step[..., :1] < 0)
        slower = down @ slopes[:LEVEL_TERMS] * (strengths.slowing - timing) * [0, 0, 0, 0, 1, 0, 1]
        return (
            step @ slopes * [pitch, movement, movement, accents, timing, accents, timing] + slower
        )


def register_change(register: np.ndarray | float, change: np.ndarray, highest: float) -> np.ndarray:
    """A voice that calms down from above anyone's resting pitch was a shout, and falls further.
    None falls under the lowest that people speak at, or rises past the highest.
    """
    shout = np.maximum(register + change - highest, 0)
    change = change - np.minimum(shout, np.maximum(-change - 0.1, 0) * 1.5)
    lowest, top = np.log(_LOWEST_REGISTER_HZ) - register, np.log(HIGHEST_VOICE_HZ / 1.1) - register
    return change.clip(np.minimum(lowest, 0), np.maximum(top, 0))


def prosody_change(
    melody: Melody, change: np.ndarray, highest_register: float, keep_duration: bool
) -> ProsodyChange:
    """`change` is (frames or 1, the values of `STYLE`)."""
    register, widening, quickening, accent, *timing = np.broadcast_to(
        change, (len(melody.slow), len(STYLE))
    ).T
    stretch = np.ones(len(register)) if keep_duration else _stretch(melody, *timing)
    voiced, own = melody.voiced, melody.slow + melody.fast
    if not voiced.any():
        return ProsodyChange(np.ones(len(register)), stretch)
    # Where the source has arches, scaling it raises them. The rest is added.
    height, scale = accent_height(melody), np.exp(quickening) * stretch[voiced].mean()
    added = np.maximum(accent - (scale - 1) * height, 0) * (accent > 0) * accent_shape(melody)
    slow = np.exp(widening) * melody.slow
    reached = movement_of(slow + scale * melody.fast + added, voiced) / movement_of(own, voiced)
    fast = scale * np.clip(scale[voiced].mean() / reached, 0.7, 1.3) * melody.fast
    rise = _keeping_the_ending(slow + fast + added - own, own, voiced)
    rise = _settled_at_cuts(rise - np.median((rise + own)[voiced]) + np.median(own[voiced]), voiced)
    rise = rise + register_change(melody.register, register, highest_register)
    rise = np.maximum(rise, np.minimum(np.log(LOWEST_HZ * 1.08) - melody.register - own, 0))
    return ProsodyChange(np.exp(voiced_mean(rise, voiced, 0.7).clip(*PITCH_LIMITS)), stretch)


def _stretch(
    melody: Melody, length: np.ndarray, stressed: np.ndarray, pauses: np.ndarray
) -> np.ndarray:
    """Stressed syllables and pauses take their new shares of the new length."""
    if not melody.spoken.any():
        return np.exp(length)
    shares = np.exp(2 * stressed * melody.arches + pauses * melody.pauses)
    shares = ndimage.gaussian_filter1d(shares / shares[melody.spoken].mean(), 1.0)
    return np.exp((length + np.log(shares) * melody.spoken).clip(*_STRETCH_LIMITS))


def _keeping_the_ending(rise: np.ndarray, own: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """A statement stays a statement: its last sounds gain no height over those before them."""
    places = np.flatnonzero(voiced)[-_ENDING_FRAMES - _BEFORE_FRAMES :]
    if len(places) < 2 * _ENDING_FRAMES:
        return rise
    before, last = places[:-_ENDING_FRAMES], places[-_ENDING_FRAMES:]
    if (ending := np.median(own[last]) - np.median(own[before])) > _QUESTION:
        return rise
    excess = (
        np.median((own + rise)[last]) - np.median((own + rise)[before]) - max(ending, ending / 2)
    )
    ramp = np.interp(np.arange(len(rise)), [before[-4], last[1]], [0, 1])
    return rise - max(excess, 0) * ramp


def _settled_at_cuts(rise: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """A phrase that is cut in mid-voice meets its neighbour at its register, without a jump."""
    cuts = [end for end, own in ((0, voiced[:3]), (len(rise) - 1, voiced[-3:])) if own.all()]
    distance = np.abs(np.arange(len(rise))[:, None] - np.array(cuts, int)).min(
        axis=1, initial=_SETTLING_FRAMES
    )
    return rise * distance / _SETTLING_FRAMES
