"""Phrases, joins, curves and time maps."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from emoconv import load_converter, load_recognizer
from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import as_buffer, read_audio
from emoconv.audio.recording import Recording
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.loudness import loudness
from emoconv.dsp.splicing import Piece, Rendered, Splicer, crossfade
from emoconv.segmentation import phrases
from emoconv.segmentation.phrases import find_phrases, phrase_frames
from emoconv.segmentation.speech import BLOCK_FRAMES
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, median_f0, music, said, voice

RATE = 16_000
MODELS = ["edit", "hifigan-small", "diffusion-small"]
loaded = cache(load_converter)


def joined(*pieces):
    """The samples, and each piece's slice of them."""
    ends = np.cumsum([0, *map(len, pieces)])
    return np.concatenate(pieces).astype(np.float32), [*map(slice, ends, ends[1:])]


@pytest.mark.parametrize("model", MODELS)
def test_music_noise_and_silence_come_through_untouched_where_the_map_says(model):
    noise = np.random.default_rng(0).normal(0, 0.05, 3 * RATE)
    talk, places = joined(
        music(3), said(EXAMPLE), noise, said(OTHER_EXAMPLE), np.zeros(2 * RATE), music(3)
    )
    for keep_duration in (True, False):
        result = loaded(model).convert(talk, 7, sample_rate=RATE, keep_duration=keep_duration)
        assert (len(result.samples) == len(talk)) == keep_duration
        assert result.time_map.seconds == pytest.approx(len(result.samples) / RATE)
        for place in (places[0], places[2], places[4], places[5]):
            start, stop = place.start + RATE // 2, place.stop - RATE // 2
            moved = round(result.time_map.to_result(start / RATE) * RATE)
            np.testing.assert_array_equal(result.samples[moved:][: stop - start], talk[start:stop])
        for place in (places[1], places[3]):
            start, stop = (
                result.time_map.to_result(np.array([place.start, place.stop]) / RATE) * RATE
            ).astype(int)
            assert median_f0(result.samples[start:stop]) > 1.1 * median_f0(talk[place])


def test_a_shift_keeps_the_rise_and_fall_and_a_level_evens_it_out(converter):
    calm, excited = (
        converter.convert(said(EXAMPLE), level, sample_rate=RATE).samples for level in (2, 5)
    )
    talk, places = joined(calm, np.zeros(RATE), excited)
    analysis = converter.analyse(talk, RATE)

    def heard(samples):
        return np.array(
            [converter.recognizer.predict(samples[place]).arousal for place in places[::2]]
        )

    before = heard(talk)
    shifted = heard(analysis.convert(shift=0.7, keep_duration=True).samples)
    assert (shifted > before + 0.1).all() and np.ptp(shifted) > 0.75 * np.ptp(before)
    assert np.ptp(heard(analysis.convert(4, keep_duration=True).samples)) < 0.5 * np.ptp(before)


@pytest.mark.parametrize("pause", [0.0, 0.4])
@pytest.mark.parametrize("level", [1, 7])
def test_speakers_who_take_turns_keep_their_own_pitch(converter, pause, level):
    turns = [said(path) for path in (EXAMPLE, OTHER_EXAMPLE)] * 2
    talk, places = joined(*(np.pad(turn, (0, int(pause * RATE))) for turn in turns))
    together = converter.convert(talk, level, sample_rate=RATE, keep_duration=True).samples
    before = np.array([*map(median_f0, turns)])
    factors = [median_f0(together[place]) for place in places] / before
    assert (np.log(factors) * np.sign(level - 4) > 0.05).all()
    assert factors.max() / factors.min() < 1.2 < before.max() / before.min()


@pytest.mark.parametrize("model", MODELS)
def test_a_curve_is_followed_within_one_phrase(model):
    speech, converter = said(OTHER_EXAMPLE)[: 2 * RATE], loaded(model)
    analysis = converter.analyse(speech, RATE)
    assert len(analysis.phrases) == 1
    rising = converter.convert(speech, curve="0.9:2,1.1:7", sample_rate=RATE, keep_duration=True)
    for level, part in ((2, slice(0, 13_000)), (7, slice(19_000, None))):
        flat = analysis.convert(level, keep_duration=True).samples
        assert median_f0(rising.samples[part]) == pytest.approx(median_f0(flat[part]), rel=0.04)
    slow_then_fast = analysis.convert(curve=[(0.9, 1), (1.1, 7)]).time_map.to_result(np.arange(3.0))
    assert np.diff(slow_then_fast, 2) < -0.05


@pytest.mark.parametrize("seconds", [7.94, 7.98, 8.02, 29.99, 30.03])
def test_an_unbroken_voice_has_no_gap_or_jump_around_any_limit(converter, seconds):
    steady = np.resize(voice(160, 1, syllables_a_second=0), round(seconds * RATE))
    result = converter.convert(steady, shift=1.5, sample_rate=RATE, keep_duration=True).samples
    assert len(result) == len(steady)
    inner = result[RATE // 4 : -RATE // 4]
    levels = 10 * np.log10(np.convolve(inner**2, signal.get_window("hann", 640), "valid")[::160])
    pitch = track_f0(inner)[3:-3]
    assert np.abs(levels[3:] - levels[:-3]).max() < 3
    assert pitch.all() and np.abs(np.log(pitch[5:] / pitch[:-5])).max() < 0.06
    steps = np.abs(np.diff(inner))
    assert steps.max() < 1.5 * np.quantile(steps, 0.999)


@given(st.lists(st.integers(1, 900), min_size=2, max_size=12), st.booleans(), st.integers(0, 9))
def test_phrases_cover_all_speech_in_order_and_are_never_long(lengths, first_speaks, seed):
    speech = np.repeat(np.arange(len(lengths)) % 2 != first_speaks, np.add(lengths, 6))
    power = np.random.default_rng(seed).uniform(0.5, 1, len(speech)) * np.where(speech, 1, 1e-6)
    found, covered = np.array(phrase_frames(speech, power)), np.zeros(len(speech), int)
    for start, end in found:
        covered[start:end] += 1
        assert 5 <= end - start <= phrases.LONGEST_FRAMES
    assert covered[speech].all() and covered.max() <= 2 and (np.diff(found, axis=0) > 0).all()
    assert (found[:-1, 1] - found[1:, 0] <= 2).all()


@given(
    rate=st.sampled_from([8_000, 11_025, 44_100]),
    steps=st.lists(
        st.tuples(st.sampled_from([-0.04, 0, 0.02, 0.3, 9]), st.floats(0.2, 2)),
        min_size=1,
        max_size=5,
    ),
    tail=st.sampled_from([0, 0.001, 9]),
)
def test_splicing_unchanged_phrases_gives_the_recording_back(rate, steps, tail):
    spans, stop = [], 0
    for gap, seconds in steps:
        start = max(stop + round(gap * rate), 0)
        spans.append((start, stop := start + round(seconds * rate)))
    samples = (
        np.random.default_rng(0).uniform(-1, 1, (stop + round(tail * rate), 2)).astype(np.float32)
    )
    samples = (samples - samples.mean(0)) / 2
    splicer = Splicer(buffer := AudioBuffer.of(Recording(samples, rate)), exact=False)
    for span in spans:
        splicer.add(Piece(*span, Rendered.unchanged(buffer.read(*span))))
    result, time_map = splicer.finish()
    np.testing.assert_array_equal(result.read().samples, samples)
    np.testing.assert_allclose(time_map.source, time_map.result, atol=1e-9)
    assert (np.diff(time_map.source) > 0).all()


def test_a_fade_between_unrelated_noises_keeps_their_power():
    first, second = np.random.default_rng(0).normal(0, 0.1, (2, 30_000, 1)).astype(np.float32)
    assert crossfade(first, second)[13_000:17_000].std() == pytest.approx(0.1, rel=0.05)


def test_speech_is_found_alike_across_the_blocks_that_it_is_heard_in():
    def edges(samples):
        return np.array([each[:2] for each in find_phrases(as_buffer(samples, RATE))])

    clip = said(EXAMPLE)
    alone = edges(np.pad(clip, 2 * RATE)) - 2
    for before in (BLOCK_FRAMES - 100) * 320, BLOCK_FRAMES * 320:
        found = edges(np.pad(clip, (before, 2 * RATE))) - before / RATE
        np.testing.assert_allclose(found[[0, -1], [0, 1]], alone[[0, -1], [0, 1]], atol=0.1)


def test_meetings_rise_with_a_shift_and_keep_their_loudness(converter, corpora):
    source, judge = (
        read_audio(min((corpora / "meetings").glob("*.flac"))),
        load_recognizer("arousal-wav2vec2"),
    )
    result = converter.convert(source, shift=2, keep_duration=True).recording
    assert judge.recognize(result).arousal > judge.recognize(source).arousal + 0.7
    assert loudness(result.samples, RATE) == pytest.approx(loudness(source.samples, RATE), abs=0.5)
    np.testing.assert_array_equal(result.samples[:RATE], source.samples[:RATE])


def test_phrases_on_several_threads_give_the_same_sound(converter, monkeypatch):
    talk, results = np.tile(np.pad(said(EXAMPLE), (0, 16_000)), 5), []
    for threads in (1, 3):
        monkeypatch.setattr("torch.get_num_threads", lambda threads=threads: threads)
        results.append(converter.convert(talk, 6, sample_rate=16_000))
    assert len(results[0].phrases) >= 4
    np.testing.assert_allclose(results[0].samples, results[1].samples, atol=2e-3)
