"""Drawing training clips so that rare arousal levels and small corpora are seen enough."""

from collections.abc import Sequence

import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.training.engine.recipe import DataSettings


def draw_probabilities(
    clips: Sequence[Clip], levels: Sequence[float], data: DataSettings
) -> np.ndarray:
    """(clips,) probabilities."""
    weights = np.array([data.corpus_weights.get(clip.corpus, 1.0) for clip in clips])
    bins = np.round(levels).astype(int)
    weights = weights / np.bincount(bins, weights)[bins] ** data.balance
    return weights / weights.sum()


def oversampled(
    probabilities: np.ndarray, categories: Sequence[str | None], share: float
) -> np.ndarray:
    """(clips,) probabilities. With a `share` of 1, each category is drawn as often."""
    numbers = np.unique([category or "" for category in categories], return_inverse=True)[1]
    weights = probabilities / np.bincount(numbers, probabilities)[numbers] ** share
    return weights / weights.sum() if share else probabilities


def random_span(length: int, longest: int, random: np.random.Generator) -> slice:
    start = int(random.integers(max(length - longest, 0) + 1))
    return slice(start, min(start + longest, length))


def random_segment(length: int, frames: int, random: np.random.Generator) -> np.ndarray:
    """The numbers of `frames` frames in a row. A shorter clip is repeated."""
    return (random_span(length, frames, random).start + np.arange(frames)) % length


def pad_with_mask(sequences: Sequence[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each (length, ...) -> (batch, longest, ...) and a (batch, longest) mask of what is real."""
    padded = torch.nn.utils.rnn.pad_sequence(list(sequences), batch_first=True)
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    return padded, torch.arange(padded.shape[1]) < lengths[:, None]
