"""HiFi-GAN resynthesis: split a phrase into its features, and rebuild it at another level."""

import logging
from dataclasses import replace

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.base import Converter
from emoconv.converters.resynthesis import (
    frames_of,
    new_pitch,
    rebuilding_target,
    shaped_like,
    source_hops,
)
from emoconv.converters.unit_extractor import UnitExtractor, with_units
from emoconv.dsp.splicing import Rendered
from emoconv.dsp.timbre import timbre_gap, with_timbre
from emoconv.models.features import Features
from emoconv.models.hifigan.network import HifiganConfig, HifiganNetwork
from emoconv.models.pieces import in_pieces
from emoconv.pipeline.interface import PhraseDescription
from emoconv.pipeline.phrase_target import PhraseTarget
from emoconv.recognition.result import Recognition
from emoconv.store import StoredModel
from emoconv.util.devices import placed

log = logging.getLogger(__name__)


class HifiganConverter(Converter[Features]):
    def __init__(self, network: HifiganNetwork, device: torch.device) -> None:
        self.network = placed(network, device)
        self._extractor = UnitExtractor(network, device)
        self.recognizer = self._extractor.recognizer

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "HifiganConverter":
        network = stored.network(HifiganNetwork, HifiganConfig)
        if not network.config.inputs.arousal:
            log.warning(f"{stored.folder}: its generator was trained without arousal")
        return cls(network, device)

    @property
    def encoder_names(self) -> set[str]:
        return self._extractor.encoder_names

    def extract(self, phrase: Recording) -> tuple[Recognition, Features]:
        speech = self._extractor.encoders.over(phrase.speech)
        prediction, features = self._extractor.extract(speech)
        if self.network.config.matches_timbre:
            rebuilt, _ = synthesise(self.network, features, rebuilding_target(prediction.arousal))
            features = replace(features, timbre=timbre_gap(speech.speech[0], rebuilt))
        return prediction, features

    def describe(self, phrase: Recording, features: Features) -> PhraseDescription:
        return with_units(super().describe(phrase, features), features)

    def render(self, phrase: Recording, features: Features, target: PhraseTarget) -> Rendered:
        speech, hops = synthesise(self.network, features, target)
        speech = with_timbre(speech, features.timbre, frames_of(hops))
        same_length = target.whole.keep_duration or not self.network.config.durations
        return shaped_like(phrase, speech, None if same_length else hops)


@torch.no_grad()
def synthesise(
    network: HifiganNetwork, features: Features, target: PhraseTarget
) -> tuple[torch.Tensor, np.ndarray]:
    """New durations, then the generator. Gives (time,) at 16 kHz, and its `source_hops`."""
    config, synthesizer, device = network.config, network.synthesizer, network.prosody.device
    hops, excitation = source_hops(network, features, target), {}
    if config.generator.uses_pitch:
        pitch = new_pitch(network.prosody, config.shares, features, target, hops)
        excitation = config.generator.excitation(pitch, target.random())
    embedded = features.embedded
    if embedded is None:
        embedded = synthesizer.units(features.units.to(device))
    frames = frames_of(hops)
    embedded = embedded[frames]
    speaker = network.prosody.standard_speaker(features.speaker)
    levels = torch.tensor(target.levels(frames * FRAME_SECONDS), dtype=torch.float32, device=device)

    def piece(span: slice) -> torch.Tensor:
        excited = {name: each[None, span].to(device) for name, each in excitation.items()}
        return synthesizer(embedded[None, span], speaker[None], levels[None, span], **excited)

    return in_pieces(piece, len(frames), synthesizer.generator.reach, FRAME_SAMPLES)[0], hops
