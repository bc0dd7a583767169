"""What a whole recording is to become, and what that asks of each phrase."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.converters.request import NO_STEP, Request
from emoconv.curve import Curve, check_curve
from emoconv.emotions import Controls, Tone
from emoconv.errors import EmoconvError
from emoconv.scale import check_level, clamp_level

Points = str | Iterable[tuple[float, float]]

ONE_TARGET = "give exactly one of arousal, shift, like, curve and emotion, or a valence"


class Target(NamedTuple):
    """One of the first three or an emotion; a valence goes with any of the three, or alone."""

    level: float | None
    shift: float | None
    curve: Curve | None
    tone: Tone

    @classmethod
    def checked(
        cls, level: float | None, shift: float | None, curve: Points | None, tone: Tone
    ) -> "Target":
        given = sum(each is not None for each in (level, shift, curve, tone.emotion))
        if given > 1 or (not given and tone.valence is None):
            raise EmoconvError(ONE_TARGET)
        if shift is not None and not math.isfinite(shift):
            raise EmoconvError(f"a shift of {shift} is not a number of levels")
        return cls(
            None if level is None else check_level(level),
            shift,
            None if curve is None else check_curve(curve),
            tone,
        )

    def request(self, plain: Request, start: float, end: float, controls: Controls) -> Request:
        """For the phrase between these seconds, whose level `plain` has."""
        plain, shift = replace(plain, tone=self.tone), self.shift or 0
        if emotion := self.tone.emotion:
            shift = self.tone.strength * (controls.emotions[emotion] - plain.source_arousal)
        if not self.curve:
            level = self.level or clamp_level(plain.source_arousal + shift)
            return replace(plain, target_arousal=level)
        times, levels = np.array(self.curve).T

        def curve(seconds: np.ndarray) -> np.ndarray:
            return np.interp(start + seconds, times, levels)

        own = curve(np.arange(0, end - start, FRAME_SECONDS))
        moves = np.ptp(own) >= NO_STEP
        return replace(plain, target_arousal=float(own.mean()), curve=curve if moves else None)
