"""What the pipeline needs of a converter. `converters.base.Converter` explains each member."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from emoconv.audio.recording import FRAME_SECONDS, Recording
from emoconv.dsp.f0 import HOP_SECONDS
from emoconv.dsp.splicing import Rendered
from emoconv.emotion.target import Controls, Target
from emoconv.pipeline.phrase_target import PhraseTarget
from emoconv.recognition.result import Recognition


@dataclass(frozen=True)
class PhraseDescription:
    """What is known of a phrase.

    Attributes:
        f0: (hops,) hertz each 10 ms, 0 where unvoiced.
        emotion: (width,) the embedding of the converter's recognizer.
        units: (frames,) numbers of content units, one each 20 ms.
        speaker: (width,) an embedding of unit length. These two are None for a converter that
            has no use for them, such as `edit`; `hifigan-small` has both.
    """

    f0: np.ndarray
    emotion: np.ndarray
    units: np.ndarray | None = None
    speaker: np.ndarray | None = None

    def between(self, start: float, end: float) -> "PhraseDescription":
        """With the F0 and the units of these seconds alone."""
        hops = slice(round(start / HOP_SECONDS), round(end / HOP_SECONDS) + 1)
        frames = slice(round(start / FRAME_SECONDS), round(end / FRAME_SECONDS))
        units = None if self.units is None else self.units[frames]
        return replace(self, f0=self.f0[hops], units=units)


class PhraseConverter(Protocol):
    applies_pitch_and_rate: bool
    is_thread_safe: bool

    @property
    def controls(self) -> Controls: ...

    def checked_target(self, target: Target, sample_rate: int) -> Target: ...

    def extract(self, phrase: Recording) -> tuple[Recognition, Any]: ...

    def render(self, phrase: Recording, features: Any, target: PhraseTarget) -> Rendered: ...

    def describe(self, phrase: Recording, features: Any) -> PhraseDescription: ...
