"""A group's arousal and valence in each window, by the two models of Raj Prabhu et al. (2024)."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import nn
from torch.nn import functional as F

from emoconv.conversation.signals import Signals
from emoconv.conversation.synchrony import MEASURES
from emoconv.conversation.windows import AGGREGATES, COURSE_TERMS, describe_windows
from emoconv.emotion.scale import HIGHEST, LOWEST, MIDDLE
from emoconv.errors import EmoconvError
from emoconv.store import open_model
from emoconv.util.settings import Settings

KIND = "group-affect"
RATINGS = ("arousal", "valence")

_GRAPH_LAYERS = 3


class GroupSettings(Settings):
    # The first three are the MLP's handcrafted features; `graph` is the attention network.
    inputs: Literal["basic", "synchrony", "combined", "graph"] = "combined"
    lstm: bool = False
    signals: tuple[str, ...] | None = None  # None: all that every conversation has
    hidden: PositiveInt = 64
    dropout: float = Field(default=0.2, ge=0, lt=1)


class GroupConfig(GroupSettings):
    signals: tuple[str, ...]
    dimensions: tuple[str, ...] = RATINGS  # those that had labels

    @property
    def width(self) -> int:
        basic = len(AGGREGATES)
        synchrony = len(MEASURES) * len(AGGREGATES)
        widths = {"basic": basic, "synchrony": synchrony, "combined": basic + synchrony}
        return len(self.signals) * widths.get(self.inputs, COURSE_TERMS)


def group_inputs(
    config: GroupConfig, signals: Signals, spans: Sequence[tuple[float, float]]
) -> torch.Tensor:
    """(windows, nodes, width), NaN where unknown. Handcrafted features are one node."""
    if lacking := [name for name in config.signals if name not in signals]:
        raise EmoconvError(f"the group model needs the signal {lacking[0]}, which --video gives")
    windows = describe_windows(np.stack([signals[name] for name in config.signals], 1), spans)
    if config.inputs == "graph":
        return torch.from_numpy(windows.courses).flatten(2).float()
    parts = {"basic": windows.basic, "synchrony": windows.synchrony}
    chosen = [each for name, each in parts.items() if config.inputs in (name, "combined")]
    return torch.cat([torch.from_numpy(each).flatten(1) for each in chosen], 1)[:, None].float()


class GraphAttention(nn.Module):
    """Veličković et al. (2018), with a path round it: in a graph where all are neighbours, every
    node would else come out nearly the same.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.project, self.own = nn.Linear(width, hidden, bias=False), nn.Linear(width, hidden)
        self.score = nn.Linear(hidden, 2, bias=False)

    def forward(
        self, nodes: torch.Tensor, present: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(..., nodes, width) and (..., nodes) -> the new nodes, and who attends to whom."""
        projected = self.project(nodes)
        listener, speaker = self.score(projected).unbind(-1)
        scores = F.leaky_relu(listener[..., None] + speaker[..., None, :], 0.2).float()
        attention = scores.masked_fill(~present[..., None, :], -1e4).softmax(-1)
        return F.elu(attention @ projected + self.own(nodes)), attention


class GroupOutputs(NamedTuple):
    ratings: torch.Tensor  # (batch, windows, 2)
    attention: torch.Tensor | None  # (batch, windows, nodes, nodes): the layers' mean


class GroupNetwork(nn.Module):
    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, config: GroupConfig) -> None:
        super().__init__()
        self.config, hidden = config, config.hidden
        self.register_buffer("mean", torch.zeros(config.width))
        self.register_buffer("deviation", torch.ones(config.width))
        graph_layers = _GRAPH_LAYERS if config.inputs == "graph" else 0
        widths = [config.width] + [hidden] * graph_layers
        self.graph = nn.ModuleList(GraphAttention(width, hidden) for width in widths[:-1])
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = nn.LSTM(widths[-1], hidden, batch_first=True) if config.lstm else None
        self.mlp = nn.Sequential()
        for width in (widths[-1] + (hidden if config.lstm else 0), hidden):
            self.mlp.extend([nn.Linear(width, hidden), nn.ReLU(), nn.BatchNorm1d(hidden)])
        self.mlp.append(nn.Linear(hidden, len(RATINGS)))

    def forward(self, inputs: torch.Tensor) -> GroupOutputs:
        """A batch of `group_inputs`, each of windows in a row."""
        present, attentions = inputs.isfinite().any(-1), []
        nodes = self.dropout(((inputs - self.mean) / self.deviation).nan_to_num().clamp(-5, 5))
        for layer in self.graph:
            nodes, attention = layer(nodes, present)
            attentions.append(attention * (present[..., None] & present[..., None, :]))
        pooled = (nodes * present[..., None]).sum(-2) / present.sum(-1, keepdim=True).clamp(min=1)
        if self.lstm:
            pooled = torch.cat([pooled, self.lstm(pooled)[0]], -1)
        ratings = MIDDLE + self.mlp(pooled.flatten(0, 1)).float().unflatten(0, pooled.shape[:2])
        return GroupOutputs(ratings, torch.stack(attentions).mean(0) if attentions else None)


def load_group_model(name: str) -> GroupNetwork:
    return open_model(name, KIND).network(GroupNetwork, GroupConfig)


@torch.no_grad()
def add_group_affect(summary: dict[str, Any], network: GroupNetwork, signals: Signals) -> None:
    """To each of its windows, and a graph model's mean `attention` between the speakers."""
    windows = summary["windows"]
    inputs = group_inputs(
        network.config, signals, [(each["start"], each["end"]) for each in windows]
    )
    ratings, attention = network(inputs[None])
    for window, levels in zip(windows, ratings[0].clamp(LOWEST, HIGHEST).tolist(), strict=True):
        rated = dict(zip(RATINGS, levels, strict=True))
        window["affect"] = {name: rated[name] for name in network.config.dimensions}
    if attention is not None:
        total = attention[0].sum(0)
        summary["attention"] = (total / total.sum(1, keepdim=True).clamp(min=1e-9)).tolist()
