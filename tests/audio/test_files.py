import numpy as np
import pytest
import soundfile
import torch

from emoconv import EmoconvError
from emoconv.audio.reading import as_recording, read_audio
from emoconv.audio.recording import Recording
from emoconv.audio.writing import write_audio
from tests.helpers import voice, write


@pytest.mark.parametrize("suffix", [".wav", ".FLAC", ".mp3", ".ogg", ".opus"])
@pytest.mark.parametrize(("rate", "channels"), [(8_000, 1), (48_000, 2)])
def test_every_format_keeps_rate_channels_and_sound(tmp_path, suffix, rate, channels):
    samples = np.tile(voice(rate=rate)[:, None], channels)
    write_audio(tmp_path / f"a{suffix}", Recording(samples, rate), "a tag")
    assert soundfile.SoundFile(tmp_path / f"a{suffix}").comment == "a tag"
    read = read_audio(tmp_path / f"a{suffix}")
    assert (read.sample_rate, read.samples.shape) == (rate, samples.shape)
    assert np.corrcoef(read.samples[:, 0], samples[:, 0])[0, 1] > 0.95


def test_depth_is_kept(tmp_path):
    write_audio(
        tmp_path / "b.flac", read_audio(write(tmp_path / "a.wav", voice(), subtype="PCM_24"))
    )
    assert soundfile.info(tmp_path / "b.flac").subtype == "PCM_24"


def test_lossy_output_does_not_overshoot(tmp_path):
    write_audio(tmp_path / "a.mp3", Recording(0.99 * np.sign(voice())[:, None], 16_000))
    assert np.abs(read_audio(tmp_path / "a.mp3").samples).max() < 1


@pytest.mark.parametrize("second_channel", [0, -1, 1])
def test_dead_or_inverted_channel_leaves_the_speech(second_channel):
    stereo = np.stack([voice(), second_channel * voice()], axis=1)
    assert abs(np.corrcoef(Recording(stereo, 16_000).speech, voice())[0, 1]) > 0.999


def test_tensors_may_have_channels_first():
    assert as_recording(torch.from_numpy(voice()).expand(2, -1), 16_000).samples.shape == (
        16_000,
        2,
    )


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (voice(), None, "sample_rate"),
        (np.zeros(16_000), 16_000, "silent"),
        (np.full(16_000, np.nan), 16_000, "finite"),
        (voice()[:100], 16_000, "too short"),
        (np.broadcast_to(0.0, 241 * 60 * 8_000), 8_000, "too long"),
    ],
)
def test_bad_samples_are_refused(samples, rate, cause):
    with pytest.raises(EmoconvError, match=cause):
        as_recording(samples, rate)


def test_a_title_that_is_not_utf_8_does_not_stop_the_writing(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 16_000, 1) as file:
        file.title = "Caf? talk"
        file.write(voice())
    path.write_bytes(path.read_bytes().replace(b"Caf?", "Café".encode("latin-1")))
    write_audio(tmp_path / "b.flac", read_audio(path))
    assert soundfile.SoundFile(tmp_path / "b.flac").title == "Caf talk"


@pytest.mark.parametrize("suffix", [".ogg", ".mp3"])
@pytest.mark.parametrize("length", [3_000, 16_000, 16_300])
def test_a_short_plain_sound_keeps_its_length(tmp_path, suffix, length):
    tone = 0.3 * np.sin(0.1 * np.arange(length, dtype=np.float32))[:, None]
    write_audio(tmp_path / f"a{suffix}", Recording(tone, 16_000))
    assert read_audio(tmp_path / f"a{suffix}").samples == pytest.approx(tone, abs=0.1)
