"""Split a recording into its features, and rebuild it at another level."""

import logging

import torch

from emoconv.audio.recording import Recording
from emoconv.converters.features import Features
from emoconv.converters.hifigan.network import HifiganConfig, HifiganNetwork
from emoconv.converters.hifigan.synthesis import HifiganFeatures, synthesise
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.resynthesis import shaped_like, source_hops
from emoconv.converters.unit_based import UnitConverter
from emoconv.dsp.splicing import Rendered
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.store import StoredModel

log = logging.getLogger(__name__)


class HifiganConverter(UnitConverter[HifiganNetwork, HifiganFeatures]):
    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "HifiganConverter":
        config = stored.config(HifiganConfig)
        if not config.inputs.arousal:
            log.warning(f"{stored.folder}: its generator was trained without arousal")
        return cls.filled(HifiganNetwork(config), stored, device)

    def extended(self, features: Features, speech: EncoderPass) -> HifiganFeatures:
        if not self.network.synthesizer.aligner:
            return HifiganFeatures(**vars(features))
        content = self.network.synthesizer.align(
            torch.cat([*self.encoders.units.frames(speech)])[None]
        )
        return HifiganFeatures(content.units[0], features.speaker, features.f0, content.embedded[0])

    def render(
        self, phrase: Recording, features: HifiganFeatures, target: PhraseTarget
    ) -> Rendered:
        network = self.network
        same_length = target.whole.keep_duration or not network.config.durations
        hops = None if same_length else source_hops(network.prosody, features, target)
        return shaped_like(phrase, synthesise(network, features, target), hops)
