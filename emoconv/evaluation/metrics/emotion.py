"""How often a classifier takes a conversion for the emotion that was asked for."""

from collections.abc import Sequence
from typing import Any

import torch

from emoconv.corpora.manifest import Clip
from emoconv.emotion.names import emotion_name
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.evaluation.metrics.arousal import Arousal
from emoconv.evaluation.metrics.base import Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, category_scores, confusion, mean_score


class EmotionAccuracy(Arousal):
    needs_emotions = True
    scores = (mean_score("emotion_accuracy", "Emotion accuracy", 1, 3, headline=True),)

    def __init__(self, options: Options, device: torch.device) -> None:
        self._load(options.emotion_judge or options.judge, device)
        if not self.recognizer.categories:
            raise EmoconvError(
                f"{self.model} gives no emotions; name one that does with --emotion-judge"
            )

    def compare(self, result: Result, source: Result, trial: Trial) -> Row:
        emotion = emotion_name(result["emotion"])
        wanted = trial.target.emotion
        hit = float(emotion == wanted) if wanted in self.recognizer.categories else None
        return {"emotion": emotion, "emotion_accuracy": hit}

    def check(self, real: Sequence[tuple[Clip, Result]]) -> dict[str, Any]:
        known = self.recognizer.categories
        rows = [
            {
                "emotion": emotion_name(result["emotion"]),
                "label_emotion": clip.emotion,
                "voice": clip.voice,
            }
            for clip, result in real
            if clip.emotion in known
        ]
        scores = {
            score.name: score.of(rows, interval=False).value for score in category_scores(known)
        }
        return {"clips": len(rows), "scores": scores} if rows else {}

    def details(self, rows: Sequence[Row]) -> dict[str, Any]:
        return {"confusion": confusion(rows, "target_emotion")}

    def cautions(self, targets: Sequence[Target]) -> list[str]:
        lacking = sorted(
            {each.emotion for each in targets if each.emotion} - {*self.recognizer.categories}
        )
        return [
            f"The judge {self.model} cannot give {name}, which has no emotion accuracy."
            for name in lacking
        ]


METRIC = EmotionAccuracy
