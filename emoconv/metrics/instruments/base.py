"""What every instrument offers, and how its weights are found."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from emoconv.corpora.manifest import Clip

Reading = dict[str, Any]  # of JSON's types, as it is cached


class Instrument(ABC):
    model: str  # its name in reports
    version: str  # changes whenever its readings would
    pretrained: str | None = None  # the transformers checkpoint that it is built on

    @abstractmethod
    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        """(time,) at 16 kHz."""

    def compare(self, result: Reading, source: Reading, clip: Clip) -> dict[str, Any]:
        """A conversion's columns in `scores.csv`."""
        return result | {f"source_{name}": value for name, value in source.items()}
