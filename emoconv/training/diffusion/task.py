"""Score matching round an average voice that is learned beside it."""

from functools import partial

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.converters.diffusion import process
from emoconv.converters.diffusion.network import DiffusionNetwork
from emoconv.converters.diffusion.sampling import own_prior, sample_mels
from emoconv.converters.diffusion.targets import target_at
from emoconv.converters.diffusion.vocoders import griffin_lim
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.training.diffusion.dataset import DiffusionDataset
from emoconv.training.diffusion.recipe import DiffusionRecipe, MelLoss
from emoconv.training.engine.task import Batch, Scores, Task, Terms
from emoconv.training.prosody.task import ProsodyTask


class DiffusionTask(Task):
    dataset: DiffusionDataset

    def __init__(
        self, network: DiffusionNetwork, recipe: DiffusionRecipe, dataset: DiffusionDataset
    ) -> None:
        super().__init__()
        self.prosody = ProsodyTask(network.prosody, dataset)
        self.dataset, self.features = dataset, dataset.features
        self.prior, self.score, self.recipe = network.prior, network.score, recipe
        self.mel, self.targets = network.config.mel, network.targets
        self.sample, self.own_prior = partial(sample_mels, network), partial(own_prior, network)
        self.whole = partial(self.features.heard_by, network)

    def forward(self, batch: Batch) -> Terms:
        learned = self.prior(
            self.prior.embed(batch["units"], batch.get("frames")), batch.get("ripple")
        )
        prior, time, noise = learned.detach(), batch["time"][:, None, None], batch["noise"]
        clean = batch["mels"] - prior
        noisy = process.diffuse(clean, time, noise)
        speaker = self.prosody.network.standard_speaker(batch["speaker"])
        condition = self.score.condition(speaker, batch["emotion"], batch["conditional"])
        score = self.score(noisy, prior, batch["time"], condition)
        return (
            {"prior": F.mse_loss(learned, batch["mels"])}
            | score_terms(score, clean, noise, time, self.recipe.mel_loss)
            | self.prosody(batch)
        )

    def validate(self, batch_size: int) -> Scores:
        scores = self.mean_terms(batch_size)
        return {"loss": scores["score"] + scores.get("mel", 0)} | scores if scores else {}

    def audio_samples(self) -> dict[str, torch.Tensor]:
        samples, ends = {}, [target_at(self.targets, level) for level in (LOWEST, HIGHEST)]
        for number, clip in enumerate(self.dataset.sample_clips, start=1):
            features, emotions = (
                self.whole(clip),
                torch.stack([self.features.emotion(clip), *ends]),
            )
            mels = self.sample(
                self.own_prior(features), features.speaker, emotions, np.random.default_rng(0)
            )
            samples[f"clip{number}/real"] = self.features.speech(clip)
            for name, each in zip(("rebuilt", "calm", "excited"), mels, strict=True):
                samples[f"clip{number}/{name}"] = griffin_lim(each, self.mel)
        return samples


def score_terms(
    score: torch.Tensor,
    clean: torch.Tensor,
    noise: torch.Tensor,
    time: torch.Tensor,
    mel_loss: MelLoss,
) -> Terms:
    """Eq. 7 weighted by the variance, and the mel loss of eq. 10."""
    terms = {"score": (process.sigma(time) * score + noise).square().mean()}
    if mel_loss != "none":
        estimator = process.tweedie_estimate if mel_loss == "tweedie" else process.tweedie_mean
        estimate = estimator(process.diffuse(clean, time, noise), time, score)
        terms["mel"] = ((1 - time.square()) * (estimate - clean).abs()).mean()
    return terms
