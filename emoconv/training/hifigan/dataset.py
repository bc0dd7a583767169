"""Segments of speech with what a generator rebuilds them from."""

import numpy as np

from emoconv.corpora.manifest import Clip
from emoconv.dsp.f0 import pitch_of
from emoconv.training.data.features import CachedFeatures
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.prosody.dataset import SegmentDataset

_EXCITATION = "excitation."  # before those names in a batch


class HifiganDataset(SegmentDataset):
    def __init__(self, recipe: HifiganRecipe, features: CachedFeatures, run: Run) -> None:
        super().__init__(recipe, features, run, recipe.model.generator.uses_pitch)
        self.has_frames = recipe.model.takes_frames
        self.generator = recipe.model.generator

    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        example = {"speech": self.features.speech(clip, kept)}
        if self.has_frames:
            example["frames"] = self.features.frames(clip)[kept].float()
        if self.generator.uses_pitch:
            excitation = self.generator.excitation(pitch_of(self.features.f0(clip), kept), random)
            example |= {_EXCITATION + name: values for name, values in excitation.items()}
        return example


def excitation_of(batch: Batch) -> Batch:
    """The generator's further inputs."""
    return {
        name.removeprefix(_EXCITATION): values
        for name, values in batch.items()
        if name.startswith(_EXCITATION)
    }
