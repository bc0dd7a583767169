"""What FFmpeg plays in full is read in full, and a result keeps what its source had."""

import io
import struct
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
import torch

from emoconv.audio.finding import ALTERED
from emoconv.audio.reading import as_recording, read_audio
from emoconv.audio.writing import write_audio
from emoconv.errors import EmoconvError
from tests.helpers import median_f0, voice, write, write_by_ffmpeg

SPEECH = np.tile(voice(seconds=1, rate=48_000), 4)


def coded(
    form,
    codec,
    samples=SPEECH,
    rate=48_000,
    layout="mono",
    at=lambda place: place,
    pipe=False,
    tags=(),
    **settings,
):
    """A file's bytes. `at` gives each block's timestamp from its place; a `pipe` cannot seek."""
    file = io.BytesIO()
    target = SimpleNamespace(write=file.write) if pipe else file
    with av.open(target, "w", format=form) as container:
        container.metadata.update(tags)
        track = container.add_stream(codec, rate, layout=layout, **settings)
        for place in range(0, len(samples), 4_800):
            block = samples[place : place + 4_800].astype(np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(block, "flt", layout)
            frame.rate, frame.pts = rate, at(place)
            container.mux(track.encode(frame))
        container.mux(track.encode(None))
    return file.getvalue()


def with_data_size(size):
    content = bytearray(coded("wav", "pcm_s16le"))
    struct.pack_into("<I", content, content.index(b"data") + 4, size)
    return content


STEREO = np.stack([SPEECH, SPEECH / 2], 1)
TAG = b"TAG" + bytes(125)
FILES = {
    "piped.mp3": (
        lambda: coded(
            "mp3", "libmp3lame", np.pad(SPEECH, (48_000, 0)), pipe=True, options={"abr": "1"}
        ),
        5,
    ),
    "joined.mp3": (
        lambda: coded("mp3", "libmp3lame") + coded("mp3", "libmp3lame", SPEECH[::2], 24_000),
        8,
    ),
    "chained.opus": (
        lambda: coded("ogg", "libopus") + coded("ogg", "libopus", STEREO, layout="stereo"),
        8,
    ),
    "tagged.opus": (lambda: coded("ogg", "libopus") + TAG, 4),
    "tagged.flac": (lambda: coded("flac", "flac") + TAG, 4),
    "flac.oga": (lambda: coded("ogg", "flac"), 4),
    "g722.wav": (lambda: coded("wav", "g722", SPEECH[::3], 16_000), 4),
    "no size.wav": (lambda: with_data_size(0), 4),
    "stale size.wav": (lambda: with_data_size(96_000), 4),
    "large size.wav": (lambda: with_data_size(9_000_000), 4),
    "widening.aac": (
        lambda: (
            coded("adts", "aac", SPEECH[::2], 24_000)
            + coded("adts", "aac", STEREO, layout="stereo")
        ),
        8,
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_all_of_it_is_read(tmp_path, name):
    make, seconds = FILES[name]
    (tmp_path / name).write_bytes(make())
    recording = read_audio(tmp_path / name)
    assert recording.seconds == pytest.approx(seconds, abs=0.15)
    assert median_f0(recording.speech[-16_000:]) == pytest.approx(150, abs=2)


@pytest.mark.parametrize(
    ("form", "codec"), [("w64", "pcm_s16le"), ("adts", "aac"), ("ogg", "flac")]
)
def test_a_cut_is_still_refused(tmp_path, form, codec):
    content = coded(form, codec)
    (tmp_path / "cut").write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(EmoconvError, match="truncated"):
        read_audio(tmp_path / "cut")


def test_a_cut_rf64_is_refused(tmp_path):
    path = write(tmp_path / "cut.wav", SPEECH, 48_000, format="RF64")
    path.write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(EmoconvError, match="truncated"):
        read_audio(path)


def test_a_gap_in_the_timestamps_is_silence(tmp_path):
    (tmp_path / "gap.mkv").write_bytes(
        coded("matroska", "pcm_s16le", at=lambda place: place + 48_000 * (place >= 96_000))
    )
    samples = read_audio(tmp_path / "gap.mkv").samples[:, 0]
    np.testing.assert_allclose(samples, np.insert(SPEECH, 96_000, np.zeros(48_000)), atol=1e-4)


def test_sound_that_starts_after_the_picture_stays_late(tmp_path):
    path = write_by_ffmpeg(
        tmp_path / "late.mkv", SPEECH, 48_000, "pcm_s16le", video=True, start=72_000
    )
    np.testing.assert_allclose(
        read_audio(path).samples[:, 0], np.pad(SPEECH, (72_000, 0)), atol=1e-4
    )


@pytest.mark.parametrize("source", ["ogg", "wav"])
@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg", ".opus"])
def test_the_centre_stays_the_centre(tmp_path, source, suffix):
    surround = np.outer(SPEECH[:48_000], [0, 0, 1, 0, 0.3, 0])
    (tmp_path / "in").write_bytes(
        coded(source, {"ogg": "libopus", "wav": "pcm_s16le"}[source], surround, layout="5.1")
    )
    write_audio(tmp_path / f"out{suffix}", read_audio(tmp_path / "in"))
    result = read_audio(tmp_path / f"out{suffix}")
    assert result.properties.layout[2] == "FC"
    assert result.samples.std(0) == pytest.approx(surround.std(0), abs=0.01)


def test_a_rare_layout_is_kept_or_refused(tmp_path):
    (tmp_path / "in").write_bytes(
        coded("wav", "pcm_s16le", np.outer(SPEECH, [1, 1, 0.1]), layout="2.1")
    )
    write_audio(tmp_path / "out.wav", read_audio(tmp_path / "in"))
    assert read_audio(tmp_path / "out.wav").properties.layout == ("FL", "FR", "LFE")
    with pytest.raises(EmoconvError, match="FL FR LFE; WAV can"):
        write_audio(tmp_path / "out.ogg", read_audio(tmp_path / "in"))


@pytest.mark.parametrize(("form", "codec"), [("ipod", "alac"), ("mov", "pcm_s24le")])
def test_24_bits_survive(tmp_path, form, codec):
    (tmp_path / "in").write_bytes(coded(form, codec))
    write_audio(tmp_path / "out.wav", read_audio(tmp_path / "in"))
    np.testing.assert_allclose(soundfile.read(tmp_path / "out.wav")[0], SPEECH, atol=3e-7)


@pytest.mark.parametrize("suffix", [".mp3", ".opus"])
def test_quality_and_tags_are_kept(converter, tmp_path, suffix):
    tags = {"title": "Grüße 你好", "artist": "Ann", "comment": "Take 2"}
    (tmp_path / "in.mp3").write_bytes(coded("mp3", "libmp3lame", tags=tags, bit_rate=192_000))
    converter.convert(tmp_path / "in.mp3", 6).save(tmp_path / f"out{suffix}")
    kept = read_audio(tmp_path / f"out{suffix}").properties
    assert kept.tags == tags | {"comment": f"{ALTERED}. Take 2"} and kept.bit_rate > 185_000


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (torch.randn(32, 16_000), "32 channels"),
        (np.ones((300, 80)), "features"),
        ([voice(), voice()[:9_000]], "different lengths"),
    ],
)
def test_what_cannot_be_a_recording_is_refused(samples, cause):
    with pytest.raises(EmoconvError, match=cause):
        as_recording(samples, 16_000)
