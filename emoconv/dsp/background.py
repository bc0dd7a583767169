"""Taking the background out of a phrase and putting it back, so that it is not converted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.audio.recording import FRAME_SECONDS, SPEECH_RATE, Recording, interleave
from emoconv.dsp.splicing import crossfade
from emoconv.dsp.stft import HOPS_A_WINDOW, fast_hop, samples_of, spectra_of
from emoconv.dsp.time_map import TimeMap

_HOP_SECONDS = 0.016  # its window is fine enough to part a hum from a low voice
_LOUD_SHARE = 0.94  # the quantile of the pauses that counts as the background's loudest
_HEADROOM = 1.3  # over that, in power; what lies above is speech
_SOFTNESS = 2.5  # how sharply
_GRAIN_SECONDS, _SEARCH_SECONDS = 0.04, 0.011  # the search spans a period of a 50 Hz hum


class NoiseProfile(NamedTuple):
    """Each (bins,), in the power of a spectrum."""

    mean: np.ndarray
    ceiling: np.ndarray


def _spectra(samples: np.ndarray, rate: int) -> torch.Tensor:
    """Complex (channels, hops, bins)."""
    return spectra_of(torch.from_numpy(samples).T, fast_hop(_HOP_SECONDS, rate))


def _power(spectra: torch.Tensor) -> torch.Tensor:
    """(hops, bins), as the mean of three by three so that noise hardly flickers."""
    power = (spectra.real.square() + spectra.imag.square()).sum(0)
    padded = F.pad(power[None], (1, 1, 1, 1), "replicate")[0]
    over_time = padded[:-2] + padded[1:-1] + padded[2:]
    return ((over_time[:, :-2] + over_time[:, 1:-1] + over_time[:, 2:]) / 9).clamp(min=1e-20)


def noise_profile(pauses: Sequence[np.ndarray], rate: int) -> NoiseProfile:
    """From stretches (time, channels) without speech, each of 0.1 s or more."""
    inner = slice(HOPS_A_WINDOW // 2, -(HOPS_A_WINDOW // 2))
    power = torch.cat([_power(_spectra(each, rate)[:, inner]) for each in pauses]).T.numpy()
    ranked = np.sort(power)  # quicker than a quantile's partition
    below, share = divmod(_LOUD_SHARE * (ranked.shape[1] - 1), 1)
    lower, upper = ranked.take([int(below), int(below) + 1], axis=1, mode="clip").T
    loud = lower + share * (upper - lower)
    return NoiseProfile(np.minimum(ranked, 4 * loud[:, None]).mean(1), _HEADROOM * loud)


def separated(
    phrase: Recording, profile: NoiseProfile, spoken: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The voice and the background, each (time, channels).

    The background is all of the phrase where `spoken` (frames,) is 0, and under the speech what
    stays below the profile's ceiling. Where speech covers it, its mean power is left. There the
    two add up in power and not in amplitude, as a converted voice is out of phase with it.
    """
    rate = phrase.sample_rate
    spectra = _spectra(phrase.samples, phrase.sample_rate)
    power = _power(spectra)
    mean, ceiling = map(torch.from_numpy, profile)
    seconds = np.arange(len(power)) * fast_hop(_HOP_SECONDS, rate) / rate
    presence = torch.sigmoid(_SOFTNESS * (power / ceiling).clamp(max=1e3).log())
    presence *= torch.from_numpy(gate(spoken, seconds))[:, None]
    voice_power = presence * (1 - mean / power).clamp(min=0)  # as a share
    of_background = (1 - voice_power).sqrt()
    of_voice = torch.lerp(1 - of_background, voice_power.sqrt(), presence.square())
    voice, background = (
        interleave(samples_of(spectra * gains, len(phrase.samples)).numpy())
        for gains in (of_voice, of_background)
    )
    return voice, background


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
    mono = padded[::stride] @ np.ones(samples.shape[1], np.float32)
    result = np.empty((len(starts), grain, samples.shape[1]), np.float32)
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
