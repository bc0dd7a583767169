"""Putting converted stretches into a recording whose other samples stay exactly as they are."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.dsp.splicing import crossfade
from emoconv.dsp.time_map import TimeMap

_FADE_SECONDS = 0.02  # inside the stretch


class Patch(NamedTuple):
    stretch: tuple[float, float]  # its start and end in the recording, in seconds
    origin: float  # where the source of `sound` starts there, at or before the stretch
    sound: AudioBuffer
    time_map: TimeMap  # from that source to `sound`


def patched(source: AudioBuffer, patches: Iterable[Patch]) -> tuple[AudioBuffer, TimeMap]:
    """`patches` come in order of time."""
    result, rate, done = source.blank(), source.sample_rate, 0
    points = [np.zeros((1, 2))]

    def copy(blocks: Iterable[np.ndarray]) -> None:
        for block in blocks:
            result.append(block)

    for (start_seconds, end_seconds), origin, sound, time_map in patches:
        start, stop = max(round(start_seconds * rate), done), round(end_seconds * rate)
        edges = np.array([start, stop]) / rate - origin
        first, last = (
            (time_map.to_result(edges) * rate).round().astype(int).clip(0, sound.length).tolist()
        )
        if stop <= start or last <= first:
            continue
        copy(source.blocks(done, start))
        within = time_map.source[(time_map.source > edges[0]) & (time_map.source < edges[1])]
        seconds = np.concatenate([edges[:1], within, edges[1:]])
        moved = time_map.to_result(seconds) + (result.length - first) / rate
        points.append(np.column_stack([origin + seconds, moved]))
        fade = min(round(_FADE_SECONDS * rate), (stop - start) // 2, (last - first) // 2)
        lead, tail = (fade * bool(each) for each in (start, source.length - stop))
        copy(
            [
                crossfade(
                    source.read(start, start + lead).samples,
                    sound.read(first, first + lead).samples,
                )
            ]
        )
        copy(sound.blocks(first + lead, last - tail))
        copy(
            [
                crossfade(
                    sound.read(last - tail, last).samples, source.read(stop - tail, stop).samples
                )
            ]
        )
        done = stop
    copy(source.blocks(done))
    before, after = np.concatenate([*points, [[source.seconds, result.seconds]]]).T
    return result, TimeMap(np.maximum.accumulate(before), np.maximum.accumulate(after))


def interleaved(channels: Sequence[AudioBuffer], like: AudioBuffer) -> AudioBuffer:
    """Of one length."""
    result = like.blank()
    for blocks in zip(*(each.blocks() for each in channels), strict=True):
        result.append(np.hstack(blocks))
    return result
