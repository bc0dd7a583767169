import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

import emoconv
from emoconv import EmoconvError
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import resample
from emoconv.dsp.loudness import loudness
from tests.helpers import EXAMPLE, median_f0, voice


@pytest.fixture(scope="module")
def speech():
    return read_audio(EXAMPLE).speech[:48_000]


def streamed(converter, samples, rate=16_000, **target):
    """Without its delay."""
    stream = converter.stream(rate, **target)
    return np.append(stream.push(samples), stream.flush())[-len(samples) :]


@settings(max_examples=6)
@given(st.lists(st.integers(0, 19_999), max_size=40))
def test_the_output_does_not_depend_on_the_blocks(converter, speech, cuts):
    stream, blocks = converter.stream(16_000, 6), np.split(speech[:20_000], sorted(cuts))
    pushed = [stream.push(block) for block in blocks]
    assert [*map(len, pushed)] == [*map(len, blocks)]
    assert np.array_equal(np.concatenate(pushed), converter.stream(16_000, 6).push(speech[:20_000]))


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
def test_it_lags_by_its_latency_and_keeps_its_loudness(converter, speech, rate):
    source, stream = resample(speech, 16_000, rate), converter.stream(rate, shift=2)
    result = stream.push(source)
    smoothing = np.hanning(rate // 40)
    envelopes = [signal.fftconvolve(np.abs(each), smoothing) for each in (result, source)]
    lag = signal.correlate(*envelopes).argmax() - len(envelopes[0]) + 1
    assert stream.latency <= 0.06 and lag / rate == pytest.approx(stream.latency, abs=0.005)
    assert loudness(result[:, None], rate) == pytest.approx(loudness(source[:, None], rate), abs=2)


def test_the_judge_hears_a_shift_each_way(converter, speech):
    judge = emoconv.load_recognizer("arousal-wav2vec2")
    levels = [judge.predict(streamed(converter, speech, shift=each)).arousal for each in (-2, 0, 2)]
    assert np.diff(levels).min() > 0.3


@pytest.mark.parametrize("semitones", [-7, 5])
def test_a_pitch_by_hand(converter, semitones):
    result = streamed(converter, voice(160), pitch=semitones)
    assert median_f0(result) / median_f0(voice(160)) == pytest.approx(2 ** (semitones / 12), 0.03)


def test_noise_passes_as_it_is(converter):
    noise = np.random.default_rng(0).normal(0, 0.01, 16_000).astype(np.float32)
    assert np.abs(streamed(converter, noise, arousal=7) - noise)[200:].max() < 1e-4


def test_a_change_of_target_does_not_click(converter):
    hum = np.sin(np.outer(np.arange(32_000), [1, 2, 3]) * 2 * np.pi * 140 / 16_000).sum(1) / 10
    stream = converter.stream(16_000, shift=-2)
    first = stream.push(hum[:16_000])
    stream.change(shift=3)
    result = np.append(first, stream.push(hum[16_000:]))
    high = signal.sosfilt(signal.butter(8, 4_000, "high", fs=16_000, output="sos"), result)
    assert np.abs(high[8_000:]).max() < 0.003
    assert median_f0(result[24_000:]) > 1.15 * median_f0(result[8_000:16_000])


def test_memory_is_flat(converter, speech):
    stream = converter.stream(16_000, 6)
    stream.push(np.tile(speech, 2))
    tracemalloc.start()
    held = []
    for _ in range(2):
        stream.push(speech)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < speech.nbytes / 2


def test_bad_use_is_refused_and_the_stream_goes_on(converter):
    stream = converter.stream(16_000, 6)
    for block in (np.zeros((10, 2)), np.zeros(10, np.int16), np.array([np.nan])):
        with pytest.raises(EmoconvError, match="block"):
            stream.push(block)
    with pytest.raises(EmoconvError, match="timing"):
        stream.change(rate=1.2)
    assert np.abs(stream.push(5 * voice())).max() < 1
    with pytest.raises(EmoconvError, match="cannot run live"):
        emoconv.load_converter("hifigan-small").stream(16_000, 6)
