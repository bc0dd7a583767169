"""What a recording's channels hold: one voice, a speaker each, or a voice beside other sound."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.errors import NoSpeech
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.speech import SHORTEST_WORD, Activity, find_speech

# A channel leads where its power is 10 dB above that of every other.
_LEAD = 10.0
_LEAST_LEADING_SHARE, _LEAST_LEADING_FRAMES = 0.03, 4 * SHORTEST_WORD
_SMOOTHING_FRAMES = 15
_LEAST_SPEECH_SHARE = 0.15  # of the channel that has most; less is the detector's error
_STEP_SECONDS, _LEAST_STEPS = 0.1, 4
_LOUD = 10 ** (-25 / 10)  # of the power of the loudest steps
_OWN_CHANNEL_SHARE = 0.6


class ChannelUse(NamedTuple):
    has_speakers_apart: bool = False
    voice_channels: list[int] | None = None  # None is all of them


class Tracks(NamedTuple):
    """Channels or files side by side, each (tracks, frames)."""

    speech: np.ndarray  # flags
    power: np.ndarray  # smoothed

    @classmethod
    def of(cls, tracks: Sequence[AudioBuffer]) -> "Tracks":
        found = [*map(_activity, tracks)]
        frames = max(len(each.speech) for each in found)
        speech = np.stack([np.pad(each.speech, (0, frames - len(each.speech))) for each in found])
        power = np.stack([np.pad(each.power, (0, frames - len(each.power))) for each in found])
        smooth = ndimage.uniform_filter1d(power.astype(float), _SMOOTHING_FRAMES, axis=1)
        return cls(speech, smooth.clip(0))

    def with_own_speakers(self) -> list[int]:
        """The tracks that often lead while they hold speech."""
        leading = (self.speech & (self.power > _LEAD * strongest_other(self.power))).sum(1)
        enough = max(_LEAST_LEADING_SHARE * self.speech.any(0).sum(), _LEAST_LEADING_FRAMES)
        return np.flatnonzero(leading >= enough).tolist()


def _activity(track: AudioBuffer) -> Activity:
    if (track.highest > track.lowest).any():
        with suppress(NoSpeech):
            return find_speech(track)
    return Activity(np.zeros(1, bool), np.zeros(1))


def strongest_other(power: np.ndarray) -> np.ndarray:
    """(tracks, steps): for each track, the highest power among the rest."""
    ranked = np.sort(np.vstack([power, np.zeros_like(power[:1])]), axis=0)
    return np.where(power == ranked[-1], ranked[-2], ranked[-1])


def channel_use(buffer: AudioBuffer, segment: Segment) -> ChannelUse:
    if buffer.channels == 1:
        return ChannelUse()
    # Most stereo is alike on both sides, and needs no search for speech on each.
    power = _loud_steps(buffer, segment)
    unlike = (power.max(0) > _LEAD * power.min(0)).sum()
    if unlike < max(_LEAST_STEPS, _LEAST_LEADING_SHARE * power.shape[1]):
        return ChannelUse()
    start, stop = segment.samples(buffer.sample_rate)
    tracks = Tracks.of([buffer.view(start, stop, channel) for channel in range(buffer.channels)])
    if len(tracks.with_own_speakers()) > 1:
        return ChannelUse(has_speakers_apart=True)
    spoken = tracks.speech.sum(1)
    voiced = spoken >= _LEAST_SPEECH_SHARE * spoken.max()
    return ChannelUse(voice_channels=None if voiced.all() else np.flatnonzero(voiced).tolist())


def speakers_channels(buffer: AudioBuffer, turns: Sequence[Segment]) -> dict[str | None, int]:
    """Each named speaker's own channel. Empty unless two channels or more have one."""
    by_speaker = defaultdict(list)
    for turn in turns:
        by_speaker[turn.speaker].append(turn)
    if buffer.channels == 1 or len(by_speaker) < 2:
        return {}
    channels = {}
    for speaker, spoken in by_speaker.items():
        power = np.hstack([_loud_steps(buffer, turn) for turn in spoken])
        leading = (power > _LEAD * strongest_other(power)).sum(1)
        if leading.max() >= max(_LEAST_STEPS, _OWN_CHANNEL_SHARE * leading.sum()):
            channels[speaker] = int(leading.argmax())
    return channels if len(set(channels.values())) > 1 else {}


def _loud_steps(buffer: AudioBuffer, segment: Segment) -> np.ndarray:
    """(channels, steps): the power in each tenth of a second in which some channel is loud."""
    start, stop = segment.samples(buffer.sample_rate)
    step = round(_STEP_SECONDS * buffer.sample_rate)
    blocks = [np.empty((buffer.channels, 0))]
    for first in range(start, stop, 100 * step):
        tracks = np.ascontiguousarray(buffer.read(first, min(first + 100 * step, stop)).samples.T)
        steps = tracks.shape[1] // step
        blocks.append(tracks[:, : steps * step].reshape(buffer.channels, steps, step).var(axis=2))
    power = np.hstack(blocks)
    if not power.size:
        return power
    return power[:, power.max(0) > _LOUD * np.quantile(power.max(0), 0.95)]
