"""Who takes part, where each one's sound is, and when they speak."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import read_buffer
from emoconv.audio.recording import FRAME_SECONDS
from emoconv.conversation.diarization import diarize
from emoconv.conversation.turns import joined
from emoconv.dsp.power import true_runs
from emoconv.errors import EmoconvError, NoSpeech
from emoconv.segmentation.channels import speakers_channels
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.selection import checked, read_picks, rttm_name
from emoconv.segmentation.speech import SHORTEST_WORD, Activity, find_speech
from emoconv.util.table import comparable

log = logging.getLogger(__name__)

MOST_SPEAKERS = 30  # the pairs grow with the square

_PAUSE_SECONDS = 0.3
_SMOOTHING_FRAMES = 15
_LEAD, _CROSSTALK, _MOST_LEVELLING = 10 ** (np.array([10, 8, 5]) / 10)  # in power
_LEAST_LEADING_SHARE = 0.03


class Talk(NamedTuple):
    method: str  # "files", "channels", "segments" or "clustering"
    tracks: Mapping[str, AudioBuffer]  # by speaker; in a mix, all have the same
    files: Mapping[str, str]  # the stem of each one's recording
    turns: list[Segment]

    @property
    def seconds(self) -> float:
        return max(each.seconds for each in self.tracks.values())


def find_speakers(paths: Sequence[Path], count: int | None, segments: Path | None) -> Talk:
    if segments and len(paths) > 1:
        raise EmoconvError("--segments: are of one recording; of several, each is one speaker")
    if max(count or 0, len(paths)) > MOST_SPEAKERS:
        raise EmoconvError(f"a conversation has at most {MOST_SPEAKERS} speakers")
    if len(paths) > 1:
        if count not in (None, len(paths)):
            raise EmoconvError(f"--speakers: is {count}, but each of {len(paths)} files is one")
        return _of_files(paths)
    buffer, stem = read_buffer(paths[0]), paths[0].stem
    if segments:
        return _of_segments(buffer, stem, segments, count)
    talk = _of_channels(buffer, stem) if buffer.channels > 1 else None
    if talk and count in (None, len(talk.tracks)):
        return talk
    turns = joined(diarize(buffer, find_speech(buffer).speech, count), _PAUSE_SECONDS)
    if not (names := list(dict.fromkeys(str(each.speaker) for each in turns))):
        raise NoSpeech(f"{paths[0]}: holds too little speech for a conversation")
    if count and len(names) < count:
        log.warning(f"{paths[0]}: only {len(names)} of {count} voices could be told apart")
    return Talk("clustering", dict.fromkeys(names, buffer), dict.fromkeys(names, stem), turns)


def _of_files(paths: Sequence[Path]) -> Talk:
    tracks, files = {}, {}
    for path, name in zip(paths, _names(paths), strict=True):
        try:
            tracks[name], files[name] = read_buffer(path), path.stem
        except NoSpeech as error:
            log.warning(f"left out {error}")
    lengths = [each.seconds for each in tracks.values()]
    if lengths and np.ptp(lengths) > 1:
        log.warning(
            f"the tracks last from {min(lengths):.0f} to {max(lengths):.0f} s; "
            "they are taken to begin together"
        )
    turns = _own_turns({name: _activity(each) for name, each in tracks.items()})
    if not turns:
        raise NoSpeech("none of the files holds speech")
    for name in tracks.keys() - {each.speaker for each in turns}:
        log.warning(f"left out {tracks.pop(name).name}: holds no speech of its own")
    return Talk("files", tracks, files, turns)


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' stems, numbered where two are alike."""
    stems = [rttm_name(path.stem) for path in paths]
    unique = len({*map(comparable, stems)}) == len(stems)
    return stems if unique else [f"{stem}-{number}" for number, stem in enumerate(stems, 1)]


def _of_channels(buffer: AudioBuffer, stem: str) -> Talk | None:
    """None unless two or more channels each have speech that is far stronger than elsewhere."""
    views = [buffer.view(0, buffer.length, channel) for channel in range(buffer.channels)]
    heard = {f"channel{number}": _activity(each) for number, each in enumerate(views, 1)}
    speech, power = _stacked(heard)
    leading = (speech & (power > _LEAD * _strongest_other(power))).sum(1)
    enough = leading >= max(_LEAST_LEADING_SHARE * speech.any(0).sum(), 4 * SHORTEST_WORD)
    channels = {name: channel for channel, name in enumerate(heard) if enough[channel]}
    if len(channels) < 2:
        for name in (name for name, each in heard.items() if not each.speech.any()):
            log.warning(f"{buffer.name}: its {name} holds no speech")
        return None
    for name in heard.keys() - channels.keys():
        log.warning(f"{buffer.name}: left out its {name}, which holds no speech of its own")
    turns = [
        each._replace(channel=channels[str(each.speaker)])
        for each in _own_turns({name: heard[name] for name in channels})
    ]
    tracks = {name: views[channel] for name, channel in channels.items()}
    return Talk("channels", tracks, dict.fromkeys(tracks, stem), turns)


def _of_segments(buffer: AudioBuffer, stem: str, path: Path, count: int | None) -> Talk:
    spellings, turns = dict[str, str](), []
    for pick in read_picks(path, buffer.path):
        if not (name := pick.segment.speaker):
            raise EmoconvError(f"{pick.where}: names no speaker")
        if pick.segment.seconds:
            segment = checked(pick, buffer).segment
            turns.append(segment._replace(speaker=spellings.setdefault(comparable(name), name)))
    if not 0 < len(spellings) <= MOST_SPEAKERS or count not in (None, len(spellings)):
        wanted = count or f"1 to {MOST_SPEAKERS}"
        raise EmoconvError(f"{path}: has {len(spellings)} speakers, and not {wanted}")
    channels = speakers_channels(buffer, turns)
    channels |= {each.speaker: each.channel for each in turns if each.channel is not None}
    tracks = {
        name: buffer.view(0, buffer.length, channels[name]) if name in channels else buffer
        for name in spellings.values()
    }
    return Talk("segments", tracks, dict.fromkeys(tracks, stem), joined(turns, 0))


def _activity(track: AudioBuffer) -> Activity:
    if (track.highest > track.lowest).any():
        with suppress(NoSpeech):
            return find_speech(track)
    return Activity(np.zeros(1, bool), np.zeros(1))


def _stacked(heard: Mapping[str, Activity]) -> tuple[np.ndarray, np.ndarray]:
    """The flags and the smoothed power, each (tracks, frames)."""
    frames = max(len(each.speech) for each in heard.values())
    speech, power = (
        np.stack([np.pad(each, (0, frames - len(each))) for each in column])
        for column in zip(*heard.values(), strict=True)
    )
    return speech, ndimage.uniform_filter1d(power.astype(float), _SMOOTHING_FRAMES, axis=1).clip(0)


def _strongest_other(power: np.ndarray) -> np.ndarray:
    ranked = np.sort(np.vstack([power, 0 * power[:1]]), axis=0)
    return np.where(power == ranked[-1], ranked[-2], ranked[-1])


def _own_turns(heard: Mapping[str, Activity]) -> list[Segment]:
    """A microphone hears the others too, but more faintly than their own do."""
    if not any(each.speech.any() for each in heard.values()):
        return []
    speech, power = _stacked(heard)
    loud = np.array(
        [
            np.quantile(own[flags], 0.98) if flags.any() else 0
            for own, flags in zip(power, speech, strict=True)
        ]
    )
    power = power / np.maximum(loud, loud.max() / _MOST_LEVELLING)[:, None]
    own = speech & (_CROSSTALK * power >= _strongest_other(power * speech))
    stretches = [
        Segment(first * FRAME_SECONDS, last * FRAME_SECONDS, name)
        for name, flags in zip(heard, own, strict=True)
        for first, last in true_runs(flags).tolist()
        if last - first >= SHORTEST_WORD
    ]
    return joined(stretches, _PAUSE_SECONDS)
