"""Split a recording into its features, and rebuild it at another level."""

import logging
from dataclasses import replace

import torch

from emoconv.audio.recording import Recording
from emoconv.converters.features import Features
from emoconv.converters.hifigan.network import HifiganConfig, HifiganNetwork
from emoconv.converters.hifigan.synthesis import synthesise
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.resynthesis import frames_of, own_target, shaped_like, source_hops
from emoconv.converters.unit_based import UnitConverter
from emoconv.dsp.splicing import Rendered
from emoconv.dsp.timbre import timbre_gap, with_timbre
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.store import StoredModel

log = logging.getLogger(__name__)


class HifiganConverter(UnitConverter[HifiganNetwork, Features]):
    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "HifiganConverter":
        config = stored.config(HifiganConfig)
        if not config.inputs.arousal:
            log.warning(f"{stored.folder}: its generator was trained without arousal")
        return cls.filled(HifiganNetwork(config), stored, device)

    def extended(self, features: Features, speech: EncoderPass, level: float) -> Features:
        if not self.network.config.matches_timbre:
            return features
        rebuilt = synthesise(self.network, features, own_target(level))
        return replace(features, timbre=timbre_gap(speech.speech[0], rebuilt))

    def render(self, phrase: Recording, features: Features, target: PhraseTarget) -> Rendered:
        network = self.network
        same_length = target.whole.keep_duration or not network.config.durations
        hops = source_hops(network, features, target)
        speech = with_timbre(
            synthesise(network, features, target), features.timbre, frames_of(hops)
        )
        return shaped_like(phrase, speech, None if same_length else hops)
