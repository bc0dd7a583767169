"""Knocks and clicks: brief, and far louder than the speech that thresholds should follow."""

import numpy as np
from scipy import ndimage

from emoconv.audio.recording import FRAME_SECONDS, loudest_channel

_LONGEST_SECONDS, _LARGEST_SHARE = 0.3, 0.05  # of a recording that knocks take up in all
_HEADROOM = 4.0  # by which a stressed vowel's peak may top those of the others
_AUDIBLE = 1e-4  # of full scale


def loudest_speech(peaks: np.ndarray, seconds_each: float) -> float:
    """The most that speech reaches, of frames with these peak amplitudes."""
    left_out = max(round(_LONGEST_SECONDS / seconds_each), int(_LARGEST_SHARE * len(peaks)))
    if left_out >= len(peaks):
        return np.inf
    lasting = float(np.partition(peaks, -1 - left_out)[-1 - left_out])
    return _HEADROOM * lasting if lasting > _AUDIBLE else np.inf


def without_knocks(samples: np.ndarray, rate: int) -> np.ndarray:
    """(time, channels) with knocks turned down to the speech. The same array if there are none."""
    size = round(FRAME_SECONDS * rate)
    peaks = np.maximum.reduceat(loudest_channel(samples), np.arange(0, len(samples), size))
    limit = loudest_speech(peaks, FRAME_SECONDS)
    if peaks.max() <= 2 * limit:
        return samples
    gains = np.where(peaks > limit / 2, limit / _HEADROOM / peaks.clip(1e-12), 1)
    near = ndimage.minimum_filter1d(gains, 3)
    places = (np.arange(len(samples)) - size / 2) / size
    return samples * np.interp(places, np.arange(len(near)), near).astype(np.float32)[:, None]
