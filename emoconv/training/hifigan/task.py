"""Rebuild segments of speech, and predict their durations, in one step."""

from functools import partial

import torch
from torch.nn import functional as F

from emoconv.converters.hifigan.network import Content, HifiganNetwork
from emoconv.converters.hifigan.synthesis import HifiganFeatures, synthesise
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.corpora.manifest import Clip
from emoconv.dsp.mel import Mel, log_mel
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.emotion.target import Target
from emoconv.recognition.base import Recognizer
from emoconv.training.engine.losses import concordance, from_all_processes
from emoconv.training.engine.task import Batch, Scores, Task, Terms
from emoconv.training.hifigan.dataset import HifiganDataset
from emoconv.training.hifigan.discriminators import Discriminators
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.prosody.task import ProsodyTask

_MELS = {"mel": Mel(), "brief_mel": Mel(fft_size=256, hop=64, bands=32)}


class HifiganTask(Task):
    """Without discriminators this is the warm-up, which leaves the recognizer out too.

    Its scores have no `loss`, so the last checkpoint is kept: less mel error is not better sound.
    """

    dataset: HifiganDataset

    def __init__(
        self,
        network: HifiganNetwork,
        recipe: HifiganRecipe,
        dataset: HifiganDataset,
        recognizer: Recognizer,
        discriminators: Discriminators | None = None,
    ) -> None:
        super().__init__()
        self.prosody = ProsodyTask(network.prosody, dataset)
        self.dataset, self.features, self.recognizer = dataset, dataset.features, recognizer
        self.synthesizer, self.recipe = network.synthesizer, recipe
        # Bound, not submodules: this task's optimizer must not see their weights.
        self.discriminate = discriminators.generator_losses if discriminators else None
        self.synthesise = partial(synthesise, network)

    def _rebuild(self, batch: Batch) -> tuple[torch.Tensor, Content]:
        synthesizer = self.synthesizer
        content = (
            synthesizer.align(batch["frames"])
            if synthesizer.aligner
            else synthesizer.embed(batch["units"])
        )
        speaker = self.prosody.network.standard_speaker(batch["speaker"])
        source = {name: batch[name] for name in ("pitch", "source") if name in batch}
        return synthesizer(content.embedded, speaker, batch["level"], **source), content

    def discriminator_batch(self, batch: Batch) -> Batch:
        """What the discriminators learn from."""
        return {"real": batch["speech"], "generated": self._rebuild(batch)[0]}

    def forward(self, batch: Batch) -> Terms:
        (speech, content), real, weights = self._rebuild(batch), batch["speech"], self.recipe.losses
        terms = {
            name: F.l1_loss(log_mel(speech, mel), log_mel(real, mel))
            for name, mel in _MELS.items()
            if getattr(weights, name)
        }
        if content.logits is not None:
            terms["aligner"] = F.cross_entropy(content.logits.mT, batch["units"])
        if self.discriminate and self.training:
            terms["adversarial"], terms["features"] = self.discriminate(real, speech)
        if self.discriminate and weights.recognizer:
            prediction, labels = self.recognizer.outputs(speech)[0][..., 0], batch["level"][:, None]
            if self.training:  # validation runs on one process
                prediction, labels = from_all_processes(prediction), from_all_processes(labels)
            terms["recognizer"] = 1 - concordance(prediction, labels).mean()
        weighted = {name: getattr(weights, name) * term for name, term in terms.items()}
        return weighted | self.prosody(batch | {"units": content.units})

    def validate(self, batch_size: int) -> Scores:
        return self.mean_terms(batch_size)

    @torch.no_grad()
    def whole(self, clip: Clip) -> HifiganFeatures:
        """Its features, as the converter would find them."""
        features = self.features.whole(clip)
        if not self.synthesizer.aligner:
            return HifiganFeatures(**vars(features))
        content = self.synthesizer.align(
            self.features.frames(clip)[None].to(self.prosody.network.device)
        )
        return HifiganFeatures(content.units[0], features.speaker, features.f0, content.embedded[0])

    def audio_samples(self) -> dict[str, torch.Tensor]:
        samples = {}
        for number, clip in enumerate(self.dataset.sample_clips, start=1):
            whole, own = self.whole(clip), self.features.level(clip)
            samples[f"clip{number}/real"] = self.features.speech(clip)
            for name, level in (("rebuilt", own), ("calm", LOWEST), ("excited", HIGHEST)):
                target = PhraseTarget(Target(level, keep_duration=name == "rebuilt"), own, level)
                samples[f"clip{number}/{name}"] = self.synthesise(whole, target)
        return samples
