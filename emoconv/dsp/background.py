"""Taking the background out of a phrase and putting it back, so that it is not converted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import fft, ndimage

from emoconv.audio.recording import FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.dsp.splicing import crossfade
from emoconv.dsp.time_map import TimeMap

_WINDOW_SECONDS = 0.064  # fine enough to part a hum from a low voice
_HOPS_A_WINDOW = 4
_LOUD_SHARE = 0.94  # the quantile of the pauses that counts as the background's loudest
_HEADROOM = 1.3  # over that, in power; what lies above is speech
_SOFTNESS = 2.5  # how sharply
_GRAIN_SECONDS, _SEARCH_SECONDS = 0.04, 0.011  # the search spans a period of a 50 Hz hum


class NoiseProfile(NamedTuple):
    """Each (bins,), in the power of a spectrum."""

    mean: np.ndarray
    ceiling: np.ndarray


def _spectrum(samples: np.ndarray, rate: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Complex (channels, bins, hops), and its window."""
    hop = fft.next_fast_len(round(_WINDOW_SECONDS / _HOPS_A_WINDOW * rate), real=True)
    window = torch.hann_window(size := _HOPS_A_WINDOW * hop)
    channels = torch.from_numpy(samples).T
    return torch.stft(
        channels, size, hop, window=window, pad_mode="constant", return_complex=True
    ), window


def _power(spectrum: torch.Tensor) -> np.ndarray:
    """(bins, hops), smoothed so that noise hardly flickers."""
    power = (spectrum.real.square() + spectrum.imag.square()).sum(0).numpy()
    return ndimage.uniform_filter(power, 3).clip(1e-20)


def noise_profile(pauses: Sequence[np.ndarray], rate: int) -> NoiseProfile:
    """From stretches (time, channels) without speech, each of 0.1 s or more."""
    inner = slice(_HOPS_A_WINDOW // 2, -(_HOPS_A_WINDOW // 2))
    power = np.concatenate(
        [_power(_spectrum(each, rate)[0][..., inner]) for each in pauses], axis=1
    )
    loud = np.quantile(power, _LOUD_SHARE, axis=1)
    return NoiseProfile(np.minimum(power, 4 * loud[:, None]).mean(1), _HEADROOM * loud)


def separated(
    phrase: Recording, profile: NoiseProfile, spoken: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The voice and the background, each (time, channels).

    The background is all of the phrase where `spoken` (frames,) is 0, and under the speech what
    stays below the profile's ceiling. Where speech covers it, its mean power is left. There the
    two add up in power and not in amplitude, as a converted voice is out of phase with it.
    """
    spectrum, window = _spectrum(phrase.samples, phrase.sample_rate)
    power, hop = _power(spectrum), len(window) // _HOPS_A_WINDOW
    over = (np.minimum(power / profile.ceiling[:, None], 1e3)) ** _SOFTNESS
    presence = (
        over / (1 + over) * gate(spoken, np.arange(power.shape[1]) * hop / phrase.sample_rate)
    )
    gains = np.sqrt(1 - presence * (1 - np.minimum(profile.mean[:, None] / power, 1)))
    voice = 1 - gains
    voice += presence**2 * (np.sqrt(np.maximum(1 - gains**2, 0)) - voice)
    parts = spectrum * torch.from_numpy(np.stack([voice, gains], dtype=np.float32))[:, None]
    sounds = torch.istft(
        parts.flatten(0, 1), len(window), hop, window=window, length=len(phrase.samples)
    )
    first, second = sounds.unflatten(0, (2, -1)).mT.contiguous().numpy()
    return first, second


def gate(spoken: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """`spoken` (frames,) at these times."""
    return np.interp(seconds, (np.arange(len(spoken)) + 0.5) * FRAME_SECONDS, spoken).astype(
        np.float32
    )


def retimed(samples: np.ndarray, rate: int, time_map: TimeMap, length: int) -> np.ndarray:
    """(time, channels) in the map's timing, by WSOLA (Verhelst and Roelands, 1993).

    It plays on undisturbed until it is too far off, and then jumps to the likest place.
    """
    grain, search = round(_GRAIN_SECONDS * rate), round(_SEARCH_SECONDS * rate)
    starts = np.arange(0, length, grain)
    due = np.round(time_map.to_source((starts + grain / 2) / rate) * rate - grain / 2).astype(int)
    margin = 3 * grain + max(due.max() - len(samples), 0)
    padded = np.pad(samples, ((margin, margin), (0, 0)), mode="reflect")
    stride = max(rate // SPEECH_RATE, 1)
    mono, result = (
        padded.sum(1)[::stride],
        np.empty((len(starts), grain, samples.shape[1]), np.float32),
    )
    place = margin
    for index, wanted in enumerate((due + margin).tolist()):
        result[index] = padded[place : place + grain]
        if abs(place - wanted) > search:
            first = (wanted - search) // stride
            choices = mono[first : first + (grain + 2 * search) // stride]
            place = stride * (
                first
                + int(np.correlate(choices, mono[place // stride :][: grain // stride]).argmax())
            )
            result[index] = crossfade(result[index], padded[place : place + grain])
        place += grain
    return result.reshape(-1, samples.shape[1])[:length]
