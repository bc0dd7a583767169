"""From a model's name to its recognizer."""

import os

import torch

from emoconv.encoders.pretrained import anchor
from emoconv.errors import EmoconvError
from emoconv.recognition.audeering import AudeeringRecognizer, audeering_checkpoint
from emoconv.recognition.base import Recognizer
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.network import RecognizerNetwork
from emoconv.recognition.recognizer import TrainedRecognizer
from emoconv.store import DEFAULT_RECOGNIZER, open_model
from emoconv.util.devices import pick_device


def is_recognizer(name: str) -> bool:
    return bool(audeering_checkpoint(name)) or open_model(name).kind == "recognizer"


def load_recognizer(
    name: str | os.PathLike[str] = DEFAULT_RECOGNIZER, device: torch.device | str = "cpu"
) -> Recognizer:
    """Load a recognizer, and download its encoder if this machine lacks it.

    Args:
        name: A bundled model, a folder, a hub id, or `audeering` for the papers' recognizer.
        device: `cpu`, `cuda`, `cuda:1` or `mps`.

    Raises:
        EmoconvError: The model is missing, damaged or no recognizer, or the device does not work.

    >>> emoconv.load_recognizer("arousal-whisper").dimensions
    ('arousal', 'valence', 'dominance')
    """
    if checkpoint := audeering_checkpoint(str(name)):
        return AudeeringRecognizer(anchor(checkpoint), pick_device(device))
    stored = open_model(name)
    if stored.kind != "recognizer":
        raise EmoconvError(f"{name}: is not a recognizer; `emoconv models` lists the bundled ones")
    network = stored.network(RecognizerNetwork, RecognizerConfig)
    return TrainedRecognizer(network, pick_device(device), stored.digest)
