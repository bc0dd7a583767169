"""From a file to its samples, by FFmpeg."""

import io
import math
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import av
import numpy as np

from emoconv.audio.buffer import BLOCK_SAMPLES, AudioBuffer
from emoconv.audio.containers import STREAMED_BYTES, ogg_links, wav_is_cut, wav_runs_on
from emoconv.audio.extras import is_cover, read_chapters, read_cover
from emoconv.audio.floats import Floats
from emoconv.audio.padding import set_skip
from emoconv.audio.recording import Cover, Properties, check_extent
from emoconv.errors import EmoconvError

# No playlists, which would have FFmpeg open other files and addresses.
_CONTAINERS = (
    "wav,w64,aiff,au,caf,nistsphere,voc,ircam,flac,wv,ape,tta,ogg,mp3,aac,ac3,eac3,amr,"
    "mov,matroska,asf,avi,flv,mpegts,mpeg"
)
_UNTIMED = ("mp3", "aac")  # their timestamps are only counted up from the packets
_DECLARE_LENGTH = ("wav", "aiff", "au", "nistsphere", "flac", "wv", "ape", "tta", "mov", "matroska")
OPUS_RATES = (8_000, 12_000, 16_000, 24_000, 48_000)
_JITTER_SECONDS = 0.03  # of timestamps, which Vorbis and Matroska round
_MISSING_SECONDS = 0.2  # a lossy file's header counts padding too
# They describe the file, or the loudness and length that it had.
_TECHNICAL_TAGS = (
    *("encoder", "encoding", "major_brand", "minor_version", "compatible_brands", "handler_name"),
    *("vendor_id", "duration", "replaygain", "r128", "itun", "waveformat", "tlen", "id3v2_priv"),
)


class _Shape(NamedTuple):
    rate: int
    layout: av.AudioLayout


class _Wider(Exception):
    """The sound goes on at a higher rate or with more channels than it began with."""


def decode(
    path: Path, longest_seconds: float, most_samples: float = math.inf, keep: bool = True
) -> AudioBuffer:
    """All of the `sound_track`, in its own time: a gap or a late start is silence.

    Without `keep`, the samples are only counted and measured.
    """
    shape = None
    while True:
        try:
            return _Decoder(path, longest_seconds, most_samples, shape, keep).run()
        except _Wider as wider:
            (shape,) = wider.args


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Its container, with the errors of `decode`."""
    with _reading(path) as file, _opened(file, path) as container:
        yield container


def sound_track(container: Any) -> Any:
    """The one that a player would play: the default, or else the first."""
    tracks = container.streams.audio
    defaults = [each for each in tracks if each.disposition & av.stream.Disposition.default]
    return (defaults or tracks)[0]


def has_picture(container: Any) -> bool:
    return not all(map(is_cover, container.streams.video))


def read_tags(path: Path) -> dict[str, str]:
    """Without decoding."""
    with opened(path) as container:
        return _tags(container)


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except av.FFmpegError as error:
        raise EmoconvError(f"{path}: is not readable audio, or is truncated or damaged") from error
    except OSError as error:
        raise EmoconvError(f"{path}: cannot be read ({error.strerror})") from error


@contextmanager
def _opened(file: IO[bytes], path: Path, **options: str) -> Iterator[Any]:
    options["format_whitelist"] = _CONTAINERS
    with av.open(file, "r", container_options=options) as container:
        if not container.streams.audio:
            raise EmoconvError(f"{path}: has no sound track")
        yield container


def _tags(container: Any) -> dict[str, str]:
    of_track = sound_track(container).metadata if container.format.name == "ogg" else {}
    tags = {
        name.lower(): value.encode(errors="ignore").decode()  # without bytes that are not UTF-8
        for name, value in (container.metadata | of_track).items()
    }
    return {name: value for name, value in tags.items() if not name.startswith(_TECHNICAL_TAGS)}


class _Decoder:
    def __init__(
        self,
        path: Path,
        longest_seconds: float,
        most_samples: float,
        shape: _Shape | None,
        keep: bool,
    ) -> None:
        self.path, self.shape, self.keep = path, shape, keep
        self.longest_seconds, self.most_samples = longest_seconds, most_samples
        self.buffer: AudioBuffer | None = None
        self.seconds = 0.0  # decoded, of which the resampler may hold some back
        self.coded_bytes = self.coded_seconds = 0.0
        self.cover: Cover | None = None
        self.resampler: Floats | None = None
        self.resampled: tuple[Any, ...] = ()

    def run(self) -> AudioBuffer:
        with (
            _reading(self.path) as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            links = ogg_links(content) if content[:4] == b"OggS" else []
            if links is None or wav_is_cut(content):
                raise self._damaged()
            options = {"ignore_length": "1"} if wav_runs_on(content) else {}
            # FFmpeg stops at a link that has another rate or codec.
            for link in (io.BytesIO(content[each]) for each in links) if links[1:] else [file]:
                with _opened(link, self.path, **options) as container:
                    self._add_track(container)
        if not self.buffer:
            raise EmoconvError(f"{self.path}: is empty")
        self._resample(None)
        bit_rate = round(8 * self.coded_bytes / self.coded_seconds) if self.coded_bytes else None
        self.buffer.properties = replace(
            self.buffer.properties, bit_rate=bit_rate, cover=self.cover
        )
        return self.buffer

    def _add_track(self, container: Any) -> None:
        track = sound_track(container)
        kind = container.format.name.split(",")[0]
        if not (codec := track.codec_context) or not codec.rate:
            raise self._damaged()
        declared = _declared_seconds(container, kind)
        if declared and len(container.streams) == 1:
            self._check_size(declared, _Shape(_source_rate(container) or codec.rate, codec.layout))
        origin, start = (container.start_time or 0) / av.time_base, self.seconds
        is_vorbis = (kind, codec.name) == ("ogg", "vorbis")
        reach, lost, failed, first = 0.0, 0.0, False, None
        for packet in container.demux():
            if packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base.numerator
                reach = max(reach, end / packet.time_base.denominator)
            if packet.stream is not track:
                if packet.size and is_cover(packet.stream):
                    self.cover = self.cover or read_cover(packet)
                continue
            if is_vorbis and track.duration:  # FFmpeg cuts too much off a file of one page
                set_skip(packet, end=0)
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                # A tag between two joined files is no loss; a last packet that is cut short is.
                if not bytes(packet).startswith(b"ID3"):
                    lost += float((packet.duration or 0) * packet.time_base)
                failed = kind != "mp3"
                continue
            failed = failed and not packet.size
            if frames and _is_lossy(track):
                self.coded_bytes += packet.size
            for frame in frames:
                timed = kind not in _UNTIMED and frame.time is not None
                if timed and kind == "ogg" and first is None:  # late where there is only one page
                    first = frame.time if len(container.streams) == 1 else origin
                gap = start + frame.time - (first or origin) - self.seconds if timed else 0
                if gap > _JITTER_SECONDS and kind == "flac":  # which has no gaps but lost frames
                    raise self._damaged()
                self._add_frame(frame, container, gap if gap > _JITTER_SECONDS else 0)
        if failed or lost > _MISSING_SECONDS or declared - reach > _MISSING_SECONDS:
            raise self._damaged()
        if track.duration and (kind == "mov" or is_vorbis):
            self._drop_padding(
                start - origin + float(((track.start_time or 0) + track.duration) * track.time_base)
            )

    def _drop_padding(self, end: float) -> None:
        """What filled the codec's last frame up."""
        if self.buffer and 0 < self.seconds - end < _MISSING_SECONDS:
            self._resample(None)
            self.resampler, self.resampled, self.seconds = None, (), end
            self.buffer.length = min(self.buffer.length, round(end * self.buffer.sample_rate))

    def _add_frame(self, frame: av.AudioFrame, container: Any, gap: float) -> None:
        seconds = frame.samples / frame.rate
        self.seconds += gap + seconds
        self.coded_seconds += seconds
        # Not every header gives the length.
        self._check_size(self.seconds, self.shape or _Shape(frame.rate, frame.layout))
        if gap or self.resampled != (frame.format.name, frame.layout.name, frame.rate):
            self._resample(None)
            buffer = self._begin(frame, container)
            silence = round(gap * buffer.sample_rate)
            for first in range(0, silence, BLOCK_SAMPLES):
                buffer.append(np.zeros((min(BLOCK_SAMPLES, silence - first), buffer.channels)))
        frame.pts = None
        self._resample(frame)

    def _begin(self, frame: av.AudioFrame, container: Any) -> AudioBuffer:
        """A stretch of frames like this one."""
        rate = _source_rate(container) or frame.rate
        shape = self.shape = self.shape or _Shape(rate, frame.layout)
        wider = frame.layout.nb_channels > shape.layout.nb_channels
        if wider or rate > shape.rate:
            raise _Wider(_Shape(max(rate, shape.rate), frame.layout if wider else shape.layout))
        if not self.buffer:
            deep = frame.format.bits > 16 and not _is_lossy(sound_track(container))
            names = tuple(channel.name for channel in shape.layout.channels)
            properties = Properties(
                bits=24 if deep else 16,
                layout=() if shape.layout.name.endswith("channels") else names,
                tags=_tags(container),
                picture=has_picture(container),
                chapters=read_chapters(container),
            )
            self.buffer = AudioBuffer(shape.rate, shape.layout.nb_channels, properties, self.keep)
        self.resampler = Floats(frame, shape.layout, shape.rate)
        self.resampled = frame.format.name, frame.layout.name, frame.rate
        return self.buffer

    def _resample(self, frame: av.AudioFrame | None) -> None:
        """None flushes."""
        if self.resampler and self.buffer:
            for block in self.resampler.blocks(frame):
                self.buffer.append(block)

    def _check_size(self, seconds: float, shape: _Shape) -> None:
        rate, channels = shape.rate, shape.layout.nb_channels
        if seconds > self.longest_seconds:
            check_extent(round(seconds * rate), rate, str(self.path), self.longest_seconds)
        if (seconds - _MISSING_SECONDS) * rate * channels > self.most_samples:
            raise EmoconvError(
                f"{self.path}: is too large once decoded; {channels} channels at {rate} Hz may "
                f"last {self.most_samples / rate / channels:.0f} s"
            )

    def _damaged(self) -> EmoconvError:
        return EmoconvError(f"{self.path}: is truncated or damaged")


def _declared_seconds(container: Any, kind: str) -> float:
    """0 where FFmpeg only guesses. An MP3's encoder declares it along with its delay."""
    declares = kind in _DECLARE_LENGTH or (kind == "mp3" and sound_track(container).start_time)
    seconds = float(container.duration or 0) / av.time_base if declares else 0.0
    piped = (
        kind in ("aiff", "au")
        and seconds * sound_track(container).codec_context.bit_rate / 8 > 0.99 * STREAMED_BYTES
    )
    return 0.0 if piped else seconds


def _is_lossy(track: Any) -> bool:
    return not track.codec_context.codec.lossless


def _source_rate(container: Any) -> int | None:
    """Opus is decoded at 48 kHz, and an Ogg file notes the rate that it was made from."""
    codec = sound_track(container).codec_context
    if (container.format.name, codec.name) != ("ogg", "opus"):
        return None
    noted = int.from_bytes(codec.extradata[12:16], "little") or OPUS_RATES[-1]
    return next((rate for rate in OPUS_RATES if rate >= noted), OPUS_RATES[-1])
