"""Segments of speech with what a generator rebuilds them from."""

import numpy as np

from emoconv.converters.source_filter import SourceFilterSettings, source_inputs
from emoconv.corpora.manifest import Clip
from emoconv.dsp.f0 import pitch_of
from emoconv.training.data.features import CachedFeatures
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.prosody.dataset import SegmentDataset


class HifiganDataset(SegmentDataset):
    def __init__(self, recipe: HifiganRecipe, features: CachedFeatures, run: Run) -> None:
        super().__init__(recipe, features, run, recipe.model.uses_pitch)
        self.has_frames = recipe.model.hears_frames
        self.generator = recipe.model.generator

    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        example = {"speech": self.features.speech(clip, kept)}
        if self.has_frames:
            example["frames"] = self.features.frames(clip)[kept]
        if isinstance(self.generator, SourceFilterSettings):
            example |= source_inputs(
                *pitch_of(self.features.f0(clip), kept), random, self.generator
            )
        return example
