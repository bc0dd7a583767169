"""Copying a video's other tracks, so that a player shows of the copy what it shows of them."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
from av.bitstream import BitStreamFilterContext

from emoconv.audio.decoding import opened
from emoconv.errors import EmoconvError

log = logging.getLogger(__name__)

_KEPT_TAGS = ("language", "title", "timecode", "filename", "mimetype", "handler_name")
_WITHOUT_SHOWING_TIMES = ("avi", "asf")  # they hold only the order in which frames are decoded


def family(container: Any) -> str:
    return container.format.name.split(",")[0].replace("mp4", "mov").replace("webm", "matroska")


def copy_labels(stream: Any, copy: Any) -> None:
    """Its language and title, and whether it is the default."""
    kept = {name: value for name, value in stream.metadata.items() if name.lower() in _KEPT_TAGS}
    copy.metadata.update(kept)
    copy.disposition = stream.disposition.value


def note_data_tracks(source: Any, video: Path) -> None:
    """A timecode and the chapters have such a track too, but are made anew."""
    data = [stream for stream in source.streams if stream.type == "data"]
    others = [stream for stream in data if "timecode" not in stream.metadata]
    if len(others) > bool(source.chapters()):
        log.warning(f"{video}: left out its data tracks, such as a camera's telemetry")


class TrackCopy:
    """One track on its way into another container, without being coded again."""

    def __init__(self, stream: Any, container: Any, video: Path) -> None:
        self._video = video
        self._has_edit_lists = family(container) == "mov"
        try:
            self._copy = container.add_stream_from_template(stream, opaque=True)
        except ValueError as error:
            raise self._refusal(f"hold the {stream.type} track", video.suffix) from error
        copy_labels(stream, self._copy)
        source = stream.container
        self._origin = (source.start_time or 0) / av.time_base
        self._is_picture, self._has_shown = stream.type == "video", False
        self._hidden: list[av.Packet] = []
        self._filter: BitStreamFilterContext | None = None
        self._times: dict[int, int] | None = None  # of showing, by that of decoding
        self._lead = 0
        if self._is_picture:
            if family(source) == family(container) == "mov":  # the tag tells ProRes 4444 from 422
                self._copy.codec_context.codec_tag = stream.codec_context.codec_tag
            self._keep_the_shape(stream)
            if family(source) in _WITHOUT_SHOWING_TIMES and stream.codec_context.has_b_frames:
                self._times = self._showing_times(stream.index)
                # No frame may be shown before it is decoded, so the decoding begins sooner.
                self._lead = max(dts - pts for dts, pts in self._times.items())

    def copied(self, packet: av.Packet) -> Iterator[av.Packet]:
        """What is to be written for the source's next packet, on a clock that begins at 0."""
        for kept in self._without_hidden_end(packet):
            if self._times is not None and kept.dts is not None:
                kept.pts, kept.dts = self._times[kept.dts], kept.dts - self._lead
            assert kept.time_base
            time_base = kept.time_base
            shift = round(self._origin / kept.time_base)
            for each in self._filter.filter(kept) if self._filter else [kept]:
                each.time_base, each.stream = time_base, self._copy
                each.pts = None if each.pts is None else each.pts - shift
                each.dts = None if each.dts is None else each.dts - shift
                yield each

    def _without_hidden_end(self, packet: av.Packet) -> Iterable[av.Packet]:
        """An edit list hides packets. They are needed only if one that is shown builds on them."""
        if packet.is_discard:
            self._hidden.append(packet)
            return []
        hidden, self._hidden = self._hidden, []
        if hidden and self._is_picture and not (self._has_shown or self._has_edit_lists):
            raise self._refusal("hide the trimmed frames")
        self._has_shown = True
        return [*hidden, packet]

    def _keep_the_shape(self, stream: Any) -> None:
        """The container may give the pixels another shape than the codec does."""
        shape, codec = stream.sample_aspect_ratio, stream.codec_context
        if not shape or shape == (codec.sample_aspect_ratio or 1):
            return
        if not self._has_edit_lists:  # PyAV cannot tell Matroska, so the codec must
            if codec.name not in ("h264", "hevc"):
                raise self._refusal("keep the aspect ratio")
            ratio = f"{shape.numerator}/{shape.denominator}"
            self._filter = BitStreamFilterContext(
                f"{codec.name}_metadata=sample_aspect_ratio={ratio}", stream, self._copy
            )
        self._copy.codec_context.sample_aspect_ratio = shape

    def _showing_times(self, index: int) -> dict[int, int]:
        """For each packet's decoding time. Only the decoder knows the order of the frames."""
        decoded, shown = [], []
        with opened(self._video) as source:
            source.streams[index].codec_context.thread_type = "AUTO"
            for packet in source.demux(source.streams[index]):
                if packet.size:
                    decoded.append(packet.dts)
                    packet.pts = packet.dts
                shown += [frame.pts for frame in packet.decode()]
        if len(shown) != len(decoded) or set(shown) != set(decoded) - {None}:
            raise EmoconvError(f"the order of the frames of {self._video.name} cannot be found")
        return dict(zip(shown, decoded, strict=True))

    def _refusal(self, what: str, better: str = ".mp4") -> EmoconvError:
        return EmoconvError(
            f"this format cannot {what} of {self._video.name}; end the output in {better}"
        )
