"""From a model's name to its converter."""

import os
from collections.abc import Callable
from typing import Any

import torch

from emoconv.converters.band_edit.converter import BandEditConverter
from emoconv.converters.base import Converter
from emoconv.converters.diffusion.converter import DiffusionConverter
from emoconv.converters.edit.converter import EditConverter
from emoconv.converters.hifigan.converter import HifiganConverter
from emoconv.errors import EmoconvError
from emoconv.store import BUNDLED, DEFAULT_CONVERTER, StoredModel, bundled_names, open_model
from emoconv.util.devices import pick_device

_KINDS: dict[str, Callable[[StoredModel, torch.device], Converter[Any]]] = {
    "edit": EditConverter.from_stored,
    "band-edit": BandEditConverter.from_stored,
    "hifigan": HifiganConverter.from_stored,
    "diffusion": DiffusionConverter.from_stored,
}


def bundled_converters() -> list[str]:
    """The default first."""
    names = [name for name in bundled_names() if open_model(BUNDLED / name).kind in _KINDS]
    return sorted(names, key=lambda name: name != DEFAULT_CONVERTER)


def load_converter(
    name: str | os.PathLike[str] = DEFAULT_CONVERTER, device: torch.device | str = "cpu"
) -> Converter[Any]:
    """Load a converter, and download its encoders if this machine lacks them.

    Args:
        name: A bundled model (`emoconv models` lists them), a folder or a hub id.
        device: `cpu`, `cuda`, `cuda:1` or `mps`.

    Raises:
        EmoconvError: The model is missing, damaged or no converter, or the device does not work.

    >>> sorted(emoconv.load_converter().controls.emotions)
    ['anger', 'fear', 'happiness', 'neutral', 'sadness']
    """
    stored = open_model(name)
    if stored.kind not in _KINDS:
        raise EmoconvError(f"{name}: is of the kind {stored.kind}, which is not a converter")
    converter = _KINDS[stored.kind](stored, pick_device(device))
    converter.version = stored.digest
    return converter
