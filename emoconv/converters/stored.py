"""A converter with trained weights, which carries the recognizer that rates its sources."""

from typing import Generic, Self, TypeVar

import torch
from torch import nn

from emoconv.converters.base import Converter, PhraseFeatures
from emoconv.encoders.pretrained import CheckpointName
from emoconv.recognition.audeering import AudeeringRecognizer
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.network import RecognizerNetwork
from emoconv.recognition.recognizer import TrainedRecognizer
from emoconv.store import StoredModel
from emoconv.util.devices import placed
from emoconv.util.settings import Settings


class ConverterConfig(Settings):
    recognizer: RecognizerConfig | CheckpointName  # a name is audEERING's, too large to copy


class ConverterNetwork(nn.Module):
    def __init__(self, config: ConverterConfig) -> None:
        super().__init__()
        self.recognizer = (
            None if isinstance(config.recognizer, str) else RecognizerNetwork(config.recognizer)
        )
        self.config = config


Weights = TypeVar("Weights", bound=ConverterNetwork)


class StoredConverter(Converter[PhraseFeatures], Generic[Weights, PhraseFeatures]):
    def __init__(self, network: Weights, device: torch.device) -> None:
        self.network, self.device = placed(network, device), device
        self.recognizer = (
            TrainedRecognizer(network.recognizer, device)
            if network.recognizer
            else AudeeringRecognizer(str(network.config.recognizer), device)
        )

    @classmethod
    def filled(cls, network: Weights, stored: StoredModel, device: torch.device) -> Self:
        stored.fill(network)
        return cls(network, device)
