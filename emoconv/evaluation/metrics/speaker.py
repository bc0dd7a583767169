"""Whether it is still the same speaker: the cosine between two speaker embeddings."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from emoconv.corpora.manifest import Clip
from emoconv.dsp.mel import Mel, mel_filters, spectrum
from emoconv.encoders.pretrained import pinned
from emoconv.encoders.speaker import SpeakerEncoder, SpeakerSettings
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, mean_score
from emoconv.util.files import packaged_file

GE2E = "ge2e"

# Resemblyzer's settings.
_HOP, _PIECE_FRAMES, _PIECE_STEP, _LEAST_COVERAGE, _LEAST_DBFS = 160, 160, 77, 0.75, -30.0
_MEL = Mel(fft_size=400, hop=_HOP, bands=40)


class Speaker(Metric):
    scores = (mean_score("speaker_cosine", "Speaker cosine", 1, 3, headline=True),)
    provenance = (
        "Trained to tell speakers apart in mostly calm speech, so real emotion lowers it too."
    )

    def __init__(self, options: Options, device: torch.device) -> None:
        """`ge2e`, or an x-vector checkpoint such as microsoft/wavlm-base-plus-sv."""
        self.model = name = options.speaker_model
        self._embed: _Ge2e | SpeakerEncoder
        if name == GE2E:
            self._embed, self.version = _Ge2e(device), f"resemblyzer {version('resemblyzer')}"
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


class _Ge2e(nn.Module):
    """Resemblyzer's encoder (Wan et al., 2018), without its trimming of pauses by webrtcvad."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        weights = packaged_file("resemblyzer", "pretrained.pt", "install emoconv[ge2e]")
        stored = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]
        self.lstm, self.linear = nn.LSTM(40, 256, 3, batch_first=True), nn.Linear(256, 256)
        self.load_state_dict({key: stored[key] for key in self.state_dict()})
        self.to(device)

    @torch.no_grad()
    def forward(self, speech: np.ndarray) -> torch.Tensor:
        """(time,) at 16 kHz -> (256,) of unit length."""
        speech = speech * max(10 ** (_LEAST_DBFS / 20) / (float(speech.std()) + 1e-9), 1)
        frames = len(speech) // _HOP + 1
        starts = list(range(0, max(frames - _PIECE_FRAMES + _PIECE_STEP + 1, 1), _PIECE_STEP))
        if starts[1:] and len(speech) / _HOP - starts[-1] < _LEAST_COVERAGE * _PIECE_FRAMES:
            starts.pop()
        speech = np.pad(speech, (0, max((starts[-1] + _PIECE_FRAMES) * _HOP - len(speech), 0)))
        padded = F.pad(torch.from_numpy(speech), (2 * _HOP, 2 * _HOP))
        mel = (
            spectrum(padded[None], _MEL)[0, 2:].abs().square() @ mel_filters(_MEL, padded.device)
        ).numpy()
        pieces = np.stack([mel[start : start + _PIECE_FRAMES] for start in starts])
        _, (hidden, _) = self.lstm(torch.from_numpy(pieces).to(self.linear.weight))
        return F.normalize(F.normalize(self.linear(hidden[-1]).relu()).mean(0), dim=0)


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
