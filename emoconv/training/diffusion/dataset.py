"""Mel spectrograms of segments, each with its time and noise."""

import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.dsp.f0 import pitch_of
from emoconv.dsp.mel import Mel, log_mel
from emoconv.models.diffusion.network import ripple_of
from emoconv.training.data.features import CachedFeatures
from emoconv.training.diffusion.recipe import DiffusionRecipe
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch
from emoconv.training.prosody.dataset import SegmentDataset

_EARLIEST_TIME = 1e-3


class DiffusionDataset(SegmentDataset):
    def __init__(
        self, recipe: DiffusionRecipe, mel: Mel, features: CachedFeatures, run: Run
    ) -> None:
        super().__init__(recipe, features, run, recipe.model.pitch)
        self.mel, self.emotion_dropout = mel, recipe.model.emotion_dropout
        self.has_frames, self.has_ripple = recipe.model.takes_frames, recipe.model.prior.harmonics

    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        """Its time and noise are drawn here, so that every validation meets the same."""
        mels = log_mel(self.features.speech(clip, kept)[None], self.mel)[0]
        example = {
            "mels": mels,
            "emotion": self.features.emotion(clip),
            "conditional": torch.tensor(random.random() >= self.emotion_dropout),
            "time": torch.tensor(random.uniform(_EARLIEST_TIME, 1)),
            "noise": torch.from_numpy(random.standard_normal(mels.shape, dtype=np.float32)),
        }
        if self.has_frames:
            example["frames"] = self.features.frames(clip)[kept].float()
        if self.has_ripple:
            example["ripple"] = ripple_of(*pitch_of(self.features.f0(clip), kept), self.mel)
        return example
