"""Sound at its own rate, and the 16 kHz mono view that every model listens to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import soxr

from emoconv.errors import EmoconvError, NoSpeech

SPEECH_RATE = 16_000
FRAME_SAMPLES = 320  # one encoder frame at SPEECH_RATE
FRAME_SECONDS = FRAME_SAMPLES / SPEECH_RATE

SHORTEST_SECONDS = 0.1
_PADDING_SECONDS = 0.2  # that a codec may add to a recording of just the longest length
LONGEST_SECONDS = 4 * 3600
LONGEST_IN_MEMORY_SECONDS = 30 * 60  # for what takes a clip whole, as training does
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
MOST_ARRAY_CHANNELS = 8  # as in 7.1; more rows are a batch of clips
SILENT_PEAK = 1e-4  # -80 dBFS: about three steps of 16-bit dither


class Chapter(NamedTuple):
    start: float  # seconds
    end: float
    title: str


class Cover(NamedTuple):
    data: bytes
    codec: str  # FFmpeg's name
    width: int
    height: int


@dataclass(frozen=True)
class Properties:
    """What a file has beside its samples, and passes on to its conversion."""

    bits: int = 16
    layout: tuple[str, ...] = ()  # FFmpeg's name of each channel, where the file says
    bit_rate: int | None = None  # of a lossy file, in bits a second
    tags: Mapping[str, str] = field(default_factory=dict)
    picture: bool = False  # a moving one, and not an album's cover
    chapters: tuple[Chapter, ...] = ()
    cover: Cover | None = None


@dataclass(frozen=True, eq=False)
class Recording:
    """`samples` is float32 (time, channels) with full scale at 1."""

    samples: np.ndarray
    sample_rate: int
    properties: Properties = field(default_factory=Properties)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate

    @cached_property
    def speech(self) -> np.ndarray:
        """(time,) float32 at 16 kHz, mono and without offset."""
        mono = mix_down(self.samples)
        return resample(mono - mono.mean(), self.sample_rate, SPEECH_RATE)


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


# numpy is ten times slower along a short last axis, so these three go channel by channel.


def channel_means(samples: np.ndarray) -> np.ndarray:
    """(time, channels) -> (channels,)."""
    return np.array([channel.mean() for channel in samples.T])


def loudest_channel(samples: np.ndarray) -> np.ndarray:
    """(time, channels) -> (time,): the largest magnitude of each moment."""
    return reduce(np.maximum, np.abs(samples).T)


def interleave(channels: np.ndarray) -> np.ndarray:
    """(channels, time) -> (time, channels), contiguous."""
    return np.stack(list(channels), axis=1)


def mix_down(samples: np.ndarray) -> np.ndarray:
    """(time, channels) -> (time,), turning inverted channels over so that they do not cancel."""
    if samples.shape[1] == 1:
        return samples[:, 0]
    means = channel_means(samples)
    covariance = samples.T @ samples / len(samples) - np.outer(means, means)
    loudest = covariance.diagonal().argmax()
    signs = np.where(covariance[loudest] < 0, -1.0, 1.0).astype(np.float32)
    return samples @ (signs / len(signs))


def check_rate(sample_rate: float, name: str) -> None:
    if not sample_rate >= LOWEST_RATE:
        raise EmoconvError(f"{name}: a sample rate of {sample_rate} Hz is too low for speech")
    if sample_rate > HIGHEST_RATE:
        raise EmoconvError(f"{name}: a sample rate of {sample_rate} Hz is no recording's")


def check_extent(
    length: int, sample_rate: float, name: str, longest_seconds: float = LONGEST_SECONDS
) -> None:
    check_rate(sample_rate, name)
    seconds = length / sample_rate
    if length == 0:
        raise EmoconvError(f"{name}: is empty")
    if seconds < SHORTEST_SECONDS:
        raise EmoconvError(f"{name}: is too short ({seconds:.3f} s; at least {SHORTEST_SECONDS} s)")
    if seconds > longest_seconds + _PADDING_SECONDS:
        size, unit = (60, "minutes") if longest_seconds > 120 else (1, "s")
        raise EmoconvError(
            f"{name}: is too long ({seconds / size:.1f} {unit}; at most {longest_seconds / size:g})"
        )


def check_audible(swing: float, name: str) -> None:
    """`swing` is from the lowest sample to the highest, in the channel where that is furthest."""
    if not np.isfinite(swing):
        raise EmoconvError(f"{name}: holds samples that are not finite numbers")
    if swing < 2 * SILENT_PEAK:
        raise NoSpeech(f"{name}: is silent")


def from_array(samples: Any, sample_rate: int) -> Recording:
    """Accept an array or tensor of floats or PCM integers: (time,), or 2-D either way round."""
    name = "the samples"
    if hasattr(samples, "detach"):
        samples = samples.detach().cpu()
        samples = samples.float() if samples.is_floating_point() else samples  # numpy has no bf16
    try:
        array = np.asarray(samples)
    except ValueError:
        raise EmoconvError(
            f"{name}: have rows of different lengths; give one clip at a time"
        ) from None
    if array.ndim not in (1, 2):
        raise EmoconvError(f"{name}: need one or two dimensions, not the shape {array.shape}")
    if array.dtype in (np.int16, np.int32):
        array = array / -float(np.iinfo(array.dtype).min)
    elif array.dtype.kind != "f":
        raise EmoconvError(f"{name}: must be floats, int16 or int32, not {array.dtype}")
    if array.ndim == 1:
        array = array[:, None]
    elif array.shape[0] < array.shape[1]:
        array = array.T
    if array.shape[1] > MOST_ARRAY_CHANNELS:
        raise EmoconvError(
            f"{name}: would be {array.shape[1]} channels, and look like a batch or like features; "
            f"give one recording at a time, of up to {MOST_ARRAY_CHANNELS} channels"
        )
    check_extent(len(array) if array.size else 0, sample_rate, name)
    check_audible(np.ptp(array, axis=0).max(), name)
    return Recording(
        np.ascontiguousarray(array, dtype=np.float32), int(sample_rate), Properties(bits=24)
    )
