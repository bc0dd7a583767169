"""From FFmpeg's frames to blocks of floats at one rate and in one layout."""

import av
import numpy as np

from emoconv.audio.buffer import BLOCK_SAMPLES


class Floats:
    def __init__(self, first: av.AudioFrame, layout: av.AudioLayout, rate: int) -> None:
        """For frames like `first`."""
        self._channels, self._fifo = layout.nb_channels, av.AudioFifo()
        # Setting a resampler up takes longer than decoding a sentence.
        plain = (first.format.name, first.layout.name, first.rate) == ("s16", layout.name, rate)
        self._resampler = None if plain else av.AudioResampler("flt", layout, rate, BLOCK_SAMPLES)

    def blocks(self, frame: av.AudioFrame | None) -> list[np.ndarray]:
        """Those that are full, each (time, channels). None flushes."""
        if self._resampler:
            return [*map(self._samples, self._resampler.resample(frame))]
        if frame:
            self._fifo.write(frame)
        if (not frame or self._fifo.samples >= BLOCK_SAMPLES) and (block := self._fifo.read()):
            return [self._samples(block) * np.float32(2**-15)]
        return []

    def _samples(self, frame: av.AudioFrame) -> np.ndarray:
        return frame.to_ndarray().reshape(-1, self._channels)
