"""A recognizer, chosen by name, as the judge of arousal."""

from typing import Any

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.manifest import Clip
from emoconv.metrics.instruments.base import Instrument, Reading
from emoconv.recognition.choice import choose_recognizer
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.recognizer import Recognizer


class Judge(Instrument):
    def __init__(self, name: str, device: torch.device) -> None:
        self.model = name
        self.recognizer, self.version = choose_recognizer(name, device)
        self.pretrained = self.recognizer.pretrained

    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        return self.recognizer.hear(speech).columns()

    def against_labels(self, clip: Clip) -> Instrument:
        """The instrument that hears what this clip has labels of."""
        text = self.config and self.config.text
        given = clip.text if text and text.transcripts == "manifest" else None
        return _Listening(self, given, bool(clip.traces))

    @property
    def config(self) -> RecognizerConfig | None:
        return self.recognizer.config if isinstance(self.recognizer, Recognizer) else None

    def compare(self, result: Reading, source: Reading, clip: Clip) -> dict[str, Any]:
        kept = ("arousal", "valence")
        result, source = ({name: each[name] for name in kept} for each in (result, source))
        return super().compare(result, source, clip)


class _Listening(Instrument):
    """To the whole clip or along it, and with its transcript where the model takes one."""

    def __init__(self, judge: Judge, text: str | None, over_time: bool) -> None:
        self._recognizer, self._text, self._over_time = judge.recognizer, text, over_time
        self.model, self.version = judge.model, f"{judge.version} {over_time} {text}"

    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        if not self._over_time:
            return {"moments": [self._recognizer.hear(speech, self._text).columns()]}
        moments = self._recognizer.timeline(speech, SPEECH_RATE)
        return {
            "moments": [
                {"start": start, "end": end} | heard.columns() for start, end, heard in moments
            ]
        }
