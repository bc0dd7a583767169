"""A phrase's intonation and rhythm, taken apart: its register, its sentence melody, its accents."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.dsp.f0 import HOPS_A_FRAME, log_f0_of_frames
from emoconv.dsp.intonation import find_syllables, running_register, voiced_mean, vowel_decibels

# What `describe` gives, in natural logarithms but for the accent, which is a step of log F0.
STYLE = ("register", "melody", "movement", "accent", "length", "stressed", "pauses")

_MELODY_FRAMES = 9.0  # the deviation of the Gaussian that smooths the syllables away
FURTHEST = 0.55  # log hertz from the register; beyond it lie creak and the tracker's errors
_ARCH_FRAMES = (5, 10)  # half the width of an accent
_PAUSE_DB, _PAUSE_FRAMES = 22.0, 7


class Melody(NamedTuple):
    """Each (frames,). The first three add up to the log F0, but for its outliers."""

    register: np.ndarray
    slow: np.ndarray  # the sentence melody
    fast: np.ndarray  # the movement within syllables
    arches: np.ndarray  # 0 to 1: a bow over each syllable, as high as it is stressed
    voiced: np.ndarray
    spoken: np.ndarray  # from the first voiced sound to the last
    pauses: np.ndarray  # within that
    syllables: int


def find_melody(speech: np.ndarray, f0: np.ndarray) -> Melody:
    """Of (time,) at 16 kHz and its track."""
    count = len(speech) // FRAME_SAMPLES
    log_f0, voiced = log_f0_of_frames(f0, count)
    register = running_register(log_f0, voiced)
    deviation = (log_f0 - register).clip(-FURTHEST, FURTHEST)
    slow = voiced_mean(deviation, voiced, _MELODY_FRAMES)
    fast = voiced_mean(deviation, voiced, 0.8) - slow
    decibels = vowel_decibels(speech)
    nuclei, hops = find_syllables(decibels, f0)
    decibels, frames = decibels[::HOPS_A_FRAME][:count], np.arange(count)
    spoken = (hops.start <= HOPS_A_FRAME * frames) & (HOPS_A_FRAME * frames < hops.stop)
    quiet = spoken & ~voiced & (decibels < decibels.max() - _PAUSE_DB)
    pauses = ndimage.binary_opening(quiet, np.ones(_PAUSE_FRAMES, bool))
    arches = _arches(np.minimum(nuclei // HOPS_A_FRAME, count - 1), decibels, deviation)
    return Melody(register, slow, fast, arches, voiced, spoken, pauses, len(nuclei))


def _arches(nuclei: np.ndarray, decibels: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """A syllable is stressed as far as it is louder, longer and higher than those round it."""
    arches, frames = np.zeros(len(decibels)), np.arange(len(decibels))
    if not len(nuclei):
        return arches
    near = np.abs(frames - nuclei[:, None]) <= _ARCH_FRAMES[1]
    own = np.abs(frames - nuclei[:, None]).argmin(0) == np.arange(len(nuclei))[:, None]
    vowel = near & own & (decibels > decibels[nuclei, None] - 6) | (frames == nuclei[:, None])
    lengths, middles = vowel.sum(1), vowel @ frames / vowel.sum(1)
    prominence = decibels[nuclei] / 4 + np.log(lengths) / 0.4 + deviation[nuclei] / 0.15
    neighbours = np.exp(-0.5 * ((nuclei - nuclei[:, None]) / 30) ** 2)
    stress = 1 / (
        1 + np.exp(0.5 - 1.5 * (prominence - neighbours @ prominence / neighbours.sum(1)))
    )
    reach = (1.1 * lengths).clip(*_ARCH_FRAMES)[:, None]
    bows = np.cos(np.pi / 2 * ((frames - middles[:, None]) / reach).clip(-1, 1)) ** 2
    return (stress[:, None] * bows).max(0)


def accent_shape(melody: Melody) -> np.ndarray:
    """The arches without what they would add to the sentence melody."""
    return melody.arches - voiced_mean(melody.arches, melody.voiced, _MELODY_FRAMES)


def movement_of(contour: np.ndarray, voiced: np.ndarray) -> float:
    """The median absolute step of log F0 from frame to frame."""
    steps = np.abs(np.diff(contour))[voiced[1:] & voiced[:-1]]
    return float(np.median(steps)) + 1e-3 if len(steps) else 1e-3


def accent_height(melody: Melody) -> float:
    """How high the arches are in its F0, by least squares."""
    shape = accent_shape(melody)[melody.voiced]
    return float(shape @ melody.fast[melody.voiced] / (shape @ shape + 0.1))


def describe(melody: Melody) -> np.ndarray:
    """The values of `STYLE`; NaN without enough of a voice."""
    if melody.voiced.sum() < 15 or not melody.syllables:
        return np.full(len(STYLE), np.nan)
    voiced, length = melody.voiced, melody.spoken.sum()
    return np.array(
        [
            np.median(melody.register[voiced]),
            np.log(melody.slow[voiced].std() + 0.02),
            np.log(movement_of(melody.slow + melody.fast, voiced)),
            accent_height(melody),
            np.log(length),
            np.log(melody.arches.sum() / length),
            np.log(melody.pauses.sum() / length + 0.05),
        ]
    )
