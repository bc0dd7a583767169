"""Whether a stream's present sound is a voice, and not music. All lengths are in hops of 10 ms."""

import numpy as np
import torch

from emoconv.dsp.f0 import F0_HOP
from emoconv.dsp.live import slide
from emoconv.segmentation.voice_activity import CONTEXT, HOP, LstmState, chunk_probabilities

_INTERVAL = 3  # about the detector's own hop
_OPENS, _HOLDS = 0.4, 0.15  # probabilities of speech
_HANGOVER = 25
_WORKING_PEAK, _MOST_GAIN, _PEAK_DECAY = 0.4, 200.0, 0.97  # the detector misses faint speech
_CLEAN = 0.9  # the periodicity of one voice alone
_LEGATO = 0.04  # octaves from hop to hop; a new note leaps further
_HELD_AFTER, _QUIET = (
    4,
    0.1,
)  # a held vowel has lasted so long, and rose from this share of its peak


class SpeechGate:
    """Silero VAD opens it. So does a vowel held from silence on, which that model misses."""

    def __init__(self) -> None:
        self._state: LstmState | None = None
        self._hops, self._open_for, self._peak = 0, 0, 0.0
        self._held, self._last_hertz = 0, 0.0
        self._peaks = np.zeros(3 * _HELD_AFTER)

    def is_open(self, heard: np.ndarray, hertz: float, periodicity: float) -> bool:
        """Once a hop, with the newest samples at 16 kHz and what the pitch tracker finds there."""
        self._hops = self._hops + 1
        self._open_for = max(self._open_for - 1, 0)
        if self._hops % _INTERVAL == 0:
            threshold = _HOLDS if self._open_for else _OPENS
            if self._probability(heard[-CONTEXT - HOP :]) > threshold:
                self._open_for = _HANGOVER
        return self._is_held(heard, hertz, periodicity) or self._open_for > 0

    def _probability(self, chunk: np.ndarray) -> float:
        self._peak = max(float(np.abs(chunk).max()), _PEAK_DECAY * self._peak)
        gain = _WORKING_PEAK / max(self._peak, _WORKING_PEAK / _MOST_GAIN)
        probabilities, self._state = chunk_probabilities(
            torch.from_numpy(gain * chunk)[None], self._state
        )
        return float(probabilities[0])

    def _is_held(self, heard: np.ndarray, hertz: float, periodicity: float) -> bool:
        slide(self._peaks, np.abs(heard[-F0_HOP:]).max(keepdims=True))
        may_begin = self._open_for or self._peaks.min() <= _QUIET * self._peaks.max()
        if not hertz or periodicity < _CLEAN:
            self._held = 0
        elif self._held and abs(np.log2(hertz / self._last_hertz)) < _LEGATO:
            self._held += 1
        else:
            self._held = int(bool(may_begin))
        self._last_hertz = hertz
        return self._held >= _HELD_AFTER
