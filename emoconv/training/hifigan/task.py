"""Rebuild segments of speech, and predict their durations, in one step."""

from functools import partial

import torch

from emoconv.converters.hifigan import synthesise
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.emotion.target import Target
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.models.hifigan.network import HifiganNetwork
from emoconv.pipeline.phrase_target import PhraseTarget
from emoconv.training.critic.terms import Critic
from emoconv.training.engine.losses import from_all_processes
from emoconv.training.engine.task import Batch, Terms
from emoconv.training.hifigan import losses
from emoconv.training.hifigan.dataset import HifiganDataset, excitation_of
from emoconv.training.hifigan.gan import GanTask
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.prosody.task import ProsodyTask


class HifiganTask(GanTask):
    """Its warm-up only rebuilds: it leaves out the recognizer and the conversions."""

    dataset: HifiganDataset

    def __init__(
        self,
        network: HifiganNetwork,
        recipe: HifiganRecipe,
        dataset: HifiganDataset,
        critic: Critic,
    ) -> None:
        super().__init__(recipe.losses)
        self.prosody = ProsodyTask(network.prosody, dataset)
        self.dataset, self.features, self.critic = dataset, dataset.features, critic
        self.synthesizer, self.recipe = network.synthesizer, recipe
        self.synthesise = partial(synthesise, network)
        self.whole = partial(self.features.as_found_by, network)

    def forward(self, batch: Batch) -> Terms:
        content = self.synthesizer.embed(batch["units"], batch.get("frames"))
        speaker = self.prosody.network.standard_speaker(batch["speaker"])
        speak = partial(self.synthesizer, content.embedded, speaker, **excitation_of(batch))
        speech = speak(batch["level"])
        terms = self.sound_terms(speech, batch["speech"])
        if content.logits is not None:
            terms["aligner"] = losses.aligner(content.logits, batch["units"])
        rebuilt = self.critic.hear(speech)
        terms |= self.critic.of_rebuilding(rebuilt, batch["speech"])
        if not self.warming_up:
            terms |= self._recognizer_terms(rebuilt, batch["level"])
            terms |= self.critic.of_conversion(speak, rebuilt, batch)
        return self.weighted(terms) | self.prosody(batch | {"units": content.units})

    def _recognizer_terms(self, rebuilt: EncoderPass, labels: torch.Tensor) -> Terms:
        if not self.recipe.losses.recognizer:
            return {}
        heard = self.critic.levels_in(rebuilt)
        if self.training:  # validation runs on one process
            heard, labels = from_all_processes(heard), from_all_processes(labels)
        return {"recognizer": losses.recognizer(heard, labels)}

    def audio_samples(self) -> dict[str, torch.Tensor]:
        samples = {}
        for number, clip in enumerate(self.dataset.sample_clips, start=1):
            whole, present = self.whole(clip), self.features.level(clip)
            samples[f"clip{number}/real"] = self.features.speech(clip)
            for name, level in (("rebuilt", present), ("calm", LOWEST), ("excited", HIGHEST)):
                target = Target(level, keep_duration=name == "rebuilt")
                speech, _ = self.synthesise(whole, PhraseTarget(target, present, level))
                samples[f"clip{number}/{name}"] = speech
        return samples
