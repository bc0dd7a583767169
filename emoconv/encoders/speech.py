"""Hidden states of Whisper, HuBERT, WavLM and wav2vec2, 50 frames a second."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from torch.nn import functional as F
from torch.nn.utils import parametrize

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_RATE
from emoconv.dsp.power import normalise_power
from emoconv.encoders.pretrained import (
    PLUGIN,
    CheckpointName,
    config_fields,
    fetch,
    load_config,
    load_frozen,
    pinned,
)
from emoconv.encoders.whisper import Whisper
from emoconv.errors import EmoconvError
from emoconv.util.devices import placed
from emoconv.util.settings import Settings

Backbone = Callable[[torch.Tensor], list[torch.Tensor]]

# By name, a plugin's: from the deepest layer that is wanted to a frozen module, which is a
# `Backbone`, and the width of its frames.
ENCODERS: dict[str, Callable[[int], tuple[torch.nn.Module, int]]] = {}


class EncoderSettings(Settings):
    name: CheckpointName
    layers: tuple[NonNegativeInt, ...] = Field(min_length=1)  # as transformers' `hidden_states`
    # Longer speech is encoded in equal pieces.
    window_seconds: float = Field(default=20.0, ge=1, le=30)


class SpeechEncoder:
    """Not an `nn.Module`, so that its weights stay out of the models that use it."""

    def __init__(self, settings: EncoderSettings, device: torch.device | str = "cpu") -> None:
        self.settings, self.device = settings, torch.device(device)
        self.checkpoint = pinned(settings.name)
        self.depth = max(settings.layers)
        self._backbone, self.width = _load_backbone(self.checkpoint, self.depth, self.device)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the weights for itself."""
        return type(self), (self.settings, self.device)

    def window_count(self, speech: torch.Tensor) -> int:
        frames = speech.shape[-1] // FRAME_SAMPLES
        return math.ceil(frames / int(self.settings.window_seconds / FRAME_SECONDS))

    def hidden_states(self, speech: torch.Tensor) -> Iterator[list[torch.Tensor]]:
        """(batch, time) at 16 kHz -> for each window, every layer's (batch, frames, width)."""
        speech = normalise_power(speech.to(self.device))
        frames = speech.shape[-1] // FRAME_SAMPLES
        count = self.window_count(speech)
        for index in range(count):
            start, end = index * frames // count, (index + 1) * frames // count
            yield self._backbone(speech[:, start * FRAME_SAMPLES : end * FRAME_SAMPLES])


class TunableEncoder(torch.nn.Module):
    """A copy of its own, whose transformer layers learn. What lies below them stays frozen."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.layers = settings.layers
        self.backbone, _ = _new_backbone(settings.name, max(settings.layers))
        self.backbone.transformer_layers.requires_grad_(True)

    def train(self, mode: bool = True) -> Self:
        """Dropout only: dropped layers would leave some weights without a gradient."""
        self.training = mode
        self.backbone.transformer_layers.train(mode)
        return self

    def forward(self, speech: torch.Tensor) -> torch.Tensor:
        """Levelled (batch, time) -> (batch, layers, time // 320, width)."""
        states = self.backbone(speech)
        return torch.stack([states[layer] for layer in self.layers], dim=1)


@cache
def _load_backbone(name: str, depth: int, device: torch.device) -> tuple[Backbone, int]:
    backbone: torch.nn.Module
    if not name.startswith(PLUGIN):
        backbone, width = _new_backbone(name, depth)
    elif build := ENCODERS.get(name.removeprefix(PLUGIN)):
        backbone, width = build(depth)
    else:
        raise EmoconvError(f"{name}: is no known encoder; pass its file with --plugin")
    return placed(backbone, device), width


def _new_backbone(name: str, depth: int) -> tuple["Whisper | _Wav2Vec2", int]:
    fields = config_fields(name)
    if (kind := fields["model_type"]) not in ("whisper", "hubert", "wavlm", "wav2vec2"):
        raise EmoconvError(f"{name} is a {kind} model, not Whisper, HuBERT, WavLM or wav2vec2")
    if depth > (last := fields["encoder_layers" if kind == "whisper" else "num_hidden_layers"]):
        raise EmoconvError(f"{name} has no layer {depth}; its last is {last}")
    if kind == "whisper":
        return Whisper(name, fields, depth), fields["d_model"]
    return _Wav2Vec2(name, load_config(name), depth), fields["hidden_size"]


class _Wav2Vec2(torch.nn.Module):
    """HuBERT and WavLM share wav2vec2's interface."""

    def __init__(self, name: str, config: Any, depth: int) -> None:
        from transformers import AutoModel

        super().__init__()
        if math.prod(config.conv_stride) != FRAME_SAMPLES:
            raise EmoconvError(f"{name} does not give one frame for {FRAME_SAMPLES} samples")
        self.model = load_frozen(AutoModel, name, num_hidden_layers=max(depth, 1))
        if config.do_stable_layer_norm and depth < config.num_hidden_layers:
            self.model.encoder.layer_norm = torch.nn.Identity()  # belongs to the last layer alone
        positions = self.model.encoder.pos_conv_embed.conv
        if parametrize.is_parametrized(positions):  # else its weights are rebuilt on every call
            parametrize.remove_parametrizations(positions, "weight")
        self.standardises = wants_standardised_input(name)

    @property
    def transformer_layers(self) -> Any:
        return self.model.encoder.layers

    def forward(self, speech: torch.Tensor) -> list[torch.Tensor]:
        if self.standardises:
            speech = standardise(speech)
        # A frame sees 400 samples, so the last one needs 80 more than its own 320.
        return list(self.model(F.pad(speech, (0, 80)), output_hidden_states=True).hidden_states)


def equal_windows(
    speech: np.ndarray, longest_seconds: float, device: torch.device | str = "cpu"
) -> tuple[torch.Tensor, ...]:
    """(time,) at 16 kHz in as few pieces as will do: attention's memory grows with their square."""
    count = math.ceil(len(speech) / (longest_seconds * SPEECH_RATE))
    return torch.from_numpy(speech).to(device).tensor_split(count)


def wants_standardised_input(name: str) -> bool:
    from transformers import Wav2Vec2FeatureExtractor

    return bool(fetch(Wav2Vec2FeatureExtractor.from_pretrained, name).do_normalize)


def standardise(speech: torch.Tensor) -> torch.Tensor:
    """Zero mean and unit variance along the last axis, as `Wav2Vec2FeatureExtractor`."""
    return F.layer_norm(speech, speech.shape[-1:], eps=1e-7)
