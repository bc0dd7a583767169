"""The bundled converters through the Python interface."""

import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emoconv
from emoconv import EmoconvError, load_converter, load_recognizer
from emoconv.audio.reading import read_audio
from emoconv.dsp.loudness import loudness
from emoconv.encoders.whisper import Whisper
from emoconv.store import BUNDLED, CONFIG
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, median_f0, voice


@pytest.mark.parametrize("example", [EXAMPLE, OTHER_EXAMPLE])
@pytest.mark.parametrize("model", ["edit", "hifigan-small", "diffusion-small"])
def test_higher_levels_are_higher_faster_and_heard_so(model, example):
    analysis, judge = load_converter(model).analyse(example), load_recognizer("arousal-wav2vec2")
    results = [analysis.convert(level).recording for level in (1, 4, 7)]
    heard = [judge.recognize(result).arousal for result in results]
    assert np.diff(heard).min() > 0 and heard[2] - heard[0] > 1.5
    assert np.diff([median_f0(result.speech) for result in results]).min() > 0
    assert np.diff([result.seconds for result in results]).max() < 0


@pytest.fixture
def filtering(tmp_path):
    """diffusion-small with the output `difference`."""
    config = shutil.copytree(BUNDLED / "diffusion-small", tmp_path / "filtering") / CONFIG
    config.write_text(config.read_text().replace('"source-filter"', '"difference"'))
    return load_converter(config.parent)


@pytest.mark.parametrize("name", ["converter", "filtering"])
def test_its_own_level_leaves_a_clip_as_it_is(request, name):
    converter = request.getfixturevalue(name)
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
def test_a_pickled_converter_gives_the_same_samples(model):
    converter = load_converter(model)
    first, second = (
        each.convert(EXAMPLE, 6).samples
        for each in (converter, pickle.loads(pickle.dumps(converter)))
    )
    np.testing.assert_array_equal(first, second)


def test_an_analysis_takes_a_reference_and_a_whole_target(converter):
    analysis, level = converter.analyse(EXAMPLE), converter.analyse(OTHER_EXAMPLE).arousal
    assert analysis.convert(like=OTHER_EXAMPLE).target_arousal == pytest.approx(level, abs=0.01)
    whole = analysis.convert(emoconv.Target(6, keep_duration=True))
    np.testing.assert_array_equal(whole.samples, analysis.convert(6, keep_duration=True).samples)


def test_the_encoders_run_once_for_a_phrase(monkeypatch):
    converter, calls, forward = load_converter("hifigan-small"), [], Whisper.forward
    monkeypatch.setattr(Whisper, "forward", lambda *each: calls.append(1) or forward(*each))
    (phrase,) = converter.analyse(EXAMPLE).phrases
    assert len(calls) == 1
    assert abs(len(phrase.features.units) - phrase.segment.seconds / 0.02) <= 1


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


def test_diffusion_can_filter_the_recording_instead(filtering):
    analysis = filtering.analyse(EXAMPLE)
    calm, own, excited = (analysis.convert(shift=each).recording.speech for each in (-2, 0, 2))
    assert median_f0(calm) < median_f0(own) < median_f0(excited) and len(calm) > len(excited)
