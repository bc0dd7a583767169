"""A recognizer's batches: pieces of cached features with their labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.corpora.manifest import Clip
from emoconv.emotion.scale import DIMENSIONS
from emoconv.encoders.text import PADDING
from emoconv.recognition.features import STEP_SECONDS
from emoconv.recognition.network import RecognizerNetwork
from emoconv.training.data.sampling import (
    draw_probabilities,
    oversampled,
    pad_with_mask,
    random_span,
)
from emoconv.training.engine.task import Batch, Dataset
from emoconv.training.recognition.extraction import CachedInputs
from emoconv.training.recognition.recipe import RecognizerRecipe


class _Piece(NamedTuple):
    clip: Clip
    states: torch.Tensor  # (layers, frames, width) of the whole clip
    span: slice


class RecognizerDataset(Dataset):
    def __init__(
        self,
        network: RecognizerNetwork,
        recipe: RecognizerRecipe,
        inputs: CachedInputs,
        train: Sequence[Clip],
        dev: Sequence[Clip],
        ordinary: Sequence[Clip],
        taught: Mapping[str, Mapping[str, float]],
    ) -> None:
        self.config, self.inputs, self.train, self.dev = network.config, inputs, train, dev
        self.segment = round(recipe.segment_seconds / STEP_SECONDS)
        by_level = draw_probabilities(train, [clip.arousal or 0 for clip in train], recipe.data)
        # A clip of a category that is not learned still teaches the ratings, among the neutral
        # ones.
        left_out = {clip.emotion for clip in train} - {None, *self.config.categories}
        groups = [
            "neutral" if self.config.categories and clip.emotion in left_out else clip.emotion
            for clip in train
        ]
        weights = oversampled(by_level, groups, recipe.oversampling)
        weights = weights * [recipe.emotion_weights.get(group or "", 1.0) for group in groups]
        self.probabilities = weights / weights.sum()
        if ordinary:
            share = recipe.ordinary_share
            self.train = [
                *train,
                *(clip.model_copy(update={"emotion": "neutral"}) for clip in ordinary),
            ]
            self.probabilities = np.append(
                (1 - share) * self.probabilities, np.full(len(ordinary), share / len(ordinary))
            )
        self._ordinary = {clip.key for clip in ordinary}
        self._taught = {
            key: [shares.get(name, 0.0) for name in self.config.categories]
            for key, shares in taught.items()
        }
        self.tokens: dict[str, list[int]] = {}
        if text := network.text:
            self.tokens = {key: text.tokens(words).tolist() for key, words in inputs.texts.items()}

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        states = []
        for clip in clips:
            copies = self.inputs.ordinary if clip.key in self._ordinary else self.inputs.copies
            states.append(copies[int(random.integers(len(copies)))][clip]["states"])
        spans = [random_span(each.shape[1], self.segment, random) for each in states]
        return self._collate([*map(_Piece, clips, states, spans)])

    def dev_batches(self, size: int) -> Iterator[Batch]:
        """Every development clip, whole."""
        for first in range(0, len(self.dev), size):
            pieces = self._dev_pieces(self.dev[first : first + size])
            for start in range(0, len(pieces), size):
                yield self._collate(pieces[start : start + size])

    def _dev_pieces(self, clips: Sequence[Clip]) -> list[_Piece]:
        pieces = []
        for clip in clips:
            states = self.inputs.clean[clip]["states"]
            frames = states.shape[1]
            size = self.segment if self.config.continuous else frames
            spans = [slice(start, min(start + size, frames)) for start in range(0, frames, size)]
            pieces += [_Piece(clip, states, span) for span in spans]
        return pieces

    def _collate(self, pieces: Sequence[_Piece]) -> Batch:
        states, mask = pad_with_mask([each.states[:, each.span].transpose(0, 1) for each in pieces])
        labels = [self._labels(each.clip, each.span) for each in pieces]
        if self.config.continuous:  # as many rows on every process
            missing = self.segment - mask.shape[1]
            states, mask = F.pad(states, (0, 0, 0, 0, 0, missing)), F.pad(mask, (0, missing))
            labels = [
                F.pad(each, (0, 0, 0, 0, 0, self.segment - len(each)), value=torch.nan)
                for each in labels
            ]
        known = {name: index for index, name in enumerate(self.config.categories)}
        batch = {
            "states": states.transpose(1, 2),
            "mask": mask,
            "labels": torch.cat(labels),
            "category": torch.tensor([known.get(each.clip.emotion or "", -1) for each in pieces]),
        }
        if self._taught:
            batch["taught"] = torch.tensor(
                [self._taught.get(each.clip.key, [0.0] * len(known)) for each in pieces]
            )
        if self.tokens:
            tokens = [torch.tensor(self.tokens[each.clip.key]) for each in pieces]
            batch["tokens"] = torch.nn.utils.rnn.pad_sequence(tokens, True, PADDING)
        return batch

    def _labels(self, clip: Clip, span: slice) -> torch.Tensor:
        """(steps, 3, 3): each dimension's mean, deviation and raters, and NaN where it has none.

        The steps are the frames of `span` for a continuous model, and else one.
        """
        raters = clip.raters or np.nan
        if not self.config.continuous:
            rows = [
                (getattr(clip, name), getattr(clip, f"{name}_deviation"), raters)
                for name in DIMENSIONS
            ]
            return torch.from_numpy(np.array([rows], dtype=np.float32))
        labels = np.full((span.stop - span.start, len(DIMENSIONS), 3), np.nan, np.float32)
        labels[..., 2] = raters
        for index, name in enumerate(DIMENSIONS):
            if trace := (clip.traces or {}).get(name):
                moments = np.array([trace.mean[span], trace.deviation[span]], dtype=np.float32).T
                labels[: len(moments), index, :2] = moments
        return torch.from_numpy(labels)
