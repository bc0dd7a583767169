"""A clip's sound, whether it is a whole file or a stretch of one."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import read_audio, read_buffer
from emoconv.audio.recording import (
    LONGEST_IN_MEMORY_SECONDS,
    Recording,
    check_audible,
    check_extent,
)
from emoconv.corpora.manifest import Clip
from emoconv.errors import EmoconvError

_ROUNDING_SECONDS = 0.1  # by which an end may lie past the file's


def read_clip(clip: Clip) -> Recording:
    if not (segment := clip.segment):
        return read_audio(clip.audio)
    buffer = _decoded(clip.audio, clip.audio.is_file() and clip.audio.stat().st_ctime_ns)
    if (clip.end or segment.start) > buffer.seconds + _ROUNDING_SECONDS:
        raise EmoconvError(f"{clip.key}: lies past the file's end at {buffer.seconds:.2f} s")
    if (segment.channel or 0) >= buffer.channels:
        raise EmoconvError(f"{clip.key}: the file's channels are 0 to {buffer.channels - 1}")
    start, stop = segment._replace(end=min(segment.end, buffer.seconds)).samples(buffer.sample_rate)
    check_extent(max(stop - start, 0), buffer.sample_rate, clip.key, LONGEST_IN_MEMORY_SECONDS)
    recording = buffer.read(start, stop)
    if segment.channel is not None:
        recording = replace(recording, samples=recording.samples[:, [segment.channel]])
    check_audible(np.ptp(recording.samples, axis=0).max(), clip.key)
    return recording


@lru_cache(maxsize=2)
def _decoded(path: Path, changed: int) -> AudioBuffer:
    """The stretches of a file mostly follow each other, and then share one decoding."""
    return read_buffer(path)
