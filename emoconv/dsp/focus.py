"""Making a word the focus, as a speaker does: a pitch accent on its stressed syllable, more length
and effort, and less of all three after it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.dsp.bands import band_centres
from emoconv.dsp.editing import edited
from emoconv.dsp.f0 import HOPS_A_FRAME, log_f0_of_frames, track_f0
from emoconv.dsp.intonation import away_from_cuts, f0_ending, vowel_decibels
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.psola import ProsodyChange
from emoconv.dsp.splicing import Rendered

_SEMITONE = np.log(2) / 12
# Highly prominent words are about 2 semitones higher, 1.8 times as long and 6 dB louder than plain
# ones (evaluation/prominence.py). A focus must also top the phrase's other accents.
_RISE, _MOST_RISE, _ABOVE_THE_OTHERS = 3.0 * _SEMITONE, 8 * _SEMITONE, 3 * _SEMITONE
_LONGER, _MOST_LONGER, _LEAST_SECONDS = 1.55, 2.4, 0.4
_LOUDER_DB, _MOST_LOUDER_DB, _ABOVE_THE_OTHERS_DB, _BRIGHTER_DB = 4.0, 12.0, 6.0, 2.0
# Before and after it: what is left of the other accents' height, and their change of loudness.
_KEPT_HEIGHT, _OTHERS_DB = (0.25, 0.15), (-1.0, -2.0)
_REGAINED, _MOST_HURRY = 0.7, 0.1  # the other words make up this share of its added length
_ARCH_FRAMES, _GLIDE_FRAMES, _ENDING_FRAMES = (7, 14), 2.0, 20
_SETTLING_FRAMES = 4
_QUESTION_SEMITONES = 1.0  # of a final rise
_VOWEL_DB = 8.0  # under its nucleus


class _Focus(NamedTuple):
    """A stressed word. Its curves are (frames,) of the phrase, from 0 to 1."""

    frames: slice
    nucleus: int  # the frame of its strongest vowel
    within: np.ndarray
    accent: np.ndarray  # an arch over that vowel

    @property
    def effort(self) -> np.ndarray:
        return (self.within + self.accent) / 2


class _Rest(NamedTuple):
    """The phrase's other words, (frames,) each."""

    voiced: np.ndarray  # flags
    share: np.ndarray  # 0 within a focus, and else 1
    after: np.ndarray  # 1 after the last focus, and else 0


def with_focus(
    phrase: Recording,
    spans: Sequence[tuple[float, float]],
    keep_duration: bool,
    cuts: Sequence[float],
) -> Rendered:
    """Each span is a word's start and end in seconds. Nothing changes at the `cuts`."""
    speech = phrase.speech
    f0, count = track_f0(speech), len(speech) // FRAME_SAMPLES
    log_f0, voiced = log_f0_of_frames(f0, count)
    if not voiced.any():
        return Rendered.unchanged(phrase)
    frames = np.arange(count)
    decibels = vowel_decibels(speech)[::HOPS_A_FRAME][:count]
    ending = _question_ending(f0, voiced)
    words = [_focus(_frames_of(span, count), decibels, voiced, ending) for span in spans]
    share = 1 - np.max([word.within for word in words], axis=0)
    after = _gliding(frames >= max(word.frames.stop for word in words))
    rest = _Rest(voiced & (share > 0.5), share, after)

    settled = away_from_cuts(voiced, _SETTLING_FRAMES)
    for cut in cuts:
        settled *= np.minimum(np.abs(frames - cut / FRAME_SECONDS) / _SETTLING_FRAMES, 1)
    rise = _pitch_rise(words, rest, log_f0, voiced, ending) * settled
    stretch = np.ones(count) if keep_duration else _stretch(words, rest)
    gains = torch.from_numpy(_gains(words, rest, decibels) * settled[:, None])[None].float()
    return edited(phrase, place_marks(speech, f0), ProsodyChange(np.exp(rise), stretch), gains)


def _pitch_rise(
    words: Sequence[_Focus], rest: _Rest, log_f0: np.ndarray, voiced: np.ndarray, ending: np.ndarray
) -> np.ndarray:
    """(frames,) log hertz: the other accents flatten, and each focus rises above what is left."""
    melody = ndimage.gaussian_filter1d(ndimage.median_filter(log_f0, 5), _GLIDE_FRAMES)
    heights = np.maximum(melody - np.quantile(melody[voiced], 0.25), 0)
    spared = np.max([1 - rest.share, ending, *(word.accent for word in words)], axis=0)
    rise = heights * (np.interp(rest.after, [0, 1], _KEPT_HEIGHT) - 1) * (1 - spared)
    wanted = _peak((melody + rise)[rest.voiced]) + _ABOVE_THE_OTHERS
    for word in words:
        rise += word.accent * np.clip(wanted - melody[word.nucleus], _RISE, _MOST_RISE)
    return rise


def _gains(words: Sequence[_Focus], rest: _Rest, decibels: np.ndarray) -> np.ndarray:
    """(frames, bands) in dB."""
    louder = rest.share * np.interp(rest.after, [0, 1], _OTHERS_DB)
    wanted = _peak((decibels + louder)[rest.voiced]) + _ABOVE_THE_OTHERS_DB
    for word in words:
        louder += word.effort * np.clip(
            wanted - decibels[word.nucleus], _LOUDER_DB, _MOST_LOUDER_DB
        )
    brightening = np.interp(band_centres(), [400, 2000], [0, _BRIGHTER_DB])
    return louder[:, None] + np.outer(np.max([word.effort for word in words], axis=0), brightening)


def _stretch(words: Sequence[_Focus], rest: _Rest) -> np.ndarray:
    """(frames,) factors. A short word, which is mostly a reduced one, gains most."""
    stretch = np.ones(len(rest.share))
    for word in words:
        seconds = (word.frames.stop - word.frames.start) * FRAME_SECONDS
        factor = np.clip(_LEAST_SECONDS / seconds, _LONGER, _MOST_LONGER)
        stretch *= factor ** (word.within * (0.8 + 0.4 * word.accent))
    hurry = _REGAINED * (stretch - 1).sum() / (rest.share.sum() + 1)
    return stretch * (1 - min(hurry, _MOST_HURRY) * rest.share)


def _peak(values: np.ndarray) -> float:
    return float(np.quantile(values, 0.95)) if len(values) else -np.inf


def _frames_of(span: tuple[float, float], count: int) -> slice:
    first = int(np.clip(round(span[0] / FRAME_SECONDS), 0, count - 1))
    return slice(first, int(np.clip(round(span[1] / FRAME_SECONDS), first + 1, count)))


def _gliding(flags: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter1d(flags.astype(float), _GLIDE_FRAMES)


def _focus(word: slice, decibels: np.ndarray, voiced: np.ndarray, ending: np.ndarray) -> _Focus:
    frames, power = np.arange(len(voiced)), np.zeros(len(voiced))
    power[word] = 10 ** (decibels[word] / 20) * (voiced[word] + 0.01)
    nucleus = int(ndimage.gaussian_filter1d(power, _GLIDE_FRAMES).argmax())
    reach = np.clip((decibels[word] > decibels[nucleus] - _VOWEL_DB).sum(), *_ARCH_FRAMES)
    accent = np.cos(np.pi / 2 * ((frames - nucleus) / reach).clip(-1, 1)) ** 2
    if ending[word.stop - 1] > 0.5:  # a question's last word does not come down again
        accent[nucleus:] = 1
    return _Focus(word, nucleus, _gliding((word.start <= frames) & (frames < word.stop)), accent)


def _question_ending(f0: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """(frames,): 1 in a final rise, which must stay, and else 0."""
    if (f0_ending(f0) or 0) < _QUESTION_SEMITONES:
        return np.zeros(len(voiced))
    return _gliding(np.arange(len(voiced)) >= np.flatnonzero(voiced)[-_ENDING_FRAMES:][0])
