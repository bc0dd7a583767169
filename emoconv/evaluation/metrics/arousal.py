"""A recognizer as the judge of arousal and valence."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, Score, absolute_error, arousal_scores
from emoconv.recognition.loading import load_recognizer
from emoconv.store import CARD, open_model
from emoconv.util.files import read_text

_AUDEERING = "MSP-Podcast, whose clips were rated by listeners."


class Arousal(Metric):
    scores: ClassVar[tuple[Score, ...]] = (
        *arousal_scores("level"),
        Score("reached", "Level reached", ("arousal",)),
        Score(
            "valence_drift",
            "Valence drift",
            ("valence", "kept_valence"),
            absolute_error,
            better=-1,
            digits=3,
        ),
        Score(
            "valence_mae",
            "Valence MAE",
            ("valence", "target_valence"),
            absolute_error,
            better=-1,
            digits=3,
            headline=True,
        ),
        Score("valence_reached", "Valence reached", ("valence",)),
    )

    def __init__(self, options: Options, device: torch.device) -> None:
        self._load(options.judge, device)

    def _load(self, name: str, device: torch.device) -> None:
        self.model = name
        self.recognizer = load_recognizer(name, device)
        self.version, self.pretrained = self.recognizer.version, self.recognizer.pretrained
        self.provenance = _training_data(name) if self.recognizer.config else _AUDEERING

    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        return self.recognizer.predict(speech).columns()

    def compare(self, result: Result, source: Result, trial: Trial) -> Row:
        result, source = (
            {name: each[name] for name in ("arousal", "valence")} for each in (result, source)
        )
        # A valence drifts only where it was to stay.
        kept = source["valence"] if trial.target.emotion is trial.target.valence is None else None
        return super().compare(result, source, trial) | {"kept_valence": kept}

    def check(self, real: Sequence[tuple[Clip, Result]]) -> dict[str, Any]:
        rows = [
            result | {"label": clip.arousal, "voice": clip.voice}
            for clip, result in real
            if clip.arousal
        ]
        scores = {
            score.name: score.of(rows, interval=False).value for score in arousal_scores("label")
        }
        derived = any(clip.labels == "derived" for clip, _ in real)
        return {"clips": len(rows), "derived": derived, "scores": scores} if rows else {}


def _training_data(name: str) -> str:
    """The section of its card, as one paragraph."""
    card = open_model(name).folder / CARD
    section = card.is_file() and re.search(
        r"^## Data\n(.*?)(^## |\Z)", read_text(card), re.M | re.S
    )
    return (
        " ".join(re.sub(r"^- |`", "", section[1], flags=re.M).split())
        if section
        else "Its card names no data."
    )


METRIC = Arousal
