"""Mel spectrograms of segments, each with its time and noise."""

import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.dsp.mel import Mel, log_mel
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

    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        """Its time and noise are drawn here, so that every validation meets the same."""
        mels = log_mel(self.features.speech(clip, kept)[None], self.mel)[0]
        return {
            "mels": mels,
            "emotion": self.features.emotion(clip),
            "conditional": torch.tensor(random.random() >= self.emotion_dropout),
            "time": torch.tensor(random.uniform(_EARLIEST_TIME, 1)),
            "noise": torch.from_numpy(random.standard_normal(mels.shape, dtype=np.float32)),
        }
