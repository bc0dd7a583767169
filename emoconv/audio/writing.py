"""Encoding a recording in the format that its file name asks for."""

import io
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from emoconv.audio.recording import Recording, resample
from emoconv.errors import EmoconvError
from emoconv.files import write_bytes

log = logging.getLogger(__name__)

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


def write_audio(path: Path, recording: Recording, comment: str = "") -> None:
    write_bytes(path, encode_audio(recording, path, comment))


def encode_audio(recording: Recording, path: Path, comment: str = "") -> bytes:
    """The bytes of a file named `path`, with `comment` as its tag."""
    form = format_of(path)
    channels = recording.samples.shape[1]
    if channels > form.channels:
        raise EmoconvError(f"{path}: this format cannot hold {channels} channels; WAV can")
    rate = _storable_rate(form, recording.sample_rate)
    if rate != recording.sample_rate:
        log.warning(f"{path}: this format has no {recording.sample_rate} Hz; writing {rate} Hz")
    samples = resample(recording.samples, recording.sample_rate, rate)
    subtype = form.codec or f"PCM_{recording.bits}"
    try:
        encoded = _encode(samples, rate, form.container, subtype, comment)
        # Lossy codecs overshoot, which would clip on playback.
        while form.codec and (peak := _decoded_peak(encoded)) >= 1:
            samples = samples * np.float32(0.98 / peak)
            encoded = _encode(samples, rate, form.container, subtype, comment)
    except soundfile.LibsndfileError as error:
        raise EmoconvError(f"{path}: cannot be encoded ({error.error_string})") from error
    return encoded


def _storable_rate(form: Format, rate: int) -> int:
    if form.rates:
        return next((stored for stored in form.rates if stored >= rate), form.rates[-1])
    return min(rate, _HIGHEST_VORBIS_RATE) if form.codec == "VORBIS" else rate


def _encode(samples: np.ndarray, rate: int, container: str, subtype: str, comment: str) -> bytes:
    buffer = io.BytesIO()
    with soundfile.SoundFile(
        buffer, "w", rate, samples.shape[1], subtype, format=container
    ) as file:
        if comment:
            file.comment = comment
        for start in range(0, len(samples), _BLOCK_FRAMES):
            file.write(samples[start : start + _BLOCK_FRAMES])
    return buffer.getvalue()


def _decoded_peak(encoded: bytes) -> float:
    return float(np.abs(soundfile.read(io.BytesIO(encoded), dtype="float32")[0]).max())
