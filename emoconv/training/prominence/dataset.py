"""The syllables of labelled utterances, in batches."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from emoconv.corpora.manifest import Clip
from emoconv.corpora.sound import read_clip
from emoconv.dsp.f0 import track_f0
from emoconv.errors import EmoconvError
from emoconv.training.engine.digests import clip_digests
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Dataset
from emoconv.training.prominence.labels import UNLABELLED, aligned_words, read_labels
from emoconv.training.prominence.questions import Utterance, as_question
from emoconv.training.prominence.recipe import ProminenceRecipe
from emoconv.util.progress import progress
from emoconv.words.prominence import (
    Syllables,
    describe_syllables,
)

_LONGEST_SECONDS = 30
_FEWEST_WORDS = 4  # of a training piece

Example = tuple[Syllables, np.ndarray]  # with each word's label


def utterances_of(clips: Sequence[Clip], table: Path, run: Run) -> Iterator[tuple[Clip, Utterance]]:
    """Those clips that the table names."""
    labels = read_labels(table, clips)
    labelled = [clip for clip in clips if clip.key in labels]
    run.digests |= clip_digests(labelled, run.recipe.data.cache)
    for clip in progress(labelled, "aligning"):
        if (recording := read_clip(clip)).seconds > _LONGEST_SECONDS:
            raise EmoconvError(f"{clip.key}: a labelled clip lasts at most {_LONGEST_SECONDS} s")
        speech = recording.speech
        words = aligned_words(clip, speech, run)
        yield clip, Utterance(speech, track_f0(speech), words, labels[clip.key])


def example_of(utterance: Utterance) -> Example:
    return describe_syllables(utterance.speech, utterance.f0, utterance.words), utterance.labels


class ProminenceDataset(Dataset):
    def __init__(self, recipe: ProminenceRecipe, run: Run) -> None:
        self.examples: dict[str, Example] = {}
        self._questions: dict[str, list[Example]] = {}
        self._question_share = recipe.question_share
        random = np.random.default_rng(0)
        for clip, utterance in utterances_of(run.train + run.dev, recipe.words, run):
            self.examples[clip.key] = example_of(utterance)
            questions = [as_question(utterance, random) for _ in range(recipe.questions)]
            self._questions[clip.key] = [example_of(each) for each in questions if each]
        self.train = [clip for clip in run.train if clip.key in self.examples]
        self.dev = [clip for clip in run.dev if clip.key in self.examples]
        if not self.train:
            raise EmoconvError(f"{recipe.words}: names no training clip of data.manifest")
        self.probabilities = np.full(len(self.train), 1 / len(self.train))

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        syllables, labels = zip(*(self._draw(clip, random) for clip in clips), strict=True)
        return {
            "features": pad_sequence([torch.from_numpy(each.features) for each in syllables], True),
            "words": pad_sequence([torch.from_numpy(each.words) for each in syllables], True, -1),
            "labels": pad_sequence([torch.from_numpy(each) for each in labels], True, UNLABELLED),
        }

    def _draw(self, clip: Clip, random: np.random.Generator) -> Example:
        """One of its questions, or a random run of its words: short utterances are learned too."""
        if (questions := self._questions[clip.key]) and random.random() < self._question_share:
            return questions[random.integers(len(questions))]
        syllables, labels = self.examples[clip.key]
        count = random.integers(min(_FEWEST_WORDS, len(labels)), len(labels) + 1)
        first = random.integers(len(labels) - count + 1)
        kept = (first <= syllables.words) & (syllables.words < first + count)
        piece = Syllables(syllables.features[kept], syllables.words[kept] - first)
        return piece, labels[first : first + count]
