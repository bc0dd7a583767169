"""The bundled converters through the Python interface."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emoconv import EmoconvError, load_converter, load_recognizer
from emoconv.audio.loudness import loudness
from emoconv.audio.reading import read_audio
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, median_pitch, voice


@pytest.mark.parametrize("example", [EXAMPLE, OTHER_EXAMPLE])
@pytest.mark.parametrize("model", ["edit", "hifigan-small", "diffusion-small"])
def test_higher_levels_are_higher_faster_and_heard_so(model, example):
    analysis, judge = load_converter(model).analyse(example), load_recognizer("arousal-wav2vec2")
    results = [analysis.convert(level).recording for level in (1, 4, 7)]
    heard = [judge.recognize(result).arousal for result in results]
    assert np.diff(heard).min() > 0 and heard[2] - heard[0] > 1.5
    assert np.diff([median_pitch(result.speech) for result in results]).min() > 0
    assert np.diff([result.seconds for result in results]).max() < 0


@pytest.mark.parametrize("model", ["edit", "diffusion-small"])
def test_its_own_level_leaves_a_clip_as_it_is(model):
    converter = load_converter(model)
    source = read_audio(EXAMPLE).samples[:, 0]
    np.testing.assert_allclose(converter.convert(EXAMPLE, shift=0).samples, source, atol=1e-6)
    np.testing.assert_allclose(converter.convert(EXAMPLE, like=EXAMPLE).samples, source, atol=1e-6)


@given(
    rate=st.sampled_from([8_000, 16_000, 44_100]),
    channels=st.integers(1, 2),
    seconds=st.floats(0.1, 1.2),
    gain=st.floats(0.01, 3),
    level=st.floats(1, 7),
)
def test_rate_channels_and_loudness_are_kept_without_clipping(
    converter, rate, channels, seconds, gain, level
):
    source = np.tile(voice(seconds=seconds + 0.001, rate=rate)[:, None], channels) * gain
    result = converter.convert(source, level, sample_rate=rate, keep_duration=True).recording
    assert (result.sample_rate, result.samples.shape) == (rate, source.shape)
    assert np.abs(result.samples).max() < 1
    assert loudness(result.samples, rate) == pytest.approx(loudness(source, rate), abs=0.5)


@pytest.mark.parametrize("model", ["edit", "hifigan-small", "diffusion-small"])
def test_noise_converts_to_finite_sound(model):
    converter = load_converter(model)
    noise = np.random.default_rng(0).normal(0, 0.1, 8_000)
    assert np.isfinite(converter.convert(noise, 7, sample_rate=16_000).samples).all()


def test_saving_overwrites_only_when_asked_and_never_the_input(converter, tmp_path):
    source = shutil.copy(EXAMPLE, tmp_path / "in.flac")
    result = converter.convert(source, arousal=6)
    result.save(tmp_path / "out.wav")
    with pytest.raises(EmoconvError, match="already exists"):
        result.save(tmp_path / "out.wav")
    result.save(tmp_path / "out.wav", overwrite=True)
    with pytest.raises(EmoconvError, match="is the input"):
        result.save(source, overwrite=True)


@pytest.mark.parametrize(
    "target", [{}, {"arousal": 0}, {"arousal": np.nan}, {"arousal": 2, "shift": 1}]
)
def test_a_bad_target_is_refused(converter, target):
    with pytest.raises(EmoconvError):
        converter.convert(EXAMPLE, **target)
