"""Two people on two channels, told from one sound in stereo."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.segmentation.segment import Segment

_STEP_SECONDS = 0.1
_LEAD, _LOUD = 10 ** (15 / 10), 10 ** (-20 / 10)  # over the other channel; of its own loudest
_LEAST_STEPS, _LEAST_SHARE = 4, 0.03
_OWN_CHANNEL_SHARE = 0.6


def leads(buffer: AudioBuffer, segment: Segment) -> np.ndarray:
    """(steps, 2): in each loud tenth of a second, whether a channel is far above the other."""
    (start, stop), step = (
        segment.samples(buffer.sample_rate),
        round(_STEP_SECONDS * buffer.sample_rate),
    )
    powers = [np.empty((0, 2))]
    for first in range(start, stop, 100 * step):
        tracks = np.ascontiguousarray(buffer.read(first, min(first + 100 * step, stop)).samples.T)
        whole = tracks[:, : tracks.shape[1] // step * step].reshape(2, -1, step)
        powers.append(whole.var(axis=2).T)
    power = np.concatenate(powers)
    loud = power > _LOUD * power.max(initial=0) / 10
    loud &= power > _LOUD * power.max(0, initial=0)
    return (loud & (power > _LEAD * power[:, ::-1]))[loud.any(1)]


def has_two_speakers(buffer: AudioBuffer, segment: Segment) -> bool:
    if buffer.channels != 2:
        return False
    own = leads(buffer, segment)
    return bool((own.sum(0) >= max(_LEAST_STEPS, _LEAST_SHARE * len(own))).all())


def speakers_channels(buffer: AudioBuffer, segments: Sequence[Segment]) -> dict[str | None, int]:
    """Each named speaker's own channel. Empty unless both channels have one."""
    if buffer.channels != 2:
        return {}
    turns = defaultdict(list)
    for segment in segments:
        turns[segment.speaker].append(segment)
    if len(turns) < 2:
        return {}
    channels = {}
    for speaker, own in turns.items():
        counts = np.concatenate([leads(buffer, each) for each in own]).sum(0)
        if counts.max() >= max(_LEAST_STEPS, _OWN_CHANNEL_SHARE * counts.sum()):
            channels[speaker] = int(counts.argmax())
    return channels if len(set(channels.values())) == 2 else {}
