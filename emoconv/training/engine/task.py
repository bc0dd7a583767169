"""What one model brings to the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import nn

from emoconv.corpora.manifest import Clip

Batch = dict[str, torch.Tensor]
Terms = dict[str, torch.Tensor]  # weighted losses by name; their sum is minimised
Scores = dict[str, float]


class Dataset(ABC):
    """A task's examples. Workers get a pickled copy, so it holds no task and no large model."""

    train: Sequence[Clip]
    dev: Sequence[Clip]
    probabilities: np.ndarray  # (training clips,) of being drawn

    @abstractmethod
    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        """On the CPU."""

    def draw_batch(self, random: np.random.Generator, size: int) -> Batch:
        drawn = random.choice(len(self.train), size, p=self.probabilities)
        return self.batch([self.train[index] for index in drawn], random)


class Task(nn.Module, ABC):
    """Its parameters are the ones that are trained."""

    dataset: Dataset
    warming_up = False  # in a first stage, without the costly losses

    @abstractmethod
    def forward(self, batch: Batch) -> Terms: ...

    def validate(self, batch_size: int) -> Scores:
        """Scores on development clips. The lowest `loss` picks the result, or else the last."""
        scores = self.mean_terms(batch_size)
        return {"loss": sum(scores.values())} | scores if scores else {}

    def mean_terms(self, batch_size: int) -> Scores:
        """Over the development clips, each weighing alike."""
        clips = self.dataset.dev
        random = np.random.default_rng(0)
        totals = Scores()
        count = -(-len(clips) // batch_size)
        device = next(self.parameters()).device
        for index in range(count):
            share = clips[index * len(clips) // count : (index + 1) * len(clips) // count]
            for name, value in self(
                send_to_device(self.dataset.batch(share, random), device)
            ).items():
                totals[name] = totals.get(name, 0) + float(value) * len(share) / len(clips)
        return totals

    def audio_samples(self) -> dict[str, torch.Tensor]:
        """(time,) at 16 kHz by name, to listen to in TensorBoard."""
        return {}


class Adversary(NamedTuple):
    """Takes a step of its own after each of the task's, and is frozen during those."""

    network: nn.Module  # from a batch to its terms
    take_batches: Callable[[], list[Batch]]  # its own, of what the task generated in that step
