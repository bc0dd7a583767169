"""A phrase's intonation and rhythm, taken apart: its register, its sentence melody, its accents."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.dsp.f0 import HOPS_A_FRAME, log_f0_of_frames
from emoconv.dsp.intonation import find_syllables, running_register, voiced_mean, vowel_decibels

_MELODY_FRAMES = 9.0  # the deviation of the Gaussian that smooths the syllables away
FURTHEST = 0.55  # log hertz from the register; beyond it lie creak and the tracker's errors
_JITTER_FRAMES = 0.8  # and of the one that smooths the tracker's jitter away
_PAUSE_DB, _PAUSE_FRAMES = 22.0, 7
_ARCH_FRAMES = (5, 10)  # the least and the most for half the width of an accent
_ARCH_PER_VOWEL = 1.1  # that half width, in lengths of the vowel
_VOWEL_DB = 6.0  # under its nucleus
# What makes one unit of prominence: so much louder, longer in log frames, or higher in log hertz.
_LOUDER_DB, _LONGER, _HIGHER = 4.0, 0.4, 0.15
_NEIGHBOUR_FRAMES = 30.0  # the deviation of the Gaussian by which other syllables count
_STRESS_SLOPE, _STRESS_THRESHOLD = 1.5, 0.5  # of the logistic curve from prominence to stress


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

    @property
    def contour(self) -> np.ndarray:
        """Log hertz from the register."""
        return self.slow + self.fast


def find_melody(speech: np.ndarray, f0: np.ndarray) -> Melody:
    """Of (time,) at 16 kHz and its track."""
    count = len(speech) // FRAME_SAMPLES
    log_f0, voiced = log_f0_of_frames(f0, count)
    register = running_register(log_f0, voiced)
    deviation = (log_f0 - register).clip(-FURTHEST, FURTHEST)
    slow = voiced_mean(deviation, voiced, _MELODY_FRAMES)
    fast = voiced_mean(deviation, voiced, _JITTER_FRAMES) - slow
    decibels = vowel_decibels(speech)
    nuclei, hops = find_syllables(decibels, f0)
    decibels = decibels[::HOPS_A_FRAME][:count]
    frames = np.arange(count)
    spoken = (hops.start <= HOPS_A_FRAME * frames) & (HOPS_A_FRAME * frames < hops.stop)
    quiet = spoken & ~voiced & (decibels < decibels.max() - _PAUSE_DB)
    pauses = ndimage.binary_opening(quiet, np.ones(_PAUSE_FRAMES, bool))
    arches = _arches(np.minimum(nuclei // HOPS_A_FRAME, count - 1), decibels, deviation)
    return Melody(register, slow, fast, arches, voiced, spoken, pauses, len(nuclei))


def _arches(nuclei: np.ndarray, decibels: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """A syllable is stressed as far as it is louder, longer and higher than those round it."""
    if not len(nuclei):
        return np.zeros(len(decibels))
    frames = np.arange(len(decibels))
    lengths, middles = _vowels(nuclei, decibels)
    prominence = (
        decibels[nuclei] / _LOUDER_DB + np.log(lengths) / _LONGER + deviation[nuclei] / _HIGHER
    )
    neighbours = np.exp(-0.5 * ((nuclei - nuclei[:, None]) / _NEIGHBOUR_FRAMES) ** 2)
    standing_out = prominence - neighbours @ prominence / neighbours.sum(1)
    stress = 1 / (1 + np.exp(_STRESS_THRESHOLD - _STRESS_SLOPE * standing_out))
    reach = (_ARCH_PER_VOWEL * lengths).clip(*_ARCH_FRAMES)[:, None]
    bows = np.cos(np.pi / 2 * ((frames - middles[:, None]) / reach).clip(-1, 1)) ** 2
    return (stress[:, None] * bows).max(0)


def _vowels(nuclei: np.ndarray, decibels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each one's length and middle, in frames: the loud ones that lie nearest to its nucleus."""
    frames = np.arange(len(decibels))
    distance = np.abs(frames - nuclei[:, None])
    nearest = distance.argmin(0) == np.arange(len(nuclei))[:, None]
    loud = decibels > decibels[nuclei, None] - _VOWEL_DB
    vowel = (nearest & loud & (distance <= _ARCH_FRAMES[1])) | (distance == 0)
    return vowel.sum(1), vowel @ frames / vowel.sum(1)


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
