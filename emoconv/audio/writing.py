"""Encoding a recording in the format that its file name asks for."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from emoconv.audio.decoding import ForwardFile, native_name
from emoconv.audio.recording import Recording
from emoconv.audio.tape import Tape
from emoconv.errors import EmoconvError, first_line
from emoconv.files import atomic_path

log = logging.getLogger(__name__)

_LARGEST_WAV_BYTES = 2**32 - 2**20
_FULL_DISK_BYTES = 2**20
_BLOCK_FRAMES = 16_384  # libsndfile's Vorbis encoder overflows its stack on one large write


@dataclass(frozen=True)
class Format:
    container: str
    codec: str | None = None  # None is PCM at the recording's depth
    rates: tuple[int, ...] = ()  # empty where any rate will do
    channels: int = 255


_MP3_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
_FORMATS = {
    ".wav": Format("WAV"),
    ".flac": Format("FLAC", channels=8),
    ".mp3": Format("MP3", "MPEG_LAYER_III", _MP3_RATES, channels=2),
    ".ogg": Format("OGG", "VORBIS"),
    ".opus": Format("OGG", "OPUS", (8_000, 12_000, 16_000, 24_000, 48_000)),
}
_HIGHEST_VORBIS_RATE = 192_000


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in _FORMATS:
        raise EmoconvError(f"{path}: an output file must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def write_audio(path: Path, sound: Tape | Recording, comment: str = "") -> None:
    """`comment` becomes the file's tag."""
    form, tape = format_of(path), sound if isinstance(sound, Tape) else Tape.of(sound)
    if tape.channels > form.channels:
        raise EmoconvError(f"{path}: this format cannot hold {tape.channels} channels; WAV can")
    if (rate := _storable_rate(form, tape.sample_rate)) != tape.sample_rate:
        log.warning(f"{path}: this format has no {tape.sample_rate} Hz; writing {rate} Hz")
    with atomic_path(path) as partial:
        partial.touch()  # for the system's own message, where the folder cannot be written
        gain = 1.0
        while True:
            try:
                _encode(tape, gain, partial, form, rate, comment)
                frames, peak = _read_back(partial)
            except (soundfile.LibsndfileError, AssertionError) as error:  # the last: a short write
                raise _unwritten(path, partial, first_line(error)) from error
            if frames < tape.seconds * rate - 1:  # libsndfile does not report a failed last block
                raise _unwritten(path, partial, "it came out short")
            if not form.codec or peak < 1:
                break
            gain *= 0.98 / peak  # lossy codecs overshoot, which would clip on playback


def encode_audio(recording: Recording, path: Path) -> bytes:
    """The bytes of a file named `path`."""
    with tempfile.TemporaryDirectory() as folder:
        write_audio(Path(folder, path.name), recording)
        return Path(folder, path.name).read_bytes()


def _unwritten(path: Path, partial: Path, cause: str) -> EmoconvError:
    full = shutil.disk_usage(partial).free < _FULL_DISK_BYTES
    return EmoconvError(f"{path}: cannot be written ({'the disk is full' if full else cause})")


def _storable_rate(form: Format, rate: int) -> int:
    if form.rates:
        return next((stored for stored in form.rates if stored >= rate), form.rates[-1])
    return min(rate, _HIGHEST_VORBIS_RATE) if form.codec == "VORBIS" else rate


def _encode(tape: Tape, gain: float, path: Path, form: Format, rate: int, comment: str) -> None:
    large = tape.frames * tape.channels * tape.bits // 8 > _LARGEST_WAV_BYTES
    container = "RF64" if large and form.container == "WAV" else form.container
    subtype = form.codec or f"PCM_{tape.bits}"
    with soundfile.SoundFile(
        native_name(path), "w", rate, tape.channels, subtype, format=container
    ) as file:
        if comment:
            file.comment = comment
        for block in _at_rate(tape, rate):
            for start in range(0, len(block), _BLOCK_FRAMES):
                file.write(block[start : start + _BLOCK_FRAMES] * np.float32(gain))


def _at_rate(tape: Tape, rate: int) -> Iterator[np.ndarray]:
    if rate == tape.sample_rate:
        yield from tape.blocks()
        return
    stream = soxr.ResampleStream(tape.sample_rate, rate, tape.channels)
    yield from map(stream.resample_chunk, tape.blocks())
    yield stream.resample_chunk(np.empty((0, tape.channels), np.float32), last=True)


def _read_back(path: Path) -> tuple[int, float]:
    """How many frames the file holds, and their peak."""
    frames, peak = 0, 0.0
    with ForwardFile(native_name(path)) as file:
        for block in file.each_block():
            frames, peak = frames + len(block), max(peak, float(np.abs(block).max()))
    return frames, peak
