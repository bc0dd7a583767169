"""Splitting a phrase into units, a speaker and F0, for the converters that are built on those."""

from dataclasses import replace

import numpy as np
import torch

from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speaker import SpeakerEncoder
from emoconv.encoders.units import UnitEncoder
from emoconv.models.carried_recognizer import carried_recognizer
from emoconv.models.features import Encoders, Features
from emoconv.models.unit_network import UnitModel
from emoconv.pipeline.interface import PhraseDescription
from emoconv.recognition.result import Recognition


class UnitExtractor:
    def __init__(self, network: UnitModel, device: torch.device) -> None:
        self._network, config = network, network.config
        self.recognizer = carried_recognizer(config.recognizer, network.recognizer, device)
        self.encoders = Encoders(
            UnitEncoder(config.units, device),
            SpeakerEncoder(config.speaker, device),
            self.recognizer,
        )

    @property
    def encoder_names(self) -> set[str]:
        config = self._network.config
        names = (config.units.name, config.speaker.name, self.recognizer.pretrained)
        return set(filter(None, names))

    @torch.no_grad()
    def extract(self, speech: EncoderPass) -> tuple[Recognition, Features]:
        """`speech` comes from `encoders.over`."""
        network, units = self._network, self.encoders.units
        f0 = speech.f0 if network.prosody.pitch else np.empty(0)
        features = Features(units(speech, network.codebook), self.encoders.speaker(speech), f0)
        if network.config.takes_frames:
            features = network.with_embedded_frames(features, torch.cat([*units.frames(speech)]))
        return self.recognizer.predict(speech), features


def with_units(description: PhraseDescription, features: Features) -> PhraseDescription:
    units = features.units.cpu().numpy()
    speaker = features.speaker.cpu().numpy()
    return replace(description, units=units, speaker=speaker)
