"""From a file to blocks of samples: by libsndfile, or by FFmpeg for what that does not know."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from emoconv.audio.tape import BLOCK_FRAMES
from emoconv.errors import EmoconvError

_DEEP_SUBTYPES = {"PCM_24", "PCM_32", "FLOAT", "DOUBLE"}
# No playlists, which would have FFmpeg open other files and addresses.
_CONTAINERS = "mov,matroska,aac,asf,amr"
_STREAMED_BYTES = 0x7F00_0000  # a program that writes to a pipe declares about the most that fits
_UNKNOWN_FRAMES = 2**62


class Stream(NamedTuple):
    sample_rate: int
    channels: int
    bits: int
    frames: int | None  # as the header says
    blocks: Iterator[np.ndarray]  # float32 (time, channels)


class ForwardFile(soundfile.SoundFile):
    """soundfile seeks after each read, which makes a click in MP3."""

    def seekable(self) -> bool:
        return False

    def each_block(self) -> Iterator[np.ndarray]:
        while len(block := self.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
            yield block


def native_name(path: Path) -> bytes | str:
    """A file's name need not be text."""
    return os.fsencode(path) if os.name == "posix" else str(path)


@contextmanager
def decoding(path: Path) -> Iterator[Stream]:
    try:
        file = ForwardFile(native_name(path))
    except (soundfile.LibsndfileError, TypeError):  # TypeError: headerless .raw
        file = None
    with _by_libsndfile(path, file) if file is not None else _by_ffmpeg(path) as stream:
        yield stream


def cut_short(path: Path) -> EmoconvError:
    return EmoconvError(f"{path}: is truncated or damaged")


@contextmanager
def _by_libsndfile(path: Path, file: ForwardFile) -> Iterator[Stream]:
    with file:
        # libsndfile reads what there is of a cut file, and only its log tells.
        sizes = re.search(r"(?:data|SSND) *: (\d+) \(should be (\d+)\)", file.extra_info)
        if sizes and int(sizes[2]) + 1 < int(sizes[1]) < _STREAMED_BYTES:
            raise cut_short(path)
        if file.format == "OGG" and "Junk after the last page" in file.extra_info:
            raise cut_short(path)
        bits = 24 if file.subtype in _DEEP_SUBTYPES else 16
        frames = file.frames if file.frames < _UNKNOWN_FRAMES else None
        try:
            yield Stream(file.samplerate, file.channels, bits, frames, file.each_block())
        except soundfile.LibsndfileError as error:
            raise cut_short(path) from error


@contextmanager
def _by_ffmpeg(path: Path) -> Iterator[Stream]:
    import av

    def blocks() -> Iterator[np.ndarray]:
        resampler = av.AudioResampler("fltp", track.layout, track.rate, BLOCK_FRAMES)
        for frame in container.decode(track):
            yield from (each.to_ndarray().T for each in resampler.resample(frame))
        yield from (each.to_ndarray().T for each in resampler.resample(None))

    try:
        with (
            path.open("rb") as file,
            av.open(
                file, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore"
            ) as container,
        ):
            if not container.streams.audio:
                raise EmoconvError(f"{path}: has no sound track")
            track = container.streams.audio[0]
            if track.codec_context is None or not track.rate:
                raise cut_short(path)
            seconds = None
            if container.format.name != "aac":  # whose length is only a guess
                seconds = track.duration and track.time_base and track.duration * track.time_base
                if not seconds and len(container.streams) == 1 and container.duration:
                    seconds = container.duration / av.time_base  # type: ignore[assignment]
            frames = round(seconds * track.rate) if seconds else None
            yield Stream(track.rate, track.layout.nb_channels, 16, frames, blocks())
    except av.FFmpegError as error:
        raise EmoconvError(f"{path}: is not readable audio, or is truncated or damaged") from error
    except OSError as error:
        raise EmoconvError(f"{path}: cannot be read ({error.strerror})") from error
