"""Score matching round an average voice that is learned beside it."""

from functools import partial

import numpy as np
import torch

from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.models.diffusion import process
from emoconv.models.diffusion.network import DiffusionNetwork
from emoconv.models.diffusion.sampling import sample_mels, source_prior
from emoconv.models.diffusion.targets import target_at
from emoconv.models.vocoders.griffin_lim import griffin_lim
from emoconv.training.critic.terms import Critic
from emoconv.training.diffusion import losses
from emoconv.training.diffusion.dataset import DiffusionDataset
from emoconv.training.diffusion.recipe import DiffusionRecipe
from emoconv.training.diffusion.speaking import Speaking
from emoconv.training.engine.task import Batch, Scores, Task, Terms
from emoconv.training.prosody.task import ProsodyTask


class DiffusionTask(Task):
    dataset: DiffusionDataset

    def __init__(
        self,
        network: DiffusionNetwork,
        recipe: DiffusionRecipe,
        dataset: DiffusionDataset,
        critic: Critic,
        speaking: Speaking | None,
    ) -> None:
        super().__init__()
        self.prosody = ProsodyTask(network.prosody, dataset)
        self.dataset, self.features = dataset, dataset.features
        self.prior, self.score, self.recipe = network.prior, network.score, recipe
        self.mel, self.targets = network.config.mel, network.targets
        self.sample = partial(sample_mels, network)
        self.source_prior = partial(source_prior, network)
        self.whole = partial(self.features.as_found_by, network)
        self.critic, self.speaking = critic, speaking

    def forward(self, batch: Batch) -> Terms:
        embedded = self.prior.embed(batch["units"], batch.get("frames"))
        learned = self.prior(embedded, batch.get("ripple"))
        prior = learned.detach()
        time = batch["time"][:, None, None]
        noise = batch["noise"]
        clean = batch["mels"] - prior
        noisy = process.diffuse(clean, time, noise)
        speaker = self.prosody.network.standard_speaker(batch["speaker"])
        condition = self.score.condition(speaker, batch["emotion"], batch["conditional"])
        score = self.score(noisy, prior, batch["time"], condition)
        terms = {
            "prior": losses.average_voice(learned, batch["mels"]),
            "score": losses.score_matching(score, noise, time),
        }
        if (kind := self.recipe.mel_loss) != "none":
            terms["mel"] = losses.mel_reconstruction(score, noisy, clean, time, kind)
        return terms | self.prosody(batch) | self._critic_terms(batch, embedded)

    def _critic_terms(self, batch: Batch, embedded: torch.Tensor) -> Terms:
        if self.warming_up or not self.speaking:
            return {}
        speak = partial(self.speaking, batch, embedded)
        rebuilt = self.critic.hear(speak(batch["level"]))
        terms = self.critic.of_rebuilding(rebuilt, batch["speech"])
        terms |= self.critic.of_conversion(speak, rebuilt, batch)
        return {name: getattr(self.recipe.losses, name) * term for name, term in terms.items()}

    def validate(self, batch_size: int) -> Scores:
        """A critic trades the score's error for better speech, so with one the last state wins."""
        scores = self.mean_terms(batch_size)
        if self.speaking or not scores:
            return scores
        return {"loss": scores["score"] + scores.get("mel", 0)} | scores

    def audio_samples(self) -> dict[str, torch.Tensor]:
        samples = {}
        ends = [target_at(self.targets, level) for level in (LOWEST, HIGHEST)]
        for number, clip in enumerate(self.dataset.sample_clips, start=1):
            features = self.whole(clip)
            emotions = torch.stack([self.features.emotion(clip), *ends])
            mels = self.sample(
                self.source_prior(features), features.speaker, emotions, np.random.default_rng(0)
            )
            samples[f"clip{number}/real"] = self.features.speech(clip)
            for name, each in zip(("rebuilt", "calm", "excited"), mels, strict=True):
                samples[f"clip{number}/{name}"] = griffin_lim(each, self.mel)
        return samples
