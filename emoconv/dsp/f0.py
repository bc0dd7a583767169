"""A pitch tracker after Boersma (1993): autocorrelation peaks, then the smoothest path."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE
from emoconv.dsp.knocks import loudest_speech
from emoconv.util.compiled import compiled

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
_VOWEL_BINS = slice(20, 218)  # 0.3 to 3.4 kHz
_AUDIBLE_BACKGROUND_DB = (-19.0, -15.0)  # from where it is taken out, and from where fully
_FEWEST_HOPS = 70  # that tell a background from speech
# Of a bin's power that is background: in the bass, which a voice can best spare, and above it.
_HALVING_SHARES, _BASS_BINS = (0.06, 0.1), (7, 18)
_CLEAR, _FEWEST_CLEAR_HOPS = _VOICING_THRESHOLD + _SURE, 10
_REMEMBERED_HOPS, _ADAPTING_HOPS = 600, 5
_LOUDEST_ROOM = 0.02  # of full scale


class Pitch(NamedTuple):
    """Each (steps,)."""

    log_f0: np.ndarray  # log hertz, bridged where unvoiced
    voiced: np.ndarray


def track_f0(speech: np.ndarray) -> np.ndarray:
    """(time,) at 16 kHz -> (time // 160 + 1,) hertz, 0 where unvoiced; frame i is at 10 i ms."""
    windows = sliding_window_view(np.pad(speech, F0_WINDOW // 2), F0_WINDOW)[::F0_HOP]
    blocks = []
    for block in np.array_split(windows, 1 + len(windows) // _BLOCK_HOPS):
        power, peak = _spectra(block)
        gains = _background_gains(power)
        blocks.append((*_candidates(power * gains), _peaks_after(gains, power, peak)))
    hertz, strength, peak = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    relative = peak / (min(np.quantile(peak, 0.99), loudest_speech(peak, HOP_SECONDS)) + 1e-12)
    silence = np.clip(_ABOVE_BACKGROUND * np.quantile(relative, 0.1), *_SILENCE_LIMITS)
    unvoiced = _unvoiced_strength(relative, silence)
    sure = strength.max(axis=1) > unvoiced + _SURE
    if sure.any():
        strength -= _straying(hertz, np.median(hertz[sure, strength[sure].argmax(axis=1)]))
    return _best_path(hertz, strength, unvoiced)


class PitchFollower:
    """The same tracker for a stream: each hop is settled at once, on what came before it."""

    def __init__(self) -> None:
        self._power = np.zeros((_REMEMBERED_HOPS, _FFT_SIZE // 2 + 1), np.float32)
        self._peaks = np.zeros(_REMEMBERED_HOPS, np.float32)
        self._count = 0
        self._gains = np.ones(_FFT_SIZE // 2 + 1, np.float32)
        self._silence = _LOUDEST_ROOM
        self._hertz = np.full((2, _CANDIDATES), USUAL_HZ, np.float32)
        self._scores = np.zeros(_CANDIDATES + 1)
        self._clearest = np.zeros(_REMEMBERED_HOPS, np.float32)
        self._usual_hz = 0.0

    def follow(self, window: np.ndarray) -> tuple[float, float]:
        """(`F0_WINDOW`,) at 16 kHz -> hertz at its middle, 0 if unvoiced, and how periodic."""
        power, peak = _spectra(window[None])
        place, self._count = self._count % _REMEMBERED_HOPS, self._count + 1
        self._power[place], self._peaks[place] = power[0], peak[0]
        if place % _ADAPTING_HOPS == 0:
            self._adapt()
        hertz, strength = _candidates(power * self._gains)
        # The clearest candidate, and not the chosen one, or a first error would hold for ever.
        self._clearest[place] = hertz[0, strength.argmax()] * (strength.max() > _CLEAR)
        if self._usual_hz:
            strength -= _straying(hertz, self._usual_hz)
        self._hertz = np.concatenate([self._hertz[1:], hertz])
        unvoiced = _unvoiced_strength(_peaks_after(self._gains, power, peak), self._silence)
        gains = np.append(strength, unvoiced)
        scores = (self._scores + _transitions(self._hertz)[1]).max(axis=1) + gains
        self._scores, best = scores - scores.max(), int(scores.argmax())
        if best == _CANDIDATES:
            return 0.0, 0.0
        return float(hertz[0, best]), float(strength[0].max())

    def _adapt(self) -> None:
        """To the background and the speech of the last seconds."""
        power = self._power[: self._count]
        self._gains = _background_gains(power)
        peaks = _peaks_after(self._gains, power, self._peaks[: self._count])
        loudest = min(peaks.max(), loudest_speech(peaks, HOP_SECONDS)) + 1e-12
        silence = max(_ABOVE_BACKGROUND * np.quantile(peaks, 0.1), _SILENCE_LIMITS[0] * loudest)
        # Before anyone has spoken, the loudest sound is the room's.
        self._silence = min(silence, max(_SILENCE_LIMITS[1] * loudest, _LOUDEST_ROOM))
        # A bass line is clear too, but weak once its gains are low.
        heard = self._clearest[: self._count]
        weights = np.minimum(peaks, loudest) ** 2 * (heard > 0)
        if np.count_nonzero(weights) >= _FEWEST_CLEAR_HOPS:
            self._usual_hz = float(np.quantile(heard, 0.5, weights=weights, method="inverted_cdf"))


def _spectra(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each one's power in the passband, (frames, bins), and its peak amplitude."""
    window, passband, _ = _weights()
    padded = np.zeros((len(windows), _FFT_SIZE), np.float32)
    tapered = padded[:, :F0_WINDOW]
    np.subtract(windows, windows.mean(axis=1, keepdims=True), out=tapered)
    tapered *= window
    power = np.abs(fft.rfft(padded))
    power *= power * passband
    return power, np.maximum(tapered.max(axis=1), -tapered.min(axis=1))


def _background_gains(power: np.ndarray) -> np.ndarray:
    """(frames, bins) -> (bins,): low where the pauses sound as loud as the speech.

    A bass line or a hum is more periodic than a voice, but the voice's higher harmonics still give
    its pitch. All gains are 1 in a quiet room.
    """
    if len(power) < _FEWEST_HOPS:
        return np.ones(power.shape[1], np.float32)
    of_vowels = power[:, _VOWEL_BINS].sum(axis=1)
    weights = np.sqrt(np.minimum(of_vowels, np.quantile(of_vowels, 0.97))) + 1e-15
    speech = weights @ power / weights.sum() + 1e-20
    in_pauses = power[of_vowels <= np.quantile(of_vowels, 0.2)]
    background_db = 10 * np.log10(np.median(in_pauses.sum(axis=1)) / speech.sum() + 1e-20)
    need = np.interp(background_db, _AUDIBLE_BACKGROUND_DB, (0, 1))
    pauses = in_pauses.mean(axis=0)
    share = uniform_filter1d(pauses, 3) / uniform_filter1d(speech, 3).clip(1e-20)
    halving = np.interp(np.arange(len(share)), _BASS_BINS, _HALVING_SHARES)
    gains = 1 / (1 + (need * share.clip(0, 3) / halving) ** 2)
    return (gains / gains.max()).astype(np.float32)


def _peaks_after(gains: np.ndarray, power: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    return peaks * np.sqrt(power @ gains / (power.sum(axis=1) + 1e-30))


def _unvoiced_strength(peak: np.ndarray, silence: float) -> np.ndarray:
    return _VOICING_THRESHOLD + np.maximum(0, 2 - peak * (1 + _VOICING_THRESHOLD) / silence)


def _straying(hertz: np.ndarray, usual: float) -> np.ndarray:
    return _STRAY_COST * np.maximum(0, np.abs(np.log2(hertz / usual)) - _STRAY_OCTAVES)


def bridged_log_f0(f0: np.ndarray) -> Pitch:
    """Of each hop of a track."""
    voiced = np.flatnonzero(f0)
    if not len(voiced):
        return Pitch(np.full(len(f0), np.log(USUAL_HZ), dtype=np.float32), f0 > 0)
    log_f0 = np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced]))
    return Pitch(log_f0.astype(np.float32), f0 > 0)


def log_f0_of_frames(f0: np.ndarray, frames: int) -> Pitch:
    """The same for each of so many 20 ms frames."""
    log_f0, voiced = bridged_log_f0(f0)
    hops = HOPS_A_FRAME * np.arange(frames)
    return Pitch(log_f0[hops], voiced[hops])


def pitch_of(f0: np.ndarray, frames: np.ndarray) -> Pitch:
    """The same for each hop of the frames with those numbers."""
    log_f0, voiced = bridged_log_f0(f0)
    hops = (HOPS_A_FRAME * frames[:, None] + np.arange(HOPS_A_FRAME)).flatten()
    return Pitch(log_f0[hops], voiced[hops])


def _candidates(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames, bins) -> hertz and strength, each (frames, candidates)."""
    first, last = int(SPEECH_RATE / HIGHEST_HZ), _LONGEST_LAG
    correlation = _autocorrelation(power) / _weights()[2]
    before, here, after = (correlation[:, first + shift : last + 1 + shift] for shift in (-1, 0, 1))
    peaks = frames, lags = np.nonzero((here > before) & (here >= after))
    before, here, after = before[peaks], here[peaks], after[peaks]
    offset = (after - before) / (2 * np.maximum(2 * here - before - after, 1e-9))
    height = np.minimum(here + offset * (after - before) / 4, 1)
    # Each frame's peaks side by side, and after them candidates that never win.
    columns = np.arange(len(frames)) - np.searchsorted(frames, frames)
    shape = len(power), max(columns.max(initial=0), _CANDIDATES) + 1
    f0, strength = np.full(shape, USUAL_HZ, np.float32), np.full(shape, -10, np.float32)
    f0[frames, columns] = hertz = SPEECH_RATE / (first + lags + offset)
    strength[frames, columns] = height + _OCTAVE_COST * np.log2(hertz / _PLAIN_HZ)
    best = np.argsort(-strength, axis=1)[:, :_CANDIDATES]
    return np.take_along_axis(f0, best, axis=1), np.take_along_axis(strength, best, axis=1)


@cache
def _weights() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window, each bin's gain, and the window's own autocorrelation."""
    window = np.hanning(F0_WINDOW).astype(np.float32)
    hertz = fft.rfftfreq(_FFT_SIZE, 1 / SPEECH_RATE).astype(np.float32)
    # Rumble looks periodic at every lag, and hiss hides the harmonics of a weak voice.
    passband = np.clip((hertz - 30) / 50, 0, 1) / (1 + (hertz / 1500) ** 2)
    return window, passband, _autocorrelation(np.abs(fft.rfft(window[None], _FFT_SIZE)) ** 2)


def _autocorrelation(power: np.ndarray) -> np.ndarray:
    correlation = fft.irfft(power)[:, : _LONGEST_LAG + 2]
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
    states = _viterbi(gains.astype(np.float64), steps)
    return np.pad(hertz, ((0, 0), (0, 1)))[np.arange(len(hertz)), states]


@compiled
def _viterbi(gains: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """From each state's (hops, states) and the `_transitions` to the best (hops,) states."""
    hops, count = gains.shape
    scores, origins = gains.copy(), np.zeros((hops, count), np.int64)
    for hop in range(1, hops):
        for state in range(count):
            best = -np.inf
            for origin in range(count):
                score = scores[hop - 1, origin] + steps[hop, state, origin]
                if score > best:
                    best, origins[hop, state] = score, origin
            scores[hop, state] += best
    states = np.full(hops, scores[-1].argmax())
    for hop in range(hops - 1, 0, -1):
        states[hop - 1] = origins[hop, states[hop]]
    return states
