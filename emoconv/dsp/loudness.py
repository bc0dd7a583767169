"""Giving a result its source's loudness (ITU-R BS.1770) without clipping."""

from functools import lru_cache

import numpy as np
from scipy import fft, ndimage

from emoconv.audio.recording import Recording, loudest_channel

CEILING = 0.99

_STEP_SECONDS = 0.1
_STEPS_A_BLOCK = 4
_K_FILTERS = (
    ((1.53512486, -2.69169619, 1.19839281), (1, -1.69065929, 0.73248077)),
    ((1, -2, 1), (1, -1.99004745, 0.99007225)),
)
_LIMITER_SECONDS = 0.01
_CLOSE_ENOUGH_DB = 0.1
_MOST_PASSES = 6


def loudness(samples: np.ndarray, rate: int) -> float:
    """LUFS of (time, channels), all channels weighing alike.

    The standard's fixed gate is left out, as it would drop a very quiet recording.
    """
    step = round(_STEP_SECONDS * rate)
    steps = max(round(len(samples) / step), _STEPS_A_BLOCK)
    channels = np.pad(
        samples.T[:, : steps * step], ((0, 0), (0, max(steps * step - len(samples), 0)))
    )
    powers = weighted_power(channels.reshape(-1, steps, step), rate).sum(0)
    blocks = np.convolve(powers, np.full(_STEPS_A_BLOCK, 1 / _STEPS_A_BLOCK), "valid")
    return float(10 * np.log10(blocks[blocks >= blocks.mean() / 10].mean() + 1e-20) - 0.691)


def weighted_power(blocks: np.ndarray, rate: int) -> np.ndarray:
    """(..., time) -> (...) as the standard weighs it."""
    spectra = fft.rfft(blocks)
    return (spectra.real**2 + spectra.imag**2) @ _k_weighting(blocks.shape[-1], rate)


@lru_cache(maxsize=64)
def _k_weighting(size: int, rate: int) -> np.ndarray:
    """Each bin's share in the power after the standard's two filters, defined at 48 kHz."""
    hertz = np.geomspace(1, 24_000, 300)
    delay = np.exp(2j * np.pi * hertz / 48_000)
    gains = [
        np.abs(np.polyval(top, delay) / np.polyval(bottom, delay)) for top, bottom in _K_FILTERS
    ]
    weights = np.interp(fft.rfftfreq(size, 1 / rate), hertz, gains[0] * gains[1])
    return (2 * (weights / size) ** 2).astype(np.float32)


def match_loudness(samples: np.ndarray, source: Recording, decibels: float = 0) -> np.ndarray:
    """(time, channels) as loud as `source`, with no sample above `CEILING`.

    It gets louder by `decibels` only as far as the source's peaks leave room.
    """
    if decibels > 0:
        decibels = np.clip(-20 * np.log10(np.abs(source.samples).max() + 1e-9), 0, decibels)
    rate = source.sample_rate
    return at_loudness(samples, rate, loudness(source.samples, rate) + decibels)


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
        result = limited(result, rate)
    return result


def limited(samples: np.ndarray, rate: int) -> np.ndarray:
    """Turn the gain down smoothly around each peak, by the same amount on all channels."""
    if np.abs(samples).max() <= CEILING:
        return samples
    allowed = CEILING / np.maximum(loudest_channel(samples), CEILING)
    width = 2 * int(_LIMITER_SECONDS * rate) + 1
    gain = ndimage.uniform_filter1d(ndimage.minimum_filter1d(allowed, width), width)
    return np.clip(samples * gain[:, None], -CEILING, CEILING)  # the clip only catches rounding
