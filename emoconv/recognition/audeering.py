"""audEERING's recognizer (Wagner et al., 2023), which the papers score arousal with."""

import json
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from emoconv.encoders.pretrained import load_frozen
from emoconv.encoders.speech import equal_windows, standardise
from emoconv.files import read_text
from emoconv.recognition.recognizer import BaseRecognizer
from emoconv.recognition.result import Recognition
from emoconv.scale import LOWEST, SPAN
from emoconv.store import CONFIG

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


class AudeeringRecognizer(BaseRecognizer):
    def __init__(self, checkpoint: str, device: torch.device) -> None:
        self.network = load_frozen(network_class(), checkpoint).to(device)
        self.pretrained, self.device = checkpoint, device

    def arousal(self, speech: torch.Tensor) -> torch.Tensor:
        return LOWEST + SPAN * self.network(standardise(speech))[:, :1].float()

    @torch.no_grad()
    def embed(self, speech: np.ndarray) -> torch.Tensor:
        windows = equal_windows(speech, _WINDOW_SECONDS, self.device)
        embedded = [self.network.embed(standardise(window)[None]) for window in windows]
        return torch.cat(embedded).float().mean(0).cpu()

    @torch.no_grad()
    def hear(self, speech: np.ndarray, text: str | None = None) -> Recognition:
        """(time,) at 16 kHz. As in the papers, nothing is trimmed and no rating is clamped."""
        windows = equal_windows(speech, _WINDOW_SECONDS, self.device)
        outputs = torch.cat([self.network(standardise(window)[None]) for window in windows])
        arousal, dominance, valence = (LOWEST + SPAN * outputs.mean(0)).tolist()
        return Recognition(arousal, valence, dominance)
