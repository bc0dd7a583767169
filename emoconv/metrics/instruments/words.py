"""What Whisper hears, and how far that is from the words that were said."""

from collections.abc import Mapping
from typing import Any

import jiwer
import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.encoders.pretrained import checkpoint_version
from emoconv.encoders.transcriber import Transcriber
from emoconv.metrics.instruments.base import Instrument, Reading


def normalise(text: str, language: str, spellings: Mapping[str, str]) -> str:
    """Whisper's own rules, so that case, punctuation and `11` for `eleven` are no errors."""
    from transformers.models.whisper import english_normalizer as rules

    if language == "en":
        return " ".join(rules.EnglishTextNormalizer(spellings)(text).split())
    return " ".join(rules.BasicTextNormalizer()(text).split())


def error_counts(reference: str, heard: str) -> dict[str, int]:
    """Edit distances between two normalised texts, and the reference's lengths."""
    words, characters = (
        jiwer.process_words(reference, heard),
        jiwer.process_characters(reference, heard),
    )
    return {
        "word_errors": words.substitutions + words.deletions + words.insertions,
        "words": len(reference.split()),
        "character_errors": characters.substitutions + characters.deletions + characters.insertions,
        "characters": len(reference),
    }


class Words(Instrument):
    def __init__(self, name: str, device: torch.device) -> None:
        self._transcriber = Transcriber(name, device)
        self.model, self.pretrained, self.version = name, name, checkpoint_version(name)

    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        heard, code = self._transcriber.transcribe(speech, language)
        return {"heard": heard, "language": code}

    def compare(self, result: Reading, source: Reading, clip: Clip) -> dict[str, Any]:
        reference, language = clip.text or source["heard"], source["language"]
        spellings = self._transcriber.spellings
        counts = error_counts(
            normalise(reference, language, spellings),
            normalise(result["heard"], language, spellings),
        )
        return {"language": language, "reference": reference, "heard": result["heard"]} | counts
