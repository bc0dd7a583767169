"""The recognizer's trained part: its heads, and any encoder that is fine-tuned."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional as F

from emoconv.emotion.scale import DIMENSIONS, MIDDLE
from emoconv.encoders.speech import TunableEncoder
from emoconv.encoders.text import TextEncoder
from emoconv.recognition.bayesian import BayesianDecision
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.features import halve_frame_rate
from emoconv.recognition.heads import HEADS, Head

_LEAST_DEVIATION = 0.05


class Outputs(NamedTuple):
    """Each (batch, heads, steps, ...), with one step unless the model is continuous."""

    ratings: torch.Tensor  # arousal, valence and dominance on 1..7
    logits: torch.Tensor  # of the categories
    deviations: torch.Tensor  # of the three ratings; empty without uncertainty
    classes: list[torch.Tensor]  # the logits of each dimension that is cut into classes


class RecognizerNetwork(nn.Module):
    """Each head is trained to stand alone; their mean is steadier than any one of them.

    It takes features (batch, layers, frames, width), a (batch, frames) mask of what is real, and
    the text's tokens (batch, length) if it reads.
    """

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, config: RecognizerConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(config.layers, 1, config.encoder_width))
        self.register_buffer("deviation", torch.ones(config.layers, 1, config.encoder_width))
        text = TextEncoder(config.text.name) if config.text else None
        self.heads = nn.ModuleList(
            HEADS[config.head](config, text.width if text else 0)
            for _ in range(1 if config.weigh_layers else config.layers)
        )
        self.layer_logits = (
            nn.Parameter(torch.zeros(config.layers)) if config.weigh_layers else None
        )
        self.audio = TunableEncoder(config.encoder) if config.encoder and config.fine_tune else None
        self._text = (text,)  # in a tuple, so that frozen weights are not stored
        if text and config.text and config.text.fine_tune:
            self.tuned_text = text.requires_grad_(True)

    @property
    def text(self) -> TextEncoder | None:
        return self._text[0]

    @property
    def each_head(self) -> list[Head]:
        return [head for head in self.heads if isinstance(head, Head)]

    @property
    def bayesian_decisions(self) -> list[BayesianDecision]:
        decisions = [head.decision for head in self.each_head]
        return [each for each in decisions if isinstance(each, BayesianDecision)]

    def forward(
        self,
        features: torch.Tensor,
        mask: torch.Tensor | None = None,
        tokens: torch.Tensor | None = None,
    ) -> Outputs:
        embeddings = self.embed(features, mask, tokens).unbind(1)
        decided = [
            head.decision(each) for head, each in zip(self.each_head, embeddings, strict=True)
        ]
        ratings, logits, deviations, *classes = (
            torch.stack(decided, dim=1).float().split(self.config.output_sizes, dim=-1)
        )
        if decisions := self.bayesian_decisions:
            spreads = [*map(BayesianDecision.deviation, decisions, embeddings)]
            deviations = torch.stack(spreads, dim=1)[..., : len(DIMENSIONS)]
        else:
            deviations = F.softplus(deviations)
        return Outputs(MIDDLE + ratings, logits, _LEAST_DEVIATION + deviations, classes)

    def embed(
        self,
        features: torch.Tensor,
        mask: torch.Tensor | None = None,
        tokens: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """(batch, heads, steps, hidden): what each head's decision sees."""
        mask = whole_mask(features) if mask is None else mask
        words = self.text.to(features.device)(tokens) if self.text else None
        heads = zip(self.each_head, self.head_inputs(features, mask), strict=True)
        return torch.stack([head.embed(frames, mask, words) for head, frames in heads], dim=1)

    def head_inputs(self, features: torch.Tensor, mask: torch.Tensor) -> Iterator[torch.Tensor]:
        """(batch, frames, width) for each head."""
        states = self.encode(features, mask)
        layers = [
            (states[:, index] - self.mean[index]) / self.deviation[index]
            for index in range(self.config.layers)
        ]
        if self.layer_logits is not None:
            layers = [torch.stack(layers, dim=-1) @ self.layer_logits.softmax(0)]
        for frames in layers:
            if self.training and self.config.features == "encoder":
                # Whole channels, as single values are redundant over time.
                frames = frames * F.dropout(torch.ones_like(frames[:, :1]), self.config.dropout)
            yield frames

    def encode(self, features: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """A fine-tuned encoder hears each clip alone: not all of them can mask padding."""
        if not self.audio:
            return features
        states = [
            halve_frame_rate(self.audio(waveform[:, real].flatten(1).float()))[0]
            for waveform, real in zip(features, mask, strict=True)
        ]
        return torch.stack(
            [F.pad(each, (0, 0, 0, mask.shape[1] - each.shape[1])) for each in states]
        )


def whole_mask(features: torch.Tensor) -> torch.Tensor:
    return torch.ones_like(features[:, 0, :, 0], dtype=torch.bool)
