"""What a player shows beside the sound: chapters and a cover."""

import base64
import shutil
import struct
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from emoconv.audio.recording import Chapter, Cover, Properties

_MILLISECOND = Fraction(1, 1000)
_FRONT_COVER = 3  # among FLAC's kinds of picture
_MEDIA_TYPES = {"mjpeg": "image/jpeg", "png": "image/png"}


def is_cover(stream: Any) -> bool:
    return bool(stream.disposition & av.stream.Disposition.attached_pic)


def read_cover(packet: Any) -> Cover:
    codec = packet.stream.codec_context
    return Cover(bytes(packet), codec.name, codec.width, codec.height)


def read_chapters(container: Any) -> tuple[Chapter, ...]:
    """From the first sample on. Only a transport's own clock begins far from 0."""
    start = (container.start_time or 0) / av.time_base
    origin = start if start > 1 else 0
    return tuple(
        Chapter(
            max(float(each["start"] * each["time_base"]) - origin, 0),
            max(float(each["end"] * each["time_base"]) - origin, 0),
            {name.lower(): value for name, value in each["metadata"].items()}.get("title", ""),
        )
        for each in container.chapters()
    )


def can_hold(cover: Cover, container: str) -> bool:
    return cover.codec in _MEDIA_TYPES and container not in ("WAV", "webm", "mov")


def add_extras(container: Any, kind: str, properties: Properties) -> list[av.Packet]:
    """To a container that is being made. Gives the packets to write before any other."""
    if kind in ("flac", "ogg"):
        container.metadata.update(_chapter_comments(properties.chapters))
    else:
        container.set_chapters([*map(_for_ffmpeg, enumerate(properties.chapters, 1))])
    if not (cover := properties.cover) or not can_hold(cover, kind):
        return []
    media_type = _MEDIA_TYPES[cover.codec]
    if kind == "matroska":
        container.add_attachment(
            f"cover.{media_type.removeprefix('image/')}", media_type, cover.data
        )
        return []
    if kind == "ogg":
        container.metadata["METADATA_BLOCK_PICTURE"] = _picture_comment(cover)
        return []
    stream = container.add_mux_stream(cover.codec, 1, width=cover.width, height=cover.height)
    stream.disposition = av.stream.Disposition.attached_pic.value
    stream.metadata["comment"] = "Cover (front)"
    packet = av.Packet(cover.data)
    packet.stream = stream
    packet.time_base = Fraction(1)
    packet.pts = 0
    packet.dts = 0
    return [packet]


def rewrite_with_extras(path: Path, kind: str, properties: Properties) -> None:
    """libsndfile writes neither, so its FLAC or Ogg is copied, packet for packet, with them."""
    with tempfile.TemporaryFile() as copy:
        with av.open(path, format=kind) as source, av.open(copy, "w", kind) as container:
            sound = source.streams.audio[0]
            stream = container.add_stream_from_template(sound)
            container.metadata.update(source.metadata | sound.metadata)
            container.mux(add_extras(container, kind, properties))
            for packet in source.demux(sound):
                if packet.size:
                    packet.stream = stream
                    container.mux(packet)
        copy.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(copy, file)


def _for_ffmpeg(numbered: tuple[int, Chapter]) -> dict[str, Any]:
    number, (start, end, title) = numbered
    return {
        "id": number,
        "start": round(start / _MILLISECOND),
        "end": round(end / _MILLISECOND),
        "time_base": _MILLISECOND,
        "metadata": {"title": title} if title else {},
    }


def _chapter_comments(chapters: Sequence[Chapter]) -> dict[str, str]:
    """As the Vorbis comments' chapter extension has them."""
    comments: dict[str, str] = {}
    for number, chapter in enumerate(chapters):
        minutes, milliseconds = divmod(round(1000 * chapter.start), 60_000)
        clock = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
        comments |= {f"CHAPTER{number:03}": clock, f"CHAPTER{number:03}NAME": chapter.title}
    return comments


def _picture_comment(cover: Cover) -> str:
    """FLAC's picture block in base64, without a description or a depth of colour."""
    media_type = _MEDIA_TYPES[cover.codec].encode()
    block = struct.pack(">II", _FRONT_COVER, len(media_type)) + media_type
    block += struct.pack(">6I", 0, cover.width, cover.height, 0, 0, len(cover.data)) + cover.data
    return base64.b64encode(block).decode()
