"""What Whisper hears, and how far that is from the words that were said."""

from collections.abc import Mapping, Sequence

import jiwer
import numpy as np
import torch

from emoconv.encoders.pretrained import pinned
from emoconv.encoders.transcriber import Transcriber
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, ratio_score


def normalise(text: str, language: str, spellings: Mapping[str, str]) -> str:
    """Whisper's own rules, so that case, punctuation and `11` for `eleven` are no errors."""
    from transformers.models.whisper import english_normalizer as rules

    if language == "en":
        return " ".join(rules.EnglishTextNormalizer(spellings)(text).split())
    return " ".join(rules.BasicTextNormalizer()(text).split())


def error_counts(reference: str, transcript: str) -> dict[str, int]:
    """Edit distances between two normalised texts, and the reference's lengths."""
    words = jiwer.process_words(reference, transcript)
    characters = jiwer.process_characters(reference, transcript)
    return {
        "word_errors": words.substitutions + words.deletions + words.insertions,
        "words": len(reference.split()),
        "character_errors": characters.substitutions + characters.deletions + characters.insertions,
        "characters": len(reference),
    }


class Words(Metric):
    of_real_speech = False  # the line for no conversion has it, and Whisper is slow
    scores = (
        ratio_score("wer", "WER", "word_errors", "words", better=-1, digits=3, headline=True),
        ratio_score("cer", "CER", "character_errors", "characters", better=-1, digits=3),
    )
    provenance = "Trained on transcribed speech from the web. No conversion shows its own errors."

    def __init__(self, options: Options, device: torch.device) -> None:
        self._transcriber = Transcriber(options.whisper, device)
        self.model = self.pretrained = options.whisper
        self.version = pinned(options.whisper)

    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        return self.measure_all([speech], language)[0]

    def measure_all(self, speeches: Sequence[np.ndarray], language: str | None) -> list[Result]:
        transcripts = self._transcriber.transcribe_all(speeches, language)
        return [{"heard": text, "language": code} for text, code in transcripts]

    def compare(self, result: Result, source: Result, trial: Trial) -> Row:
        reference, language = trial.clip.text or source["heard"], source["language"]
        spellings = self._transcriber.spellings
        counts = error_counts(
            normalise(reference, language, spellings),
            normalise(result["heard"], language, spellings),
        )
        return {"language": language, "reference": reference, "heard": result["heard"]} | counts


METRIC = Words
