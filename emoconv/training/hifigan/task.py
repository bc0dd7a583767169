"""Rebuild segments of speech, and predict their durations, in one step."""

from functools import partial

import torch
from torch.nn import functional as F

from emoconv.converters.hifigan.network import HifiganNetwork
from emoconv.converters.hifigan.synthesis import synthesise
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.emotion.target import Target
from emoconv.recognition.base import Recognizer
from emoconv.training.conversions import asked_levels, conversion_terms
from emoconv.training.engine.losses import concordance, from_all_processes
from emoconv.training.engine.task import Batch, Terms
from emoconv.training.hifigan.dataset import HifiganDataset
from emoconv.training.hifigan.gan import GanTask
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.prosody.task import ProsodyTask


class HifiganTask(GanTask):
    """Its warm-up leaves the recognizer out."""

    dataset: HifiganDataset

    def __init__(
        self,
        network: HifiganNetwork,
        recipe: HifiganRecipe,
        dataset: HifiganDataset,
        recognizer: Recognizer,
    ) -> None:
        super().__init__(recipe.losses)
        self.prosody = ProsodyTask(network.prosody, dataset)
        self.dataset, self.features, self.recognizer = dataset, dataset.features, recognizer
        self.synthesizer, self.recipe = network.synthesizer, recipe
        self.synthesise = partial(synthesise, network)
        self.whole = partial(self.features.heard_by, network)

    def forward(self, batch: Batch) -> Terms:
        content, weights = (
            self.synthesizer.embed(batch["units"], batch.get("frames")),
            self.recipe.losses,
        )
        speak = partial(
            self.synthesizer,
            content.embedded,
            self.prosody.network.standard_speaker(batch["speaker"]),
            **{name: batch[name] for name in ("pitch", "source") if name in batch},
        )
        speech = speak(batch["level"])
        terms = self.sound_terms(speech, batch["speech"])
        if content.logits is not None:
            terms["aligner"] = F.cross_entropy(content.logits.mT, batch["units"])
        if weights.recognizer and not self.warming_up:
            prediction, labels = self.recognizer.outputs(speech)[0][..., 0], batch["level"][:, None]
            if self.training:  # validation runs on one process
                prediction, labels = from_all_processes(prediction), from_all_processes(labels)
            terms["recognizer"] = 1 - concordance(prediction, labels).mean()
        if weights.conversion and not self.warming_up:
            asked = asked_levels(batch)
            terms |= conversion_terms(self.recognizer, speak(asked), speech, asked)
        return self.weighted(terms) | self.prosody(batch | {"units": content.units})

    def audio_samples(self) -> dict[str, torch.Tensor]:
        samples = {}
        for number, clip in enumerate(self.dataset.sample_clips, start=1):
            whole, own = self.whole(clip), self.features.level(clip)
            samples[f"clip{number}/real"] = self.features.speech(clip)
            for name, level in (("rebuilt", own), ("calm", LOWEST), ("excited", HIGHEST)):
                target = PhraseTarget(Target(level, keep_duration=name == "rebuilt"), own, level)
                samples[f"clip{number}/{name}"] = self.synthesise(whole, target)
        return samples
