"""What a recording's target asks of one of its phrases."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.emotion.scale import MIDDLE, clamp_level
from emoconv.emotion.target import Controls, Target
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment

NO_STEP = 0.05  # levels; far below what a recognizer or a listener can tell
_GLIDE_SECONDS = 0.1  # from no change at a cut to all of it
_ANCHOR_SPACING = 1.5  # levels
# CREMA-D's speakers gain more, but at one distance from the microphone, and from a murmur.
_DECIBELS_A_LEVEL, _MOST_DECIBELS = 3.0, 12.0


class Reference(NamedTuple):
    """What a converter takes from the recording that a target is `like`."""

    prediction: Recognition
    embedding: torch.Tensor | None = None  # of its emotion, for a converter that uses one

    @property
    def arousal(self) -> float:
        return clamp_level(self.prediction.arousal)


@dataclass(frozen=True)
class PhraseTarget:
    whole: Target  # whose `like` is a `Reference` by now
    source_arousal: float
    arousal: float  # with a curve, its mean
    source_valence: float = MIDDLE
    # From seconds in the phrase to levels, where the target moves within it.
    curve: Callable[[np.ndarray], np.ndarray] | None = None
    cuts: tuple[float, ...] = ()  # seconds in the phrase at which it meets the unchanged voice
    focus: tuple[tuple[float, float], ...] = ()  # the seconds in the phrase of each stressed word

    @classmethod
    def of(
        cls,
        target: Target,
        segment: Segment,
        present: Recognition,
        controls: Controls,
        cuts: Sequence[float] = (),
    ) -> "PhraseTarget":
        """For the phrase in `segment`, which the recognizer rates as `present`. The segment and
        the cuts are in the recording's seconds.
        """
        inside = tuple(cut - segment.start for cut in cuts if segment.start <= cut <= segment.end)
        focus = tuple(
            (start - segment.start, end - segment.start)
            for start, end in target.focus or ()
            if segment.start <= (start + end) / 2 < segment.end
        )
        return replace(cls._uncut(target, segment, present, controls), cuts=inside, focus=focus)

    @classmethod
    def _uncut(
        cls, target: Target, segment: Segment, present: Recognition, controls: Controls
    ) -> "PhraseTarget":
        source = clamp_level(present.arousal)
        valence = present.valence or MIDDLE
        if target.curve:
            times, levels = np.array(target.curve).T

            def curve(seconds: np.ndarray) -> np.ndarray:
                return np.interp(segment.start + seconds, times, levels)

            within = curve(np.arange(0, segment.seconds, FRAME_SECONDS))
            moves = np.ptp(within) >= NO_STEP
            return cls(target, source, float(within.mean()), valence, curve if moves else None)
        shift = target.shift or 0
        if target.emotion and target.shift is None:
            shift = target.emotion_strength * (controls.emotions[target.emotion] - source)
        level = target.like.arousal if target.like else target.arousal
        return cls(target, source, level or clamp_level(source + shift), valence)

    @property
    def changes_emotion(self) -> bool:
        """Beyond its arousal: by a valence, or by name."""
        if self.whole.valence is not None:
            return abs(self.whole.valence - self.source_valence) >= NO_STEP
        return bool(self.whole.emotion_strength)

    @property
    def changes_arousal(self) -> bool:
        return bool(self.curve) or abs(self.arousal - self.source_arousal) >= NO_STEP

    @property
    def asks_for_no_change(self) -> bool:
        return not (self.changes_arousal or self.changes_emotion)

    @property
    def decibels(self) -> float:
        """By which the voice is to get louder."""
        step = self.arousal - self.source_arousal if self.whole.loudness == "natural" else 0
        return float(np.clip(_DECIBELS_A_LEVEL * step, -_MOST_DECIBELS, _MOST_DECIBELS))

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.whole.seed % 2**64)

    @property
    def varies(self) -> bool:
        """Whether it asks for different things at different times of the phrase."""
        return bool(self.curve or self.cuts)

    def shares(self, seconds: np.ndarray) -> np.ndarray:
        """How much of the change applies at these times: none at a cut, so that nothing jumps."""
        if not self.cuts:
            return np.ones(len(seconds))
        glide = min([_GLIDE_SECONDS, *np.diff(self.cuts) / 3])
        distance = np.abs(seconds[:, None] - self.cuts).min(axis=1)
        return np.sin(np.pi / 2 * np.minimum(distance / glide, 1)) ** 2

    def levels(self, seconds: np.ndarray) -> np.ndarray:
        levels = self.curve(seconds) if self.curve else np.full(len(seconds), self.arousal)
        if self.cuts:
            return self.source_arousal + self.shares(seconds) * (levels - self.source_arousal)
        return levels

    def semitones(self, seconds: np.ndarray) -> np.ndarray:
        """The pitch that is asked for on top."""
        return (self.whole.pitch or 0) * self.shares(seconds)

    def blend(
        self, predict: Callable[[float], np.ndarray], seconds: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Follow a varying level with a model that knows one level at a time.

        `predict` gives (rows, ...) for a level, and `seconds` each row's time from its number.
        """
        middle = predict(self.arousal)
        if not self.varies:
            return middle
        targets = self.levels(seconds(np.arange(len(middle))))
        count = math.ceil(np.ptp(targets) / _ANCHOR_SPACING) + 1
        anchors = np.linspace(targets.min(), targets.max(), count)
        blended = np.zeros_like(middle)
        for anchor, peak in zip(anchors.tolist(), np.eye(count), strict=True):
            blended += (np.interp(targets, anchors, peak) * predict(anchor).T).T
        return blended
