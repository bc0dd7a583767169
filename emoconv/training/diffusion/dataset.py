"""Mel spectrograms of segments, each with its time and noise."""

from collections.abc import Sequence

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

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        """With a `seed` for the noise of the samples that a critic hears."""
        return super().batch(clips, random) | {"seed": torch.tensor(random.integers(2**31))}

    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        """Its time and noise are drawn here, so that every validation meets the same."""
        speech = self.features.speech(clip, kept)
        mels = log_mel(speech[None], self.mel)[0]
        example = {
            "speech": speech,
            "mels": mels,
            "emotion": self.features.emotion(clip),
            "conditional": torch.tensor(random.random() >= self.emotion_dropout),
            "time": torch.tensor(random.uniform(_EARLIEST_TIME, 1)),
            "noise": torch.from_numpy(random.standard_normal(mels.shape, dtype=np.float32)),
        }
        if self.has_frames:
            example["frames"] = self.features.frames(clip)[kept].float()
        if self.has_ripple:
            pitch = pitch_of(self.features.f0(clip), kept)
            example["ripple"] = ripple_of(*pitch, self.mel)
            example["log_f0"], example["has_f0"] = map(torch.from_numpy, pitch)
        return example
