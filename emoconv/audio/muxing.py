"""A new sound track in one of FFmpeg's containers: alone, or among a video's other tracks."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from emoconv.audio.decoding import opened
from emoconv.errors import EmoconvError


class Track(NamedTuple):
    codec: str
    rate: int
    layout: str
    bit_rate: int
    blocks: Iterable[np.ndarray]  # (time, channels)


def mux(path: Path, kind: str, track: Track, tags: Mapping[str, str], video: Path | None) -> None:
    # An MP4's length is else rounded to milliseconds.
    options = {"movie_timescale": str(track.rate)} if kind in ("ipod", "mp4", "mov") else {}
    with (
        path.open("wb", buffering=0) as file,
        av.open(file, "w", kind, container_options=options) as container,
    ):
        container.metadata.update(tags)
        if not video:
            for packet in _encoded(_added(container, track), track, 0):
                container.mux(packet)
            return
        with opened(video) as source:
            _replace_sound(source, container, track, video)


def _replace_sound(source: Any, container: Any, track: Track, video: Path) -> None:
    copies, old = {}, source.streams.audio[0]
    for stream in source.streams:
        if stream.type == "data":  # a timecode or chapters, which the container makes anew
            continue
        try:
            copy = (
                _added(container, track)
                if stream is old
                else container.add_stream_from_template(stream, opaque=True)
            )
        except ValueError as error:
            raise EmoconvError(
                f"this format cannot hold the {stream.type} track of {video.name}; "
                "give the output the same extension"
            ) from error
        if stream.type == "video" and _family(source) == _family(container) == "mov":
            copy.codec_context.codec_tag = stream.codec_tag  # which tells ProRes 4444 from 422
        copy.metadata.update({key: each for key, each in stream.metadata.items() if _holds(key)})
        copy.disposition, copies[stream.index] = stream.disposition.value, copy
    container.set_chapters(source.chapters())
    new = copies.pop(old.index)

    def copied() -> Iterator[av.Packet]:
        for packet in source.demux():
            if packet.size and packet.stream.index in copies:
                packet.stream = copies[packet.stream.index]
                yield packet

    start = round((source.start_time or 0) / av.time_base * track.rate)
    for packet in merge(copied(), _encoded(new, track, start), key=_seconds):
        container.mux(packet)


def _family(container: Any) -> str:
    return container.format.name.split(",")[0].replace("mp4", "mov")


def _holds(key: str) -> bool:
    """Whether a track's tag is still true of its copy."""
    return key.lower() in ("language", "title", "timecode", "filename", "mimetype", "handler_name")


def _seconds(packet: Any) -> float:
    return float((packet.pts or 0 if packet.dts is None else packet.dts) * packet.time_base)


def _added(container: Any, track: Track) -> Any:
    stream = container.add_stream(track.codec, track.rate, layout=track.layout)
    stream.bit_rate = track.bit_rate
    return stream


def _encoded(stream: Any, track: Track, start: int) -> Iterator[av.Packet]:
    """`start` is the number of its first sample in the container's time."""
    for block in filter(len, track.blocks):
        samples = np.ascontiguousarray(block).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(samples, "flt", track.layout)
        frame.rate, frame.time_base, frame.pts = track.rate, Fraction(1, track.rate), start
        start += len(block)
        yield from stream.encode(frame)
    yield from stream.encode(None)
