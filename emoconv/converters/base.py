"""The interface that every converter has, so that its users know none of them by name."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from emoconv.audio.reading import as_recording, as_tape
from emoconv.audio.recording import Recording
from emoconv.converters.analysis import Analysis, Conversion, Phrase
from emoconv.converters.request import Renderer
from emoconv.converters.splicing import playable
from emoconv.converters.target import ONE_TARGET, Points, Target
from emoconv.emotions import Controls, Tone
from emoconv.encoders.phrases import find_phrases
from emoconv.encoders.speech import sharing_passes
from emoconv.errors import EmoconvError
from emoconv.progress import progress
from emoconv.recognition.recognizer import BaseRecognizer
from emoconv.scale import MIDDLE, clamp_level


class Converter(ABC):
    recognizer: BaseRecognizer  # the one that it was trained with, and that hears its sources

    @property
    @abstractmethod
    def encoder_names(self) -> set[str]:
        """The pretrained models that trained or steer it, and so cannot judge it fairly."""

    @property
    def controls(self) -> Controls:
        """What it can change beside arousal."""
        return Controls()

    @abstractmethod
    def renderer(self, phrase: Recording) -> Renderer:
        """Do the work that all targets share."""

    def analyse(self, source: Any, sample_rate: int | None = None) -> Analysis:
        """`source` is a path, or samples with their rate."""
        tape, phrases = as_tape(source, sample_rate), []
        for span in progress(find_phrases(tape), "listening", unit="phrase", leave=False):
            phrase = playable(tape, *span)
            with sharing_passes():
                heard = self.recognizer.hear(phrase.speech)
                renderer = self.renderer(phrase)
            phrases.append(
                Phrase(span, clamp_level(heard.arousal), renderer, heard.valence or MIDDLE)
            )
        path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        return Analysis(tape, phrases, path, self.controls)

    def convert(
        self,
        source: Any,
        arousal: float | None = None,
        *,
        shift: float | None = None,
        like: Any = None,
        curve: Points | None = None,
        valence: float | None = None,
        emotion: str | None = None,
        strength: float | None = None,
        sample_rate: int | None = None,
        keep_duration: bool = False,
        seed: int = 0,
    ) -> Conversion:
        """To a level from 1 to 7, by a `shift` from each phrase's own, to the level of the
        recording `like`, or along a `curve` of (seconds, level) points. A `valence` from 1 to 7
        goes with any of them or alone. Or else to an `emotion`, with a `strength` from 0 to 1.
        """
        if like is not None:
            if arousal is not None:
                raise EmoconvError(ONE_TARGET)
            like = as_recording(like, sample_rate)
            arousal = clamp_level(self.recognizer.recognize(like).arousal)
        target = Target.checked(arousal, shift, curve, Tone.checked(valence, emotion, strength))
        self.controls.require(target.tone)  # both before the slow part
        return self.analyse(source, sample_rate).convert(
            arousal,
            keep_duration,
            seed,
            like,
            shift=shift,
            curve=target.curve,
            valence=valence,
            emotion=emotion,
            strength=strength,
        )
