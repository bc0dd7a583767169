"""Live conversion: blocks of any size in, and as many samples out."""

from typing import Any, Protocol

import numpy as np

from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.pipeline.interface import PhraseConverter

_LARGEST_SAMPLE = 1e3  # times full scale; no microphone gives more


class HopConverter(Protocol):
    sample_rate: int
    hop: int  # samples
    delay: int  # by which a hop's result lags it

    @property
    def arousal(self) -> float | None: ...

    def step(self, samples: np.ndarray, target: Target) -> np.ndarray:
        """(hop,) -> (hop,)."""


class Stream:
    """Made by `Converter.stream`. Its output does not depend on the sizes of its blocks."""

    def __init__(self, converter: PhraseConverter, hops: HopConverter, target: Target) -> None:
        self._converter, self._hops = converter, hops
        self._waiting = np.empty(0, np.float32)
        self._ready = np.zeros(hops.hop, np.float32)
        self.change(target)

    @property
    def latency(self) -> float:
        """The seconds by which the output lags."""
        return (self._hops.hop + self._hops.delay) / self._hops.sample_rate

    @property
    def arousal(self) -> float | None:
        """The level that it hears in the source; None until someone has spoken."""
        return self._hops.arousal

    def change(self, arousal: Target | float | None = None, **fields: Any) -> None:
        """Glide to another target, given as for `Converter.convert`. Any thread may call it.

        Raises:
            EmoconvError: The model cannot take the target; the last one then holds.

        >>> emoconv.load_converter().stream(16000, shift=2).change(emotion="sad")
        """
        target = self._converter.checked_target(Target.of(arousal, fields), self._hops.sample_rate)
        if target.changes_rate:
            raise EmoconvError("a stream keeps its timing, and takes no rate")
        if target.focus:
            raise EmoconvError("a stream cannot stress a word")
        self._target = target

    def push(self, block: Any) -> np.ndarray:
        """Floats (time,) with full scale at 1 -> as many, float32 and `latency` later.

        Raises:
            EmoconvError: The block is not that. The stream goes on as if it had not come.

        >>> emoconv.load_converter().stream(48000, 6).push([0.0] * 480).dtype
        dtype('float32')
        """
        samples, hop = np.asarray(block), self._hops.hop
        if samples.ndim != 1 or samples.dtype.kind != "f":
            raise EmoconvError(
                f"a block is floats shaped (time,), not {samples.dtype} {samples.shape}"
            )
        if not (np.abs(samples) <= _LARGEST_SAMPLE).all():
            raise EmoconvError(
                "a block holds samples that are not finite, or far beyond the full scale of 1"
            )
        waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        whole = len(waiting) // hop * hop
        hops = [self._hops.step(each, self._target) for each in waiting[:whole].reshape(-1, hop)]
        ready = np.concatenate([self._ready, *hops], dtype=np.float32)
        self._waiting = waiting[whole:].copy()
        self._ready = ready[len(samples) :].copy()
        return ready[: len(samples)]

    def flush(self) -> np.ndarray:
        """What is still under way, at the end of the source.

        >>> emoconv.load_converter().stream(16000, 6).flush().shape
        (720,)
        """
        return self.push(np.zeros(self._hops.hop + self._hops.delay, np.float32))
