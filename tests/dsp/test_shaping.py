import numpy as np
import pyloudnorm
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from emoconv.audio.reading import read_audio
from emoconv.audio.recording import Recording, resample
from emoconv.dsp.bands import BANDS, apply_band_gains, band_decibels
from emoconv.dsp.loudness import CEILING, loudness, match_loudness
from tests.helpers import EXAMPLE, voice


@given(st.sampled_from([8_000, 16_000, 44_100]), st.floats(0.1, 0.8), st.floats(-12, 12))
def test_equal_gains_only_scale(rate, seconds, decibels):
    samples = torch.from_numpy(voice(seconds=seconds, rate=rate))[None]
    filtered = apply_band_gains(samples, rate, torch.full((1, 5, BANDS), decibels))
    torch.testing.assert_close(filtered, samples * 10 ** (decibels / 20), atol=1e-4, rtol=0)


def test_a_tilt_arrives_in_the_bands_across_block_joins():
    noise = torch.randn(40 * 16_000, generator=torch.Generator().manual_seed(0)) / 10
    tilt = torch.linspace(-6, 6, BANDS)
    filtered = apply_band_gains(noise[None], 16_000, tilt[None, None])[0]
    change = band_decibels(filtered) - band_decibels(noise)
    assert (change[1:-1, 2:-1] - tilt[2:-1]).abs().max() < 1


@given(st.floats(0.001, 3), st.floats(0.01, 50))
def test_loudness_matches_and_never_clips(source_gain, result_gain):
    source = Recording(voice()[:, None] * np.float32(source_gain), 16_000)
    peaky = voice(90)[:, None] * np.float32(result_gain)
    matched = match_loudness(peaky, source)
    assert np.abs(matched).max() <= CEILING
    assert loudness(matched, 16_000) == pytest.approx(loudness(source.samples, 16_000), abs=0.5)


@pytest.mark.parametrize("rate", [8_000, 44_100, 96_000])
def test_loudness_agrees_with_pyloudnorm(rate):
    samples = np.outer(resample(read_audio(EXAMPLE).speech, 16_000, rate), [1, -0.4])
    assert loudness(samples, rate) == pytest.approx(
        pyloudnorm.Meter(rate).integrated_loudness(samples), abs=0.2
    )
    assert loudness(samples / 1e4, rate) == pytest.approx(loudness(samples, rate) - 80, abs=0.01)
