"""What unit-based converters store and do: they split speech into units, a speaker and F0."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt

from emoconv.audio.recording import Recording
from emoconv.converters.base import PhraseFeatures
from emoconv.converters.features import Encoders, Features, PhraseDescription
from emoconv.converters.prosody.layers import ConditionSizes
from emoconv.converters.prosody.network import ProsodyNetwork
from emoconv.converters.stored import ConverterConfig, ConverterNetwork, StoredConverter
from emoconv.dsp.f0 import track_f0
from emoconv.emotion.scale import clamp_level
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speaker import SpeakerEncoder, SpeakerSettings
from emoconv.encoders.units import UnitEncoder, UnitSettings
from emoconv.recognition.result import Recognition
from emoconv.util.settings import Settings


class UnitModelSettings(Settings):
    """What a recipe chooses."""

    units: UnitSettings
    speaker: SpeakerSettings
    sizes: ConditionSizes = ConditionSizes()  # of the predictors
    soft_units: NonNegativeInt = 0  # the width of their bottleneck; 0 is the papers' hard units
    durations: bool = True
    # The papers predict each unit's length anew. `relative` stretches the recording's own.
    timing: Literal["predicted", "relative"] = "predicted"
    matches_timbre: bool = False  # filters the speech by what a rebuilt source misses of the real

    @property
    def hears_frames(self) -> bool:
        """Whether the network takes the unit encoder's frames, and not only their units."""
        return bool(self.soft_units)


class UnitModelConfig(UnitModelSettings, ConverterConfig):
    """With what training found out."""

    unit_width: PositiveInt
    speaker_width: PositiveInt


class UnitModel(ConverterNetwork):
    codebook: torch.Tensor
    config: UnitModelConfig

    def __init__(self, config: UnitModelConfig, durations: bool = True, pitch: bool = True) -> None:
        super().__init__(config)
        clusters = config.units.clusters
        self.register_buffer("codebook", torch.zeros(clusters, config.unit_width))
        self.prosody = ProsodyNetwork(
            clusters, config.speaker_width, config.sizes, durations, pitch
        )

    def heard(self, features: Features, frames: torch.Tensor) -> Features:
        """With the embeddings of the unit encoder's (frames, width), if it `hears_frames`."""
        raise NotImplementedError


Network = TypeVar("Network", bound=UnitModel)


class UnitConverter(StoredConverter[Network, PhraseFeatures]):
    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network, device)
        config = network.config
        self.encoders = Encoders(
            UnitEncoder(config.units, device),
            SpeakerEncoder(config.speaker, device),
            self.recognizer,
        )

    @property
    def encoder_names(self) -> set[str]:
        config = self.network.config
        names = (config.units.name, config.speaker.name, self.recognizer.pretrained)
        return set(filter(None, names))

    @torch.no_grad()
    def extract(self, phrase: Recording) -> tuple[Recognition, PhraseFeatures]:
        speech = self.encoders.over(phrase.speech)
        features = Features(
            self.encoders.units(speech, self.network.codebook),
            self.encoders.speaker(speech),
            track_f0(phrase.speech) if self.network.prosody.pitch else np.empty(0),
        )
        if self.network.config.hears_frames:
            features = self.network.heard(
                features, torch.cat([*self.encoders.units.frames(speech)])
            )
        prediction = self.recognizer.predict(speech)
        return prediction, self.extended(features, speech, clamp_level(prediction.arousal))

    def describe(self, phrase: Recording, features: Any) -> PhraseDescription:
        return replace(
            super().describe(phrase, features),
            units=features.units.cpu().numpy(),
            speaker=features.speaker.cpu().numpy(),
        )

    @abstractmethod
    def extended(self, features: Features, speech: EncoderPass, level: float) -> PhraseFeatures:
        """With what this converter alone needs of a phrase at that level."""
