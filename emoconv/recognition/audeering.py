"""audEERING's recognizer (Wagner et al., 2023), which the papers score arousal with."""

import json
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn

from emoconv.emotion.scale import LOWEST, SPAN
from emoconv.encoders.encoder_pass import EncoderPass, Speech
from emoconv.encoders.pretrained import load_frozen, pinned
from emoconv.encoders.speech import equal_windows, standardise
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.store import CONFIG
from emoconv.util.files import read_text

HUB_ID = "audeering/wav2vec2-large-robust-12-ft-emotion-msp-dim"

_WINDOW_SECONDS = 30


def audeering_checkpoint(name: str) -> str | None:
    """The checkpoint that `name` stands for, or None if it names one of this project's models."""
    if (config := Path(name, CONFIG)).is_file():
        try:
            return name if "model_type" in json.loads(read_text(config)) else None
        except (json.JSONDecodeError, TypeError):
            return None
    return HUB_ID if name in ("audeering", HUB_ID) else None


def network_class() -> Any:
    """Made on demand, because importing transformers' models takes seconds."""
    from transformers import Wav2Vec2Model, Wav2Vec2PreTrainedModel

    class Network(Wav2Vec2PreTrainedModel):
        def __init__(self, config: Any) -> None:
            super().__init__(config)
            width = config.hidden_size
            self.wav2vec2 = Wav2Vec2Model(config)
            self.classifier = nn.Sequential(
                OrderedDict(
                    dense=nn.Linear(width, width), tanh=nn.Tanh(), out_proj=nn.Linear(width, 3)
                )
            )
            self.post_init()

        def forward(self, speech: torch.Tensor) -> torch.Tensor:
            """(batch, time) -> (batch, 3): arousal, dominance and valence on about 0..1."""
            return self.classifier(self.embed(speech))

        def embed(self, speech: torch.Tensor) -> torch.Tensor:
            return self.wav2vec2(speech).last_hidden_state.mean(1)

    return Network


class AudeeringRecognizer(Recognizer):
    def __init__(self, checkpoint: str, device: torch.device) -> None:
        self.pretrained = checkpoint
        self.version = pinned(checkpoint)
        self.device = device
        self.network: Any = load_frozen(network_class(), checkpoint).to(device)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.pretrained, self.device)

    def outputs(self, speech: Speech) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = self.network(standardise(EncoderPass.of(speech).speech)).float()
        ratings = LOWEST + SPAN * outputs[:, None, [0, 2, 1]]
        return ratings, ratings[..., :0]

    @torch.no_grad()
    def embed(self, speech: Speech) -> torch.Tensor:
        return torch.cat([*map(self.network.embed, self._windows(speech))]).float().mean(0).cpu()

    @torch.no_grad()
    def predict(self, speech: Speech, text: str | None = None) -> Recognition:
        """As in the papers, nothing is trimmed and no rating is clamped."""
        outputs = torch.cat([*map(self.network, self._windows(speech))])
        arousal, dominance, valence = (LOWEST + SPAN * outputs.mean(0)).tolist()
        return Recognition(arousal, valence, dominance)

    def _windows(self, speech: Speech) -> Iterator[torch.Tensor]:
        for window in equal_windows(EncoderPass.of(speech).samples, _WINDOW_SECONDS, self.device):
            yield standardise(window)[None]
