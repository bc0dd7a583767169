"""Giving a result its source's loudness (ITU-R BS.1770) without clipping."""

import numpy as np
import pyloudnorm
from scipy import ndimage

from emoconv.audio.recording import Recording

CEILING = 0.99

_BLOCK_SECONDS = 0.4
_LIMITER_SECONDS = 0.01
_CLOSE_ENOUGH_DB = 0.1
_MOST_PASSES = 6


def loudness(samples: np.ndarray, rate: int) -> float:
    """LUFS of (time, channels), all channels weighing alike."""
    powers = []
    for channel in samples.T:
        # Measured at full scale, as the standard's fixed gate would drop a very quiet recording.
        if peak := float(np.abs(channel).max()):
            padding = max(int(_BLOCK_SECONDS * rate) + 1 - len(channel), 0)
            measured = pyloudnorm.Meter(rate).integrated_loudness(
                np.pad(channel / peak, (0, padding))
            )
            powers.append(10 ** (measured / 10) * peak**2)
    return float(10 * np.log10(sum(powers) + 1e-20))


def match_loudness(samples: np.ndarray, source: Recording) -> np.ndarray:
    """(time, channels) as loud as `source`, with no sample above `CEILING`."""
    return at_loudness(samples, source.sample_rate, loudness(source.samples, source.sample_rate))


def at_loudness(samples: np.ndarray, rate: int, wanted: float) -> np.ndarray:
    """(time, channels) at `wanted` LUFS, with no sample above `CEILING`."""
    gain_db, result = 0.0, samples
    for attempt in range(_MOST_PASSES):  # the limiter takes some loudness back each time
        missing = wanted - loudness(result, rate)
        if attempt and abs(missing) < _CLOSE_ENOUGH_DB:
            break
        gain_db += missing
        result = samples * np.float32(10 ** (gain_db / 20))
        if np.abs(result).max() <= CEILING:
            break
        result = _limit(result, rate)
    return result


def _limit(samples: np.ndarray, rate: int) -> np.ndarray:
    """Turn the gain down smoothly around each peak, by the same amount on all channels."""
    allowed = CEILING / np.maximum(np.abs(samples).max(axis=1), CEILING)
    width = 2 * int(_LIMITER_SECONDS * rate) + 1
    gain = ndimage.uniform_filter1d(ndimage.minimum_filter1d(allowed, width), width)
    return np.clip(samples * gain[:, None], -CEILING, CEILING)  # the clip only catches rounding
