"""From a change of style to new pitch and timing, on top of the source's own melody.

A stream follows `rescaled` and `pitch_rise` too. The other steps need the whole phrase.
"""

import numpy as np
from scipy import ndimage

from emoconv.converters.edit.melody import Melody, accent_height, accent_shape, movement_of
from emoconv.converters.edit.style import Style
from emoconv.dsp.f0 import HIGHEST_VOICE_HZ, LOWEST_HZ
from emoconv.dsp.intonation import away_from_cuts, voiced_mean
from emoconv.dsp.psola import ProsodyChange

RISE_LIMITS = np.log([0.4, 2.2])

_STRETCH_LIMITS = np.log([0.55, 1.8])
_REGISTER_LIMITS = np.log([80.0, HIGHEST_VOICE_HZ / 1.1])  # with room for the melody above
_LOWEST_LOG_F0 = np.log(1.08 * LOWEST_HZ)  # just within the tracker's range
# A shout falls further, by at most this share of what its fall has beyond a slight one.
_SHOUT_SHARE, _SLIGHT_FALL = 1.5, 0.1
_MOVEMENT_CORRECTION = (0.7, 1.3)  # the limits of a factor
_ENDING_FRAMES, _BEFORE_FRAMES = 5, 15
_QUESTION = 0.06  # a final rise of a semitone
_SETTLING_FRAMES = 12
_SMOOTHING_FRAMES = 0.7


def prosody_change(
    melody: Melody, change: Style, highest_register: float, keep_duration: bool
) -> ProsodyChange:
    frames = len(melody.voiced)
    voiced = melody.voiced
    contour = melody.contour
    change = Style(*(np.broadcast_to(measure, frames) for measure in change))
    stretch = np.ones(frames) if keep_duration else _stretch(melody, change)
    if not voiced.any():
        return ProsodyChange(np.ones(frames), stretch)
    new_contour = _keeping_the_ending(_new_contour(melody, change, stretch), contour, voiced)
    # The register alone says how high the voice lies.
    new_contour = new_contour - np.median(new_contour[voiced]) + np.median(contour[voiced])
    reshaping = (new_contour - contour) * away_from_cuts(voiced, _SETTLING_FRAMES)
    rise = pitch_rise(melody.register, contour, reshaping, change, highest_register)
    smooth = voiced_mean(rise, voiced, _SMOOTHING_FRAMES)
    return ProsodyChange(np.exp(smooth.clip(*RISE_LIMITS)), stretch)


def rescaled(slow: np.ndarray, fast: np.ndarray, change: Style) -> np.ndarray:
    """The contour from a wider or narrower melody, and faster or slower movement."""
    return np.exp(change.melody) * slow + np.exp(change.movement) * fast


def pitch_rise(
    register: np.ndarray,
    contour: np.ndarray,
    reshaping: np.ndarray,
    change: Style,
    highest_register: float,
) -> np.ndarray:
    """What is added to the log F0, `register + contour`: a new shape, at a new height.

    A voice that calms down from above anyone's resting pitch was a shout, and falls further.
    None falls under the lowest that people speak at, or rises past the highest.
    """
    still_too_high = np.maximum(register + change.register - highest_register, 0)
    further = _SHOUT_SHARE * np.maximum(-change.register - _SLIGHT_FALL, 0)
    shift = change.register - np.minimum(still_too_high, further)
    lowest, highest = _REGISTER_LIMITS
    shift = shift.clip(np.minimum(lowest - register, 0), np.maximum(highest - register, 0))
    return np.maximum(reshaping + shift, np.minimum(_LOWEST_LOG_F0 - register - contour, 0))


def _new_contour(melody: Melody, change: Style, stretch: np.ndarray) -> np.ndarray:
    voiced = melody.voiced
    fast = melody.fast * stretch[voiced].mean()  # slower speech needs more, to move as fast
    quickening = np.exp(change.movement) * stretch[voiced].mean()
    # Where the source has arches, quickening raises them. The rest of their height is added.
    lacking = np.maximum(change.accent - (quickening - 1) * accent_height(melody), 0)
    arches = lacking * (change.accent > 0) * accent_shape(melody)
    draft = rescaled(melody.slow, fast, change) + arches
    reached = movement_of(draft, voiced) / movement_of(melody.contour, voiced)
    correction = np.clip(quickening[voiced].mean() / reached, *_MOVEMENT_CORRECTION)
    return rescaled(melody.slow, correction * fast, change) + arches


def _stretch(melody: Melody, change: Style) -> np.ndarray:
    """Stressed syllables and pauses take their new shares of the new length."""
    if not melody.spoken.any():
        return np.exp(change.length)
    # An arch is half its height on average.
    shares = np.exp(2 * change.stressed * melody.arches + change.pauses * melody.pauses)
    shares = ndimage.gaussian_filter1d(shares / shares[melody.spoken].mean(), 1.0)
    return np.exp((change.length + np.log(shares) * melody.spoken).clip(*_STRETCH_LIMITS))


def _keeping_the_ending(new: np.ndarray, contour: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """A statement stays a statement: its last sounds gain no height over those before them."""
    places = np.flatnonzero(voiced)[-_ENDING_FRAMES - _BEFORE_FRAMES :]
    if len(places) < 2 * _ENDING_FRAMES:
        return new
    before, last = places[:-_ENDING_FRAMES], places[-_ENDING_FRAMES:]
    ending, new_ending = (
        np.median(each[last]) - np.median(each[before]) for each in (contour, new)
    )
    if ending > _QUESTION:
        return new
    excess = max(new_ending - max(ending, ending / 2), 0)  # a fall may lose half of its depth
    return new - excess * np.interp(np.arange(len(new)), [before[-4], last[1]], [0, 1])
