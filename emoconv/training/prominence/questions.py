"""Read statements with the melody of a question, in which the focus is low and not high.

An English yes-no question dips on its focus, then rises and stays up (L* H-H%; Pierrehumbert and
Hirschberg, 1990). Read books have few, so a model of them alone takes the plateau for the focus.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import F0_HOP, HOP_SECONDS, bridged_log_f0
from emoconv.dsp.intonation import vowel_decibels
from emoconv.training.prominence.labels import UNLABELLED
from emoconv.words.word import Word

# Each is drawn from this range.
_WORDS = (3, 9)
_DIP, _RISE, _FINAL_RISE = (1.0, 9.0), (4.0, 11.0), (0.0, 5.0)  # semitones
_DIP_SECONDS, _LOW_SECONDS, _RISE_SECONDS = (0.1, 0.4), (0.0, 0.1), (0.1, 0.35)
_KEPT_MELODY = (0.1, 0.4)  # of the statement's own
_MARGIN_SECONDS = 0.05


class Utterance(NamedTuple):
    speech: np.ndarray  # (time,) at 16 kHz
    f0: np.ndarray  # (hops,)
    words: Sequence[Word]
    labels: np.ndarray  # (words,)


def as_question(statement: Utterance, random: np.random.Generator) -> Utterance | None:
    """A random run of its words, with one of the prominent ones as the focus. Only the F0 changes,
    and not the sound.
    """
    piece = _random_piece(statement, random)
    if not len(prominent := np.flatnonzero(piece.labels > 0)) or not piece.f0.any():
        return None
    focus = random.choice(prominent)
    seconds = np.arange(len(piece.f0)) * HOP_SECONDS
    word = piece.words[focus]
    decibels = np.resize(vowel_decibels(piece.speech), len(seconds))
    nucleus = seconds[
        np.where((word.start <= seconds) & (seconds <= word.end), decibels, -200).argmax()
    ]
    low = nucleus + random.uniform(*_LOW_SECONDS)
    high = low + random.uniform(*_RISE_SECONDS)
    dip, rise, final_rise = (random.uniform(*each) for each in (_DIP, _RISE, _FINAL_RISE))
    times = [nucleus - random.uniform(*_DIP_SECONDS), nucleus, low, high, high + seconds[-1] - low]
    semitones = np.interp(seconds, times, [0, -dip, -dip, rise - dip, rise - dip + final_rise])
    log_f0, voiced = bridged_log_f0(piece.f0)
    register = np.median(log_f0[voiced])
    log_f0 = register + random.uniform(*_KEPT_MELODY) * (log_f0 - register)
    labels = np.where(piece.labels == UNLABELLED, UNLABELLED, 0)
    labels[:focus] += piece.labels[:focus] == 2  # after the focus, no accent is left
    labels[focus] = 2
    return piece._replace(f0=voiced * np.exp(log_f0) * 2 ** (semitones / 12), labels=labels)


def _random_piece(whole: Utterance, random: np.random.Generator) -> Utterance:
    count = min(int(random.integers(*_WORDS)), len(whole.words))
    first = int(random.integers(len(whole.words) - count + 1))
    kept = slice(first, first + count)
    words = whole.words[kept]
    first_hop = max(int((words[0].start - _MARGIN_SECONDS) / HOP_SECONDS), 0)
    speech = whole.speech[first_hop * F0_HOP : int((words[-1].end + _MARGIN_SECONDS) * SPEECH_RATE)]
    f0 = whole.f0[first_hop:][: len(speech) // F0_HOP + 1]
    moved = [word.moved(-first_hop * HOP_SECONDS) for word in words]
    return Utterance(speech, f0, moved, whole.labels[kept])
