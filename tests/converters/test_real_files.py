"""Files as people save them."""

from functools import cache

import numpy as np
import pytest
from scipy import signal

from emoconv import load_converter, load_recognizer
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import resample
from tests.helpers import EXAMPLE, median_f0, whispered, write, write_by_ffmpeg

RATE = 16_000
SPEECH = read_audio(EXAMPLE).speech


def at(rate):
    return resample(SPEECH, RATE, rate)


def in_a_room(samples):
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))


SAVED = {
    "22 kHz.WAV": lambda path: write(path, at(22_050), 22_050),
    "96 kHz, 24 bits.flac": lambda path: write(path, at(96_000), 96_000, subtype="PCM_24"),
    "32.bits.é.wav": lambda path: write(path, at(44_100), 44_100, subtype="PCM_32"),
    "over one.wav": lambda path: write(path, SPEECH * 30, subtype="FLOAT"),
    "very quiet.wav": lambda path: write(path, SPEECH / 1000, subtype="PCM_24"),
    "offset.wav": lambda path: write(path, SPEECH + 0.3),
    "silence.wav": lambda path: write(path, np.pad(SPEECH, 35 * RATE)),
    "room.wav": lambda path: write(path, in_a_room(np.pad(SPEECH, 35 * RATE))),
    "dead.wav": lambda path: write(path, np.outer(SPEECH, [0, 1])),
    "inverted.wav": lambda path: write(path, np.outer(SPEECH, [1, -1])),
    "memo.M4A": lambda path: write_by_ffmpeg(path, at(44_100), 44_100, "aac"),
    "call.webm": lambda path: write_by_ffmpeg(path, at(48_000), 48_000, "libopus"),
    "film.mp4": lambda path: write_by_ffmpeg(path, at(48_000), 48_000, "aac", video=True),
}


@cache
def heard(path):
    """The source's level by the default recognizer, and its conversion's."""
    recognizer, result = load_recognizer(), load_converter().convert(path, 6)
    assert np.abs(result.samples).max() <= 1
    return recognizer.recognize(path).arousal, recognizer.recognize(result.recording).arousal


@pytest.mark.parametrize("name", SAVED)
def test_it_gives_the_clean_clips_result(tmp_path, name):
    assert heard(SAVED[name](tmp_path / name)) == pytest.approx(heard(EXAMPLE), abs=0.5)


def test_telephone_eight_bits_a_whisper_a_child_and_a_moment_convert(converter, tmp_path):
    for name, samples, rate, subtype, voiced in [
        ("telephone", at(8_000), 8_000, "ULAW", True),
        ("eight", SPEECH, RATE, "PCM_U8", True),
        ("child", SPEECH, 26_000, "PCM_16", True),
        ("whisper", whispered(SPEECH), RATE, "PCM_16", False),
        ("moment", SPEECH[8_000:11_200], RATE, "PCM_16", False),
    ]:
        path = write(tmp_path / f"{name}.wav", samples, rate, subtype=subtype)
        source, result = read_audio(path), converter.convert(path, shift=1.5).recording
        assert 0.7 < result.seconds / source.seconds < 1.1, name
        assert 0.5 < result.speech.std() / source.speech.std() < 2, name
        assert not voiced or 1.03 < median_f0(result.speech) / median_f0(source.speech) < 1.6, name


@pytest.mark.parametrize("model", ["edit", "hifigan-small", "diffusion-small"])
def test_each_channel_stays_itself_and_the_highs_are_kept(model):
    highs = signal.butter(8, 10_000, "high", fs=48_000, output="sos")
    speech = at(48_000)
    hiss = signal.sosfilt(highs, np.random.default_rng(0).standard_normal(len(speech)))
    speech = speech + 0.1 * hiss * np.abs(speech)
    result = (
        load_converter(model).convert(np.outer(speech, [1, 0, -0.5]), 5, sample_rate=48_000).samples
    )
    np.testing.assert_allclose(result, np.outer(result[:, 0], [1, 0, -0.5]), atol=1e-4)
    assert 0.5 < signal.sosfilt(highs, result[:, 0]).std() / signal.sosfilt(highs, speech).std() < 2
