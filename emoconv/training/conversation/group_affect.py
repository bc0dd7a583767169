"""A group-affect recipe from start to end."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from torch.nn import functional as F

from emoconv.conversation.group_affect import (
    RATINGS,
    GroupConfig,
    GroupNetwork,
    GroupSettings,
    group_inputs,
    load_group_model,
)
from emoconv.conversation.summary import read_signals
from emoconv.corpora.manifest import Clip
from emoconv.errors import EmoconvError
from emoconv.training.engine.loop import fit
from emoconv.training.engine.losses import concordance, from_all_processes
from emoconv.training.engine.recipe import Recipe
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.start import copy_weights
from emoconv.training.engine.task import Batch, Dataset, Scores, Task, Terms
from emoconv.util.progress import progress


class GroupRecipe(Recipe):
    model: GroupSettings = GroupSettings()
    context: PositiveInt = 8  # the windows in a row that an LSTM learns from


class Rated(NamedTuple):
    """A conversation's windows, in order of time."""

    clips: list[Clip]
    inputs: torch.Tensor  # (windows, nodes, width)
    labels: torch.Tensor  # (windows, 2), NaN where there is none


def rated_conversations(config: GroupConfig, clips: Sequence[Clip]) -> list[Rated]:
    by_file: dict[Path, list[Clip]] = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.start or 0):
        by_file[clip.audio].append(clip)
    return [
        Rated(
            windows,
            group_inputs(
                config, read_signals(path), [(clip.start or 0, clip.end) for clip in windows]
            ),
            torch.tensor(
                [[getattr(clip, name) or torch.nan for name in RATINGS] for clip in windows]
            ),
        )
        for path, windows in progress(by_file.items(), "windows", leave=False)
    ]


@torch.no_grad()
def concordances(network: GroupNetwork, conversations: Sequence[Rated]) -> Scores:
    """Each conversation is heard whole."""
    if not conversations:
        return {}
    device = network.mean.device
    heard = torch.cat([network(each.inputs[None].to(device)).ratings[0] for each in conversations])
    found = _concordances(heard.cpu(), torch.cat([each.labels for each in conversations]))
    return {
        f"{name}_ccc": float(found[name]) for name in network.config.dimensions if name in found
    }


def _concordances(heard: torch.Tensor, labels: torch.Tensor) -> Terms:
    """Both are (rows, 2)."""
    return {
        name: concordance(ours[theirs.isfinite()], theirs[theirs.isfinite()])
        for name, ours, theirs in zip(RATINGS, heard.T, labels.T, strict=True)
        if theirs.isfinite().any()
    }


class GroupDataset(Dataset):
    def __init__(self, config: GroupConfig, context: int, run: Run) -> None:
        self.train = run.train
        self.dev = run.dev
        self.context = context if config.lstm else 1
        self.probabilities = np.full(len(run.train), 1 / len(run.train))
        self.learned, self.held_out = (
            rated_conversations(config, each) for each in (run.train, run.dev)
        )
        self._places = {
            clip.key: (each, place)
            for each in self.learned
            for place, clip in enumerate(each.clips)
        }
        self._nodes = max(each.inputs.shape[1] for each in self.learned)

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        inputs, labels = [], []
        for conversation, place in (self._places[clip.key] for clip in clips):
            first = max(min(place, len(conversation.clips) - self.context), 0)
            windows = slice(first, first + self.context)
            # A short conversation is padded at its end, which an LSTM's earlier steps do not see.
            lacking = self.context - len(conversation.labels[windows])
            absent = self._nodes - conversation.inputs.shape[1]
            padding = 0, 0, 0, absent, 0, lacking
            inputs.append(F.pad(conversation.inputs[windows], padding, value=torch.nan))
            labels.append(F.pad(conversation.labels[windows], (0, 0, 0, lacking), value=torch.nan))
        return {"inputs": torch.stack(inputs), "labels": torch.stack(labels)}


class GroupTask(Task):
    dataset: GroupDataset

    def __init__(self, network: GroupNetwork, dataset: GroupDataset) -> None:
        super().__init__()
        self.network, self.dataset = network, dataset

    def forward(self, batch: Batch) -> Terms:
        heard, labels = (
            from_all_processes(each.flatten(0, 1))
            for each in (self.network(batch["inputs"]).ratings, batch["labels"])
        )
        return {name: 1 - each for name, each in _concordances(heard, labels).items()}

    def validate(self, batch_size: int) -> Scores:
        scores = concordances(self.network, self.dataset.held_out)
        return {"loss": 1 - float(np.mean([*scores.values()]))} | scores if scores else {}


def train_group_affect(recipe: GroupRecipe, run: Run) -> Trained:
    task = set_up(recipe, run)
    outcome = fit(task, recipe.train, run.stage("group"), run.accelerator)
    return Trained(task.network.config, task.network, run.train, {"group": outcome})


def set_up(recipe: GroupRecipe, run: Run) -> GroupTask:
    clips = run.train + run.dev
    if not all(clip.end and (clip.arousal or clip.valence) for clip in clips):
        raise EmoconvError("data.manifest: needs rated windows, as `emoconv prepare groups` writes")
    names = [[*read_signals(path)] for path in dict.fromkeys(clip.audio for clip in clips)]
    shared = tuple(name for name in names[0] if all(name in each for each in names))
    config = GroupConfig(
        **recipe.model.model_dump(exclude={"signals"}),
        signals=recipe.model.signals or shared,
        dimensions=tuple(
            name for name in RATINGS if any(getattr(clip, name) for clip in run.train)
        ),
    )
    network = GroupNetwork(config)
    dataset = GroupDataset(config, recipe.context, run)
    rows = torch.cat([each.inputs.flatten(0, 1) for each in dataset.learned])
    network.mean.copy_(rows.nanmean(0).nan_to_num())
    network.deviation.copy_((rows - network.mean).square().nanmean(0).sqrt().nan_to_num() + 1e-3)
    if recipe.init:
        copy_weights(network, load_group_model(recipe.init))
    return GroupTask(network, dataset)
