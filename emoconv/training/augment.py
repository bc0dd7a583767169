"""Other rooms and microphones for a clip, so that a recognizer learns the voice instead."""

import io
from collections.abc import Callable, Collection
from typing import Literal

import numpy as np
import soundfile
from scipy import fft, ndimage, signal

from emoconv.audio.recording import SPEECH_RATE, resample

Augmentation = Literal["drying", "speed", "reverberation", "colour", "noise", "gain", "codec"]
ROOM: tuple[Augmentation, ...] = ("reverberation", "colour", "noise")

_COLOUR_KNOTS_HZ = (50, 150, 400, 1000, 2500, 5000, 8000)
_TELEPHONE_RATE = 8_000
_PCM_STEPS = 2**15


def rerecord(
    speech: np.ndarray, random: np.random.Generator, kinds: Collection[Augmentation] = ROOM
) -> np.ndarray:
    """(time,) at 16 kHz changed at random, in the order that sound travels."""
    for kind, (chance, change) in _CHANGES.items():
        if kind in kinds and (chance == 1 or random.random() < chance):
            speech = change(speech, random)
    return speech.astype(np.float32)


def mp3(speech: np.ndarray, compression: float) -> np.ndarray:
    """(time,) at 16 kHz, coded and decoded. `compression` runs from 0 (best) towards 1."""
    scale = 0.9 / np.abs(speech).max()
    coded = io.BytesIO()
    soundfile.write(coded, speech * scale, SPEECH_RATE, format="MP3", compression_level=compression)
    coded.seek(0)
    return _with_length(soundfile.read(coded, dtype="float32")[0] / scale, len(speech))


def as_16_bits(speech: np.ndarray) -> np.ndarray:
    return np.round(speech.clip(-1, 1) * _PCM_STEPS) / _PCM_STEPS


def with_noise(speech: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    return speech + noise / noise.std() * speech.std() * 10 ** (-snr_db / 20)


def _dry(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Towards a close microphone, by spectral subtraction of the noise and the room's tail."""
    transform = signal.ShortTimeFFT(signal.get_window("hann", 512), 128, SPEECH_RATE)
    spectrum = transform.stft(speech)
    power = ndimage.uniform_filter(np.abs(spectrum) ** 2, 3) + 1e-20
    noise = random.uniform(1.5, 4) * np.quantile(power, 0.15, axis=1, keepdims=True)
    tail = random.uniform(0.1, 0.5) * np.pad(power, ((0, 0), (6, 0)))[:, :-6]  # 50 ms before
    gains = np.maximum(1 - (noise + tail) / power, 10 ** (-random.uniform(15, 30) / 20))
    return transform.istft(spectrum * ndimage.uniform_filter(gains, 3), k1=len(speech))


def _change_speed(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As another speaker's size: pitch, formants and pace move together, by up to 12%."""
    return resample(speech, SPEECH_RATE, int(SPEECH_RATE * np.exp(random.uniform(-0.12, 0.12))))


def _reverberate(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    length = int(random.uniform(0.15, 0.6) * SPEECH_RATE)  # until it has died away by 60 dB
    response = random.standard_normal(length) * np.logspace(0, -3, length)
    response *= 10 ** (-random.uniform(3, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(speech, response)[: len(speech)]


def _colour(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return _filtered(speech, random.normal(0, 3, len(_COLOUR_KNOTS_HZ)))


def _add_noise(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    slope = np.linspace(0, -random.uniform(0, 40), len(_COLOUR_KNOTS_HZ))
    noise = _filtered(random.standard_normal(len(speech)), slope)
    return with_noise(speech, noise, random.uniform(10, 35))


def _change_gain(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Models level their input, so a gain leaves only its rounding noise or its clipping."""
    return as_16_bits(speech / np.abs(speech).max() * 10 ** (random.uniform(-45, 6) / 20))


def _code(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if random.random() < 0.75:
        return mp3(speech, random.uniform(0.3, 0.95))
    narrow = resample(speech, SPEECH_RATE, _TELEPHONE_RATE)
    return _with_length(resample(narrow, _TELEPHONE_RATE, SPEECH_RATE), len(speech))


def _filtered(samples: np.ndarray, gains_db: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(samples), real=True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / SPEECH_RATE), 1)
    gains = 10 ** (np.interp(np.log(hertz), np.log(_COLOUR_KNOTS_HZ), gains_db) / 20)
    return fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]


def _with_length(samples: np.ndarray, length: int) -> np.ndarray:
    return np.pad(samples[:length], (0, max(length - len(samples), 0)))


# Each with its chance.
_CHANGES: dict[str, tuple[float, Callable[[np.ndarray, np.random.Generator], np.ndarray]]] = {
    "drying": (0.7, _dry),
    "speed": (0.7, _change_speed),
    "reverberation": (0.3, _reverberate),
    "colour": (1, _colour),
    "noise": (0.7, _add_noise),
    "gain": (0.4, _change_gain),
    "codec": (0.4, _code),
}
