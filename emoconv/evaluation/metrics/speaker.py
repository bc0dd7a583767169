"""Whether it is still the same speaker: the cosine between two speaker embeddings."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.encoders.ge2e import Ge2e
from emoconv.encoders.pretrained import pinned
from emoconv.encoders.speaker import SpeakerEncoder, SpeakerSettings
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, mean_score

GE2E = "ge2e"


class Speaker(Metric):
    scores = (mean_score("speaker_cosine", "Speaker cosine", 1, 3, headline=True),)
    provenance = (
        "Trained to tell speakers apart in mostly calm speech, so real emotion lowers it too."
    )

    def __init__(self, options: Options, device: torch.device) -> None:
        """`ge2e`, or an x-vector checkpoint such as microsoft/wavlm-base-plus-sv."""
        self.model = name = options.speaker_model
        self._embed: Ge2e | SpeakerEncoder
        if name == GE2E:
            self._embed = Ge2e(device)
            self.version = self._embed.version
        else:
            self._embed = SpeakerEncoder(SpeakerSettings(name=name), device)
            self.pretrained, self.version = name, pinned(name)

    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        return {"embedding": self._embed(speech).tolist()}

    def compare(self, result: Result, source: Result, trial: Trial) -> Row:
        return {"speaker_cosine": min(float(np.dot(result["embedding"], source["embedding"])), 1.0)}

    def check(self, real: Sequence[tuple[Clip, Result]]) -> dict[str, Any]:
        known = [
            (clip.voice, np.array(result["embedding"])) for clip, result in real if clip.speaker
        ]
        return {"clips": len(known), "scores": real_speech_cosines(known)} if known else {}


def real_speech_cosines(embeddings: Iterable[tuple[str, np.ndarray]]) -> dict[str, float | None]:
    """The mean over all pairs of one speaker, and of two, from (speaker, unit vector) pairs.

    The square of a sum holds every pair's product, so no pair needs to be formed.
    """
    sums: dict[str, np.ndarray] = {}
    counts: dict[str, int] = {}
    for speaker, embedding in embeddings:
        sums[speaker] = sums.get(speaker, 0) + embedding
        counts[speaker] = counts.get(speaker, 0) + 1
    clips, pairs = sum(counts.values()), sum(count**2 for count in counts.values())
    within = sum(float(total @ total) for total in sums.values())
    overall = float(np.square(sum(sums.values())).sum())
    return {
        "same_speaker": (within - clips) / (pairs - clips) if pairs > clips else None,
        "other_speaker": (overall - within) / (clips**2 - pairs) if clips**2 > pairs else None,
    }


METRIC = Speaker
