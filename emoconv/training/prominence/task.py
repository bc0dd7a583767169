"""The loss and the score of the model of prominence, and its recipe from start to end."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional as F

from emoconv.training.engine.loop import fit
from emoconv.training.engine.losses import masked_mean
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.start import copy_weights
from emoconv.training.engine.task import Batch, Scores, Task, Terms
from emoconv.training.prominence.dataset import Example, ProminenceDataset
from emoconv.training.prominence.labels import UNLABELLED
from emoconv.training.prominence.recipe import ProminenceRecipe
from emoconv.words.prominence import (
    ProminenceNetwork,
    load_prominence,
)


class ProminenceTask(Task):
    dataset: ProminenceDataset

    def __init__(self, network: ProminenceNetwork, dataset: ProminenceDataset) -> None:
        super().__init__()
        self.network, self.dataset = network, dataset

    def forward(self, batch: Batch) -> Terms:
        """The three labels are ordered, and so share one score."""
        logits = self.network(batch["features"], batch["words"])
        labels = batch["labels"]

        def surprise(logits: torch.Tensor, is_so: torch.Tensor) -> torch.Tensor:
            errors = F.binary_cross_entropy_with_logits(logits, is_so.float(), reduction="none")
            return masked_mean(errors, labels != UNLABELLED)

        return {
            "prominent": surprise(logits, labels >= 1),
            "highly": surprise(logits - self.network.step, labels == 2),
        }

    def validate(self, batch_size: int) -> Scores:
        dev = [self.dataset.examples[clip.key] for clip in self.dataset.dev]
        return scores_of(self.network, dev)


def scores_of(network: ProminenceNetwork, examples: Sequence[Example]) -> Scores:
    if not examples:
        return {}
    guessed = np.concatenate([network.score(syllables) > 0.5 for syllables, _ in examples])
    labels = np.concatenate([labels for _, labels in examples])
    known = labels != UNLABELLED
    return {"macro_f1": float(f1_score(labels[known] >= 1, guessed[known], average="macro"))}


def set_up(recipe: ProminenceRecipe, run: Run) -> ProminenceTask:
    network = ProminenceNetwork(recipe.model)
    if recipe.init:
        copy_weights(network, load_prominence(recipe.init))
    return ProminenceTask(network, ProminenceDataset(recipe, run))


def train_prominence(recipe: ProminenceRecipe, run: Run) -> Trained:
    task = set_up(recipe, run)
    outcome = fit(task, recipe.train, run.stage("prominence"), run.accelerator)
    return Trained(recipe.model, task.network, task.dataset.train, {"prominence": outcome})
