"""A new sound track in one of FFmpeg's containers: alone, or among a video's other tracks."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from emoconv.audio.decoding import opened, sound_track
from emoconv.audio.extras import add_extras, is_cover
from emoconv.audio.padding import set_skip
from emoconv.audio.recording import Properties
from emoconv.audio.video import TrackCopy, copy_labels, note_data_tracks


class Track(NamedTuple):
    codec: str
    rate: int
    layout: str
    bit_rate: int
    blocks: Iterable[np.ndarray]  # (time, channels)
    properties: Properties


def mux(path: Path, kind: str, track: Track, tags: Mapping[str, str], video: Path | None) -> None:
    # An MP4's length is else rounded to milliseconds.
    options = {"movie_timescale": str(track.rate)} if kind in ("ipod", "mp4", "mov") else {}
    if kind == "ipod" and track.properties.cover:  # PyAV takes a picture only under this name
        kind, options["brand"] = "mp4", "M4A "
    with (
        path.open("wb", buffering=0) as file,
        av.open(file, "w", kind, container_options=options) as container,
    ):
        container.metadata.update(tags)
        if video:
            with opened(video) as source:
                _replace_sound(source, container, kind, track, video)
            return
        stream = _added(container, track)
        container.mux(add_extras(container, kind, track.properties))
        for number, packet in enumerate(_encoded(stream, track)):
            # An MP3's delay is read from its first packet, which below 32 kHz notes only a part.
            if kind == "mp3" and number == 0:
                set_skip(packet, start=stream.codec_context.initial_padding)
            container.mux(packet)


def _replace_sound(source: Any, container: Any, kind: str, track: Track, video: Path) -> None:
    copies, replaced = {}, sound_track(source)
    for stream in source.streams:
        if stream is replaced:
            copy_labels(stream, sound := _added(container, track))
        elif stream.type != "data" and not is_cover(stream):
            copies[stream.index] = TrackCopy(stream, container, video)
    note_data_tracks(source, video)
    container.mux(add_extras(container, kind, track.properties))

    def copied() -> Iterator[av.Packet]:
        for packet in source.demux():
            if packet.size and packet.stream.index in copies:
                yield from copies[packet.stream.index].copied(packet)

    for packet in merge(copied(), _encoded(sound, track), key=_seconds):
        container.mux(packet)


def _seconds(packet: Any) -> float:
    return float((packet.pts or 0 if packet.dts is None else packet.dts) * packet.time_base)


def _added(container: Any, track: Track) -> Any:
    stream = container.add_stream(track.codec, track.rate, layout=track.layout)
    stream.codec_context.bit_rate = track.bit_rate
    return stream


def _encoded(stream: Any, track: Track) -> Iterator[av.Packet]:
    start = 0
    for block in filter(len, track.blocks):
        samples = np.ascontiguousarray(block).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(samples, "flt", track.layout)
        frame.rate = track.rate
        frame.time_base = Fraction(1, track.rate)
        frame.pts = start
        start += len(block)
        yield from stream.encode(frame)
    yield from stream.encode(None)
