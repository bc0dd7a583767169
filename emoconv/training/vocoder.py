"""Training the mel vocoder to rebuild segments of any speech, which needs no labels."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch.utils.data import default_collate

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.corpora.manifest import Clip, subsample
from emoconv.dsp.f0 import HOPS_A_FRAME, pitch_of
from emoconv.dsp.mel import log_mel
from emoconv.models.vocoders.source_filter import VocoderConfig, VocoderNetwork, load_vocoder
from emoconv.training.data.extraction import extract_sound
from emoconv.training.data.features import CachedFeatures
from emoconv.training.data.sampling import draw_probabilities, random_segment
from emoconv.training.engine.recipe import Recipe
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.start import copy_weights
from emoconv.training.engine.task import Batch, Dataset, Terms
from emoconv.training.engine.warm_up import WarmUp
from emoconv.training.hifigan.discriminators import Discriminators
from emoconv.training.hifigan.gan import GanTask, fit_gan
from emoconv.training.hifigan.recipe import DiscriminatorSettings, GanLosses


class VocoderRecipe(Recipe):
    model: VocoderConfig
    segment_seconds: float = Field(default=0.8, ge=0.2, le=20)
    losses: GanLosses = GanLosses()
    discriminators: DiscriminatorSettings = DiscriminatorSettings()
    warm_up: WarmUp | None = None
    dev_segments: PositiveInt = 128


class VocoderDataset(Dataset):
    def __init__(self, recipe: VocoderRecipe, features: CachedFeatures, run: Run) -> None:
        self.features = features
        self.frames = round(recipe.segment_seconds / FRAME_SECONDS)
        self.generator = recipe.model.generator
        self.train = run.train
        self.dev = subsample(run.dev, recipe.dev_segments)
        self.probabilities = draw_probabilities(run.train, [0] * len(run.train), recipe.data)

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        return default_collate([self._example(clip, random) for clip in clips])

    def _example(self, clip: Clip, random: np.random.Generator) -> Batch:
        frames = self.features.speech(clip).view(-1, FRAME_SAMPLES)
        kept = random_segment(len(frames), self.frames, random)
        excitation = self.generator.excitation(pitch_of(self.features.f0(clip), kept), random)
        return {"speech": frames[kept].flatten()} | excitation


class VocoderTask(GanTask):
    def __init__(
        self, vocoder: VocoderNetwork, recipe: VocoderRecipe, dataset: VocoderDataset
    ) -> None:
        super().__init__(recipe.losses)
        self.vocoder, self.dataset = vocoder, dataset

    def forward(self, batch: Batch) -> Terms:
        vocoder, real = self.vocoder, batch["speech"]
        hops = HOPS_A_FRAME * batch["pitch"].shape[1]
        mels = vocoder.at_hops(log_mel(real, vocoder.config.mel), hops)
        return self.weighted(self.sound_terms(vocoder(mels, batch["pitch"], batch["source"]), real))


def train_vocoder(recipe: VocoderRecipe, run: Run) -> Trained:
    task = set_up(recipe, run)
    outcome = fit_gan(
        task, task.vocoder, Discriminators(recipe.discriminators), recipe.warm_up, run
    )
    return Trained(recipe.model, task.vocoder, run.train, {"adversarial": outcome})


def set_up(recipe: VocoderRecipe, run: Run) -> VocoderTask:
    dataset = VocoderDataset(recipe, extract_sound(run), run)
    torch.manual_seed(recipe.train.seed)
    vocoder = VocoderNetwork(recipe.model)
    if recipe.init:
        copy_weights(vocoder, load_vocoder(recipe.init, recipe.model.mel))
    return VocoderTask(vocoder, recipe, dataset)
