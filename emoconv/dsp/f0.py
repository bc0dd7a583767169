"""A pitch tracker after Boersma (1993): autocorrelation peaks, then the smoothest path."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE

F0_HOP = 160  # samples: 10 ms, half an encoder frame
HOP_SECONDS = F0_HOP / SPEECH_RATE
HOPS_A_FRAME = FRAME_SAMPLES // F0_HOP
LOWEST_HZ = 60.0
HIGHEST_HZ = 1300.0  # a scream, or a child at play
HIGHEST_VOICE_HZ = 1100.0  # that a conversion raises one to
USUAL_HZ = 150.0

F0_WINDOW = 720  # about three periods of the lowest pitch
_FFT_SIZE = 1024
_LONGEST_LAG = int(SPEECH_RATE / LOWEST_HZ)
_CANDIDATES = 6
_BLOCK_HOPS = 2000
_VOICING_THRESHOLD = 0.42
_SILENCE_LIMITS = (0.03, 0.15)  # of the peak amplitude
_ABOVE_BACKGROUND = 1.8  # a room's hum is periodic too
_PLAIN_HZ = 700.0  # where a candidate gets neither a cost nor a bonus
_OCTAVE_COST = 0.015  # a periodic signal also repeats at twice its period
_JUMP_COST = 0.45  # for an octave between neighbouring frames
_SWITCH_COST = 0.16  # between voiced and unvoiced
_STRAY_OCTAVES = 0.8  # from the recording's median; further costs extra
_STRAY_COST = 0.3
_SURE = 0.2  # above the strength of no voice
_REMEMBERED_HOPS = 600
_LOUDEST_ROOM = 0.02  # of full scale


def track_f0(speech: np.ndarray) -> np.ndarray:
    """(time,) at 16 kHz -> (time // 160 + 1,) hertz, 0 where unvoiced; frame i is at 10 i ms."""
    windows = sliding_window_view(np.pad(speech, F0_WINDOW // 2), F0_WINDOW)[::F0_HOP]
    blocks = [
        _candidates(windows[start : start + _BLOCK_HOPS])
        for start in range(0, len(windows), _BLOCK_HOPS)
    ]
    hertz, strength, peak = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    relative = peak / (np.quantile(peak, 0.99) + 1e-12)
    silence = np.clip(_ABOVE_BACKGROUND * np.quantile(relative, 0.1), *_SILENCE_LIMITS)
    unvoiced = _unvoiced_strength(relative, silence)
    sure = strength.max(axis=1) > unvoiced + _SURE
    if sure.any():
        strength -= _straying(hertz, np.median(hertz[sure, strength[sure].argmax(axis=1)]))
    return _best_path(hertz, strength, unvoiced)


class PitchFollower:
    """The same tracker for a stream: each hop is settled at once, on what came before it."""

    def __init__(self) -> None:
        self._peaks, self._count = np.zeros(_REMEMBERED_HOPS, np.float32), 0
        self._hertz = np.full((2, _CANDIDATES), USUAL_HZ, np.float32)
        self._scores = np.zeros(_CANDIDATES + 1)

    def follow(self, window: np.ndarray, usual_hz: float | None) -> float:
        """(`F0_WINDOW`,) at 16 kHz -> hertz at its middle, 0 if unvoiced."""
        hertz, strength, peak = _candidates(window[None])
        self._peaks[self._count % _REMEMBERED_HOPS], self._count = peak[0], self._count + 1
        peaks = self._peaks[: self._count]
        loudest, floor = (
            peaks.max() + 1e-12,
            np.partition(peaks, len(peaks) // 10)[len(peaks) // 10],
        )
        silence = max(_ABOVE_BACKGROUND * floor, _SILENCE_LIMITS[0] * loudest)
        # Before anyone has spoken, the loudest sound is the room's.
        silence = min(silence, max(_SILENCE_LIMITS[1] * loudest, _LOUDEST_ROOM))
        if usual_hz:
            strength -= _straying(hertz, usual_hz)
        self._hertz = np.concatenate([self._hertz[1:], hertz])
        gains = np.append(strength, _unvoiced_strength(peak, silence))
        scores = (self._scores + _transitions(self._hertz)[1]).max(axis=1) + gains
        self._scores, best = scores - scores.max(), int(scores.argmax())
        return float(hertz[0, best]) if best < _CANDIDATES else 0.0


def _unvoiced_strength(peak: np.ndarray, silence: float) -> np.ndarray:
    return _VOICING_THRESHOLD + np.maximum(0, 2 - peak * (1 + _VOICING_THRESHOLD) / silence)


def _straying(hertz: np.ndarray, usual: float) -> np.ndarray:
    return _STRAY_COST * np.maximum(0, np.abs(np.log2(hertz / usual)) - _STRAY_OCTAVES)


def bridged_log_f0(f0: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From a track to its log hertz, bridged where unvoiced, and its voicing."""
    voiced = np.flatnonzero(f0)
    if not len(voiced):
        return np.full(len(f0), np.log(USUAL_HZ), dtype=np.float32), f0 > 0
    log_f0 = np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced]))
    return log_f0.astype(np.float32), f0 > 0


def log_f0_of_frames(f0: np.ndarray, windows: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for each 20 ms frame."""
    log_f0, voiced = bridged_log_f0(f0)
    places = 2 * np.arange(windows)
    return log_f0[places], voiced[places]


def _candidates(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hertz and strength, each (frames, candidates), and each frame's peak amplitude."""
    window, passband, own_correlation = _weights()
    windows = (windows - windows.mean(axis=1, keepdims=True)) * window
    first, last = int(SPEECH_RATE / HIGHEST_HZ), _LONGEST_LAG
    correlation = _autocorrelation(windows, passband) / own_correlation

    before, here, after = (correlation[:, first + shift : last + 1 + shift] for shift in (-1, 0, 1))
    is_peak = (here > before) & (here >= after)
    offset = np.where(
        is_peak, (after - before) / (2 * np.maximum(2 * here - before - after, 1e-9)), 0
    )
    height = np.minimum(here + offset * (after - before) / 4, 1)
    f0 = SPEECH_RATE / (np.arange(first, last + 1, dtype=np.float32) + offset)
    strength = np.where(is_peak, height + _OCTAVE_COST * np.log2(f0 / _PLAIN_HZ), -10.0)
    best = np.argpartition(-strength, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    return (
        np.take_along_axis(f0, best, axis=1),
        np.take_along_axis(strength, best, axis=1),
        np.abs(windows).max(axis=1),
    )


@cache
def _weights() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window, each bin's gain, and the window's own autocorrelation."""
    window = np.hanning(F0_WINDOW).astype(np.float32)
    hertz = fft.rfftfreq(_FFT_SIZE, 1 / SPEECH_RATE).astype(np.float32)
    # Rumble looks periodic at every lag, and hiss hides the harmonics of a weak voice.
    passband = np.clip((hertz - 30) / 50, 0, 1) / (1 + (hertz / 1500) ** 2)
    return window, passband, _autocorrelation(window[None], 1.0)


def _autocorrelation(windows: np.ndarray, passband: np.ndarray | float) -> np.ndarray:
    power = np.abs(fft.rfft(windows, _FFT_SIZE)) ** 2
    correlation = fft.irfft(power * passband)[:, : _LONGEST_LAG + 2]
    return correlation / (correlation[:, :1] + 1e-20)


def _transitions(hertz: np.ndarray) -> np.ndarray:
    """From each state of the frame before (last axis) to each of this frame's."""
    octaves = np.log2(hertz)
    steps = np.full((len(hertz), _CANDIDATES + 1, _CANDIDATES + 1), -_SWITCH_COST, np.float32)
    steps[:, -1, -1] = 0
    steps[1:, :-1, :-1] = -_JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None])
    return steps


def _best_path(hertz: np.ndarray, strength: np.ndarray, unvoiced: np.ndarray) -> np.ndarray:
    """Viterbi over the candidates, with 'unvoiced' as one more."""
    gains = np.column_stack([strength, unvoiced])
    steps = _transitions(hertz)
    steps += gains[:, :, None]
    scores = gains.astype(np.float64)
    for hop in range(1, len(gains)):
        np.maximum.reduce(scores[hop - 1] + steps[hop], axis=1, out=scores[hop])
    origins = (np.roll(scores, 1, axis=0)[:, None] + steps).argmax(axis=2)
    f0 = np.zeros(len(gains), dtype=np.float32)
    state = scores[-1].argmax()
    for hop in reversed(range(len(gains))):
        if state < _CANDIDATES:
            f0[hop] = hertz[hop, state]
        state = origins[hop, state]
    return f0


def pitch_of(f0: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log hertz and voicing of each 10 ms of those frames."""
    log_f0, voiced = bridged_log_f0(f0)
    hops = (HOPS_A_FRAME * frames[:, None] + np.arange(HOPS_A_FRAME)).flatten()
    return log_f0[hops], voiced[hops]
