"""What all three converters store and do: they split speech into units, a speaker and pitch."""

from typing import Generic, Self, TypeVar

import numpy as np
import torch
from pydantic import PositiveInt
from torch import nn

from emoconv.converters.base import Converter
from emoconv.converters.conditioning import ConditionSizes
from emoconv.converters.prosody import Parts, ProsodyNetwork
from emoconv.encoders.pitch import track_pitch
from emoconv.encoders.speaker import SpeakerEncoder, SpeakerSettings
from emoconv.encoders.units import UnitEncoder, UnitSettings
from emoconv.recognition.audeering import AudeeringRecognizer
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.network import RecognizerNetwork
from emoconv.recognition.recognizer import Recognizer
from emoconv.settings import Settings
from emoconv.store import StoredModel


class PartsSettings(Settings):
    """What a recipe chooses."""

    units: UnitSettings
    speaker: SpeakerSettings
    sizes: ConditionSizes = ConditionSizes()  # of the predictors


class PartsConfig(PartsSettings):
    """With what training found out."""

    unit_width: PositiveInt
    speaker_width: PositiveInt
    recognizer: RecognizerConfig | str  # a name is audEERING's checkpoint, too large to copy


class PartsNetwork(nn.Module):
    codebook: torch.Tensor
    config: PartsConfig

    def __init__(self, config: PartsConfig, durations: bool = True, pitch: bool = True) -> None:
        super().__init__()
        self.config, clusters = config, config.units.clusters
        self.register_buffer("codebook", torch.zeros(clusters, config.unit_width))
        self.recognizer = (
            None if isinstance(config.recognizer, str) else RecognizerNetwork(config.recognizer)
        )
        self.prosody = ProsodyNetwork(
            clusters, config.speaker_width, config.sizes, durations, pitch
        )


Network = TypeVar("Network", bound=PartsNetwork)


class PartsConverter(Converter, Generic[Network]):
    def __init__(self, network: Network, device: torch.device) -> None:
        self.network, self.device, config = network.to(device), device, network.config
        self.recognizer = (
            Recognizer(network.recognizer, device)
            if network.recognizer
            else AudeeringRecognizer(str(config.recognizer), device)
        )
        self._units = UnitEncoder(config.units, device)
        self._speaker = SpeakerEncoder(config.speaker, device)

    @classmethod
    def filled(cls, network: Network, stored: StoredModel, device: torch.device) -> Self:
        stored.fill(network)
        return cls(network, device)

    @property
    def encoder_names(self) -> set[str]:
        config = self.network.config
        names = (config.units.name, config.speaker.name, self.recognizer.pretrained)
        return set(filter(None, names))

    @torch.no_grad()
    def parts(self, speech: np.ndarray, units: torch.Tensor | None = None) -> Parts:
        """Of (time,) at 16 kHz; with the codebook's units, unless others are given."""
        units = self._units(speech, self.network.codebook) if units is None else units
        pitch = track_pitch(speech) if self.network.prosody.pitch else np.empty(0)
        return Parts(units, self._speaker(speech), pitch)
