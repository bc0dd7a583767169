"""Whether a person talks to a human or a machine, by the five models of Hmamouche et al. (2022)."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from torch import nn

from emoconv.conversation.linguistic import FEATURES
from emoconv.store import open_model
from emoconv.util.settings import Settings

KIND = "interlocutor"
WINDOW_STEPS, _STRIDE = 80, 8  # 40 s, every 4 s

_BATCH = 256


class InterlocutorSettings(Settings):
    kind: Literal["lstm", "attention", "cnn", "feed-forward", "forest"] = "lstm"
    dropout: float = Field(default=0.2, ge=0, lt=1)
    trees: int = Field(default=200, ge=1)  # of a forest


class InterlocutorConfig(InterlocutorSettings):
    language: str
    nodes: NonNegativeInt = 0  # of a forest, in all


class Recurrent(nn.Module):
    def __init__(self, attends: bool, dropout: float) -> None:
        super().__init__()
        self.first = nn.LSTM(len(FEATURES), 24, batch_first=True)
        self.second = nn.LSTM(24, 12, batch_first=True)
        self.query = nn.Linear(12, 12, bias=False) if attends else None
        self.last = nn.Sequential(nn.Dropout(dropout), nn.Linear(12, 1))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        states = self.second(self.first(windows)[0])[0]
        if not self.query:
            return self.last(states.mean(1))
        weights = (states @ self.query(states[:, -1])[..., None]).softmax(1)
        return self.last((weights * states).sum(1))


class Forest(nn.Module):
    """scikit-learn grows the trees. They are stored as tensors, as its own pickles run code when
    they are opened, and may not open in its next release.
    """

    roots: torch.Tensor
    children_of: torch.Tensor
    features: torch.Tensor
    thresholds: torch.Tensor
    shares: torch.Tensor

    def __init__(self, trees: int, nodes: int) -> None:
        super().__init__()
        for name, shape in {
            "roots": (trees,),
            "children_of": (nodes, 2),
            "features": (nodes,),
        }.items():
            self.register_buffer(name, torch.zeros(shape, dtype=torch.int32))
        for name in ("thresholds", "shares"):
            self.register_buffer(name, torch.zeros(nodes))

    def take(self, trees: list[Any]) -> None:
        """A leaf becomes its own child."""
        first = 0
        for number, tree in enumerate(trees):
            nodes = slice(first, first + tree.node_count)
            places = np.arange(tree.node_count)[:, None]
            children = np.column_stack([tree.children_left, tree.children_right])
            self.roots[number] = first
            self.children_of[nodes] = torch.from_numpy(
                first + np.where(children < 0, places, children)
            )
            self.features[nodes] = torch.tensor(tree.feature.clip(0))
            self.thresholds[nodes] = torch.tensor(tree.threshold)
            self.shares[nodes] = torch.tensor(tree.value[:, 0, 1] / tree.value[:, 0].sum(1))
            first = nodes.stop

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        values = forest_inputs(windows)
        places = self.roots.expand(len(windows), -1)
        while True:
            right = values.gather(1, self.features[places].long()) > self.thresholds[places]
            if (further := self.children_of[places, right.int()]).equal(places):
                return self.shares[places].mean(1, keepdim=True).logit(1e-3)
            places = further


def forest_inputs(windows: torch.Tensor) -> torch.Tensor:
    """Each feature's mean and deviation over a window."""
    return torch.cat([windows.mean(1), windows.std(1)], 1)


def _body(config: InterlocutorConfig) -> nn.Module:
    if config.kind == "forest":
        return Forest(config.trees, config.nodes)
    if config.kind in ("lstm", "attention"):
        return Recurrent(config.kind == "attention", config.dropout)
    layers, width = list[nn.Module](), WINDOW_STEPS * len(FEATURES)
    if config.kind == "cnn":
        layers = [nn.Unflatten(1, (1, WINDOW_STEPS))]
        width = 32 * width // 16
        for channels in (1, 32):
            layers += [nn.Conv2d(channels, 32, 3, padding="same"), nn.MaxPool2d(2), nn.ReLU()]
    dense = (
        nn.Flatten(),
        nn.Dropout(config.dropout),
        nn.Linear(width, 24),
        nn.ReLU(),
        nn.Linear(24, 1),
    )
    return nn.Sequential(*layers, *dense)


class InterlocutorNetwork(nn.Module):
    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, config: InterlocutorConfig) -> None:
        super().__init__()
        self.config, self.body = config, _body(config)
        self.register_buffer("mean", torch.zeros(len(FEATURES)))
        self.register_buffer("deviation", torch.ones(len(FEATURES)))

    def standard(self, windows: torch.Tensor) -> torch.Tensor:
        return (windows.to(self.mean.device) - self.mean) / self.deviation

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """(batch, 80, features) -> (batch,) logits that the partner is human."""
        return self.body(self.standard(windows))[:, 0].float()

    @torch.no_grad()
    def human(self, talks: Sequence[torch.Tensor]) -> np.ndarray:
        """Each (steps, features) -> (talks,) probabilities: the mean over a talk's windows."""
        each = [windows_of(talk) for talk in talks]
        logits = torch.cat([self(batch) for batch in torch.cat(each).split(_BATCH)])
        return np.array(
            [of_talk.mean().item() for of_talk in logits.sigmoid().split([*map(len, each)])]
        )


def windows_of(talk: torch.Tensor, stride: int = _STRIDE) -> torch.Tensor:
    """(steps, features) -> (windows, 80, features). A shorter talk is repeated."""
    talk = talk[torch.arange(max(len(talk), WINDOW_STEPS)) % len(talk)]
    return talk.unfold(0, WINDOW_STEPS, stride).mT


def load_interlocutor_model(name: str) -> InterlocutorNetwork:
    return open_model(name, KIND).network(InterlocutorNetwork, InterlocutorConfig)
