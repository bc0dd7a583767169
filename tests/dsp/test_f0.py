import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emoconv.dsp.f0 import track_f0
from tests.helpers import voice


@given(st.floats(70, 600), st.floats(0.01, 3))
def test_pitch_is_found_at_any_height_and_level(hertz, gain):
    pitch = track_f0(voice(hertz, 0.6) * np.float32(gain))
    assert (pitch > 0).mean() > 0.7
    assert np.median(pitch[pitch > 0]) == pytest.approx(hertz, rel=0.01)


def test_noise_is_unvoiced():
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    assert (track_f0(noise) > 0).mean() < 0.05
