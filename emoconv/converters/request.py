"""What a converter is asked to do with one phrase, and what it gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from emoconv.audio.recording import Recording
from emoconv.converters.time_map import TimeMap
from emoconv.emotions import Tone
from emoconv.scale import MIDDLE

NO_STEP = 0.05  # levels; far below what a recognizer or a listener can tell
_ANCHOR_SPACING = 1.5  # levels


@dataclass(frozen=True)
class Request:
    source_arousal: float
    target_arousal: float  # with a curve, its mean
    keep_duration: bool
    seed: int
    like: Recording | None = None  # where the target is this recording's arousal
    # From seconds in the phrase to levels, where the target moves within it.
    curve: Callable[[np.ndarray], np.ndarray] | None = None
    source_valence: float = MIDDLE
    tone: Tone = field(default_factory=Tone)

    @property
    def changes_tone(self) -> bool:
        if self.tone.valence is not None:
            return abs(self.tone.valence - self.source_valence) >= NO_STEP
        return bool(self.tone.emotion and self.tone.strength)

    @property
    def changes_arousal(self) -> bool:
        return bool(self.curve) or abs(self.target_arousal - self.source_arousal) >= NO_STEP

    @property
    def asks_for_no_change(self) -> bool:
        return not (self.changes_arousal or self.changes_tone)

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed % 2**64)

    def targets(self, seconds: np.ndarray) -> np.ndarray:
        return self.curve(seconds) if self.curve else np.full(len(seconds), self.target_arousal)

    def blend(
        self, predict: Callable[[float], np.ndarray], seconds: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Follow the curve with a model that knows one level at a time.

        `predict` gives (rows, ...) for a level, and `seconds` each row's time from its number.
        """
        middle = predict(self.target_arousal)
        if not self.curve:
            return middle
        targets = self.curve(seconds(np.arange(len(middle))))
        count = math.ceil(np.ptp(targets) / _ANCHOR_SPACING) + 1
        anchors = np.linspace(targets.min(), targets.max(), count)
        blended = np.zeros_like(middle)
        for anchor, peak in zip(anchors.tolist(), np.eye(count), strict=True):
            blended += (np.interp(targets, anchors, peak) * predict(anchor).T).T
        return blended


class Rendered(NamedTuple):
    samples: np.ndarray  # (time, channels) at the source's rate and at any loudness
    time_map: TimeMap

    @classmethod
    def unchanged(cls, recording: Recording) -> "Rendered":
        return cls(recording.samples, TimeMap.unchanged(recording.seconds))


# It is handed its phrase again each time: an hour's samples must not stay in memory.
Renderer = Callable[[Recording, Request], Rendered]
