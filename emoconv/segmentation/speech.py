"""Which frames of a recording hold speech. All lengths here are in frames of 20 ms.

Silero VAD decides where it is sure. What it passes over gets a closer look, and what it only
suspects must not sound like music.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SILENT_PEAK, SPEECH_RATE, resample
from emoconv.dsp.knocks import without_knocks
from emoconv.dsp.power import active_power, true_runs, within_range
from emoconv.dsp.texture import denoised, is_cry, is_held_vowel, steadiness
from emoconv.errors import NoSpeech
from emoconv.segmentation.voice_activity import speech_probabilities
from emoconv.util.threads import on_threads

BLOCK_FRAMES = 1500  # at a time
SHORTEST_WORD = 6
SHORT_PAUSE = 10

_WARM_UP_FRAMES = 100
_CERTAIN, _SURE, _POSSIBLE = 0.9, 0.5, 0.2  # probabilities
_BEYOND_DOUBT = 0.98  # a word on one note is as steady as music, but far likelier speech
_CERTAIN_FRAMES, _NEARBY_FRAMES = 25, 150  # so many within so many settle it
_LEAST_FRAMES = 12
_SHORTEST_GAP, _CLOSER_FRAMES = 25, 400
_SLOWINGS = (1.35, 1.8)  # bring a very high voice down to those that the model knows
_SURE_WHEN_DENOISED = 30  # frames; denoising makes noise warble
_MUSICAL = 0.25  # steadiness
_LONGEST_TAIL = 60
_TAIL_POWER = 0.1  # of the speech before it
_SOUND_RANGE_DB = 30.0
_STANDING_OUT = 2.5  # in power


class Activity(NamedTuple):
    speech: np.ndarray  # (frames,) flags
    power: np.ndarray  # (frames,)


def find_speech(buffer: AudioBuffer) -> Activity:
    """Raises `EmoconvError` where there is none."""
    probabilities, power = _first_look(buffer)
    speech = _stretches(probabilities)
    certain = ndimage.uniform_filter1d(
        1.0 * (probabilities > _CERTAIN), _NEARBY_FRAMES, mode="constant"
    )
    settled = ndimage.maximum_filter1d(certain * _NEARBY_FRAMES > _CERTAIN_FRAMES, _NEARBY_FRAMES)
    for start, end in true_runs(speech):
        beyond_doubt = (probabilities[start:end] > _BEYOND_DOUBT).sum() >= _LEAST_FRAMES
        if not (beyond_doubt or settled[start:end].any()):
            speech[start:end] = not _is_musical(buffer, start, end)
    speech = _with_tails(speech, power) | _with_tails(speech[::-1], power[::-1])[::-1]
    # With so little found, the whole recording gets the closer look.
    for start, end in true_runs(~speech | (speech.sum() < _CERTAIN_FRAMES)):
        if end - start >= _SHORTEST_GAP:
            for piece in np.array_split(
                np.arange(start, end), math.ceil((end - start) / _CLOSER_FRAMES)
            ):
                if not (settled.any() and _is_steady(power[piece])):
                    speech[piece] |= _closer_look(buffer, int(piece[0]), power[piece])
    if speech.sum() < _LEAST_FRAMES:
        speech = within_range(torch.from_numpy(power), _SOUND_RANGE_DB).numpy()
        first = int(speech.argmax())
        sound = _sound(buffer, first, first + BLOCK_FRAMES)
        if len(power) > 2 * _LEAST_FRAMES and not (is_held_vowel(sound) or is_cry(sound)):
            name = buffer.name or "the samples"
            raise NoSpeech(f"{name}: holds no speech, only other sound such as music or noise")
    return Activity(speech, power)


def _sound(buffer: AudioBuffer, start: int, end: int) -> np.ndarray:
    return buffer.between(start * FRAME_SECONDS, end * FRAME_SECONDS).speech


def _first_look(buffer: AudioBuffer) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's probability of speech, and its power."""
    count = int(buffer.seconds / FRAME_SECONDS + 1e-6)

    def of_block(start: int) -> np.ndarray:
        first = max(start - _WARM_UP_FRAMES, 0)
        end = min(start + BLOCK_FRAMES, count)
        sound = _sound(buffer, first, start + BLOCK_FRAMES + 1)
        sound = without_knocks(sound[:, None], SPEECH_RATE)[:, 0]
        with_warm_up = np.stack([speech_probabilities(sound), _swing(sound)])
        found = with_warm_up[:, start - first : end - first]
        return np.pad(found, ((0, 0), (0, end - start - found.shape[1])))

    blocks = on_threads(of_block, range(0, count, BLOCK_FRAMES))
    probabilities, power = np.concatenate([*blocks], axis=1)
    return probabilities, power


def _closer_look(buffer: AudioBuffer, start: int, power: np.ndarray) -> np.ndarray:
    """At its own volume and without the louder voice before it in mind, slowed and denoised."""
    speech = np.zeros(len(power), bool)
    if power.max() < SILENT_PEAK**2:
        return speech
    sound = _sound(buffer, start, start + len(power) + 1)
    frames = np.arange(len(power))
    looks = []
    for slowing in (1, *_SLOWINGS):
        slowed = speech_probabilities(resample(sound, SPEECH_RATE, round(slowing * SPEECH_RATE)))
        looks.append(slowed.take((frames * slowing).astype(int), mode="clip"))
    clean = speech_probabilities(denoised(sound)).take(frames, mode="clip")
    if (clean > _SURE).sum() >= _SURE_WHEN_DENOISED:
        looks.append(clean)
    probabilities = np.max(looks, axis=0)
    for first, last in true_runs(_stretches(probabilities)):
        sure = (probabilities[first:last] > _SURE).sum()
        speech[first:last] = sure >= _LEAST_FRAMES and not _is_musical(
            buffer, start + first, start + last
        )
    if speech.any():  # weak speech is noticed only in part, and the sound round it is the rest
        audible = ndimage.maximum_filter1d(
            power > _TAIL_POWER * np.median(power[speech]), SHORT_PAUSE
        )
        for first, last in true_runs(audible):
            if speech[first:last].any() and (first or last < len(power)):
                speech[first:last] |= power[first:last] > _TAIL_POWER * np.median(power[speech])
    return speech


def _is_steady(power: np.ndarray) -> bool:
    """Whether no word would fit in what stands out from the background."""
    smooth = ndimage.uniform_filter1d(power, 3)
    return bool((smooth > _STANDING_OUT * np.quantile(smooth, 0.25)).sum() < SHORTEST_WORD)


def _is_musical(buffer: AudioBuffer, start: int, end: int) -> bool:
    sound = _sound(buffer, start - _SHORTEST_GAP, end + _SHORTEST_GAP)
    return steadiness(sound) > _MUSICAL


def _swing(speech: np.ndarray) -> np.ndarray:
    """Each frame's power round its own mean: digital silence beside an offset is still silence."""
    return speech[: len(speech) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES).var(1)


def _stretches(probabilities: np.ndarray) -> np.ndarray:
    """A stretch that is possibly speech counts if some of it surely is."""
    speech = probabilities > _POSSIBLE
    for start, end in true_runs(speech):
        speech[start:end] = probabilities[start:end].max() > _SURE
    return speech


def _with_tails(speech: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Add sound that follows speech closely and soon stops: the model misses shouts and sobs."""
    grown = speech.copy()
    for start, end in true_runs(speech):
        if end - start < SHORTEST_WORD:
            continue
        after = slice(end, end + _LONGEST_TAIL + SHORT_PAUSE)
        reference = float(active_power(torch.from_numpy(power[start:end].copy())))
        unheard = power[after] * ~np.logical_or.accumulate(speech[after])
        sounds = np.flatnonzero(np.append(True, unheard > _TAIL_POWER * reference))
        length = sounds[np.append(np.diff(sounds) > SHORT_PAUSE, True).argmax()]
        if length <= _LONGEST_TAIL:
            grown[end : end + length] = True
    return grown
