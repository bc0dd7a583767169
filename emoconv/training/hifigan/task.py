"""Rebuild segments of speech, and predict their durations, in one step."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.audio.mel import Mel, log_mel
from emoconv.converters.hifigan.network import Content, HifiganNetwork
from emoconv.converters.hifigan.source_filter import source_inputs
from emoconv.converters.hifigan.synthesis import synthesise
from emoconv.converters.prosody import Parts
from emoconv.converters.request import Request
from emoconv.converters.resynthesis import HOPS_A_FRAME
from emoconv.corpora.manifest import Clip
from emoconv.encoders.pitch import bridged_log_pitch
from emoconv.scale import HIGHEST, LOWEST
from emoconv.training.hifigan.discriminators import Discriminators
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.losses import concordance, from_all_processes
from emoconv.training.parts import CachedParts
from emoconv.training.run import Run
from emoconv.training.segments import SegmentTask
from emoconv.training.task import Batch, Terms

_MELS = {"mel": Mel(), "brief_mel": Mel(fft_size=256, hop=64, bands=32)}


class HifiganTask(SegmentTask):
    """Without discriminators this is the warm-up, which leaves the recognizer out too.

    Its scores have no `loss`, so the last state is kept: a lower mel error is not better sound.
    """

    def __init__(
        self,
        network: HifiganNetwork,
        recipe: HifiganRecipe,
        parts: CachedParts,
        run: Run,
        discriminators: Discriminators | None = None,
    ) -> None:
        super().__init__(network.prosody, recipe, parts, run)
        self.synthesizer, self.recipe = network.synthesizer, recipe
        # Bound, not submodules: this task's optimizer must not see their weights.
        self.criticise = discriminators.generator_losses if discriminators else None
        self.synthesise = partial(synthesise, network)

    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        example = {"speech": self.parts.speech(clip, kept)}
        if self.recipe.model.aligner:
            example["frames"] = self.parts.frames(clip)[kept]
        if self.recipe.model.uses_pitch:
            log_pitch, voiced = bridged_log_pitch(self.parts.pitch(clip))
            hops = (HOPS_A_FRAME * kept[:, None] + np.arange(HOPS_A_FRAME)).flatten()
            example |= source_inputs(log_pitch[hops], voiced[hops], random)
        return example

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

    def confront(self, batch: Batch) -> Batch:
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
        if self.criticise and self.training:
            terms["adversarial"], terms["features"] = self.criticise(real, speech)
        if self.criticise and weights.recognizer:
            heard, labels = self.parts.recognizer.arousal(speech), batch["level"][:, None]
            if self.training:  # validation runs on one process
                heard, labels = from_all_processes(heard), from_all_processes(labels)
            terms["recognizer"] = 1 - concordance(heard, labels).mean()
        weighted = {name: getattr(weights, name) * term for name, term in terms.items()}
        return weighted | self.prosody(batch | {"units": content.units})

    @torch.no_grad()
    def whole(self, clip: Clip) -> tuple[Parts, torch.Tensor]:
        """Its parts and embedded units, as the converter would find them."""
        parts, device = self.parts.whole(clip), self.prosody.network.device
        if self.synthesizer.aligner:
            content = self.synthesizer.align(self.parts.frames(clip)[None].to(device))
        else:
            content = self.synthesizer.embed(parts.units[None].to(device))
        return replace(parts, units=content.units[0]), content.embedded[0]

    def audio_samples(self) -> dict[str, torch.Tensor]:
        samples = {}
        for number, clip in enumerate(self.sample_clips, start=1):
            whole, level = self.whole(clip), self.parts.level(clip)
            samples[f"clip{number}/real"] = self.parts.speech(clip)
            for name, target in (("rebuilt", level), ("calm", LOWEST), ("excited", HIGHEST)):
                request = Request(level, target, keep_duration=name == "rebuilt", seed=0)
                samples[f"clip{number}/{name}"] = self.synthesise(*whole, request)
        return samples
