import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from emoconv.dsp.acoustics import measure_acoustics
from emoconv.training.data.augment import with_noise
from tests.helpers import voice


def vowel(hertz, first_formant):
    pulses = np.zeros(16_000)
    pulses[:: round(16_000 / hertz)] = 1
    pulses = signal.lfilter([1], [1, -0.97], pulses - pulses.mean())  # the slope of real voices
    for formant in (first_formant, 1500, 2500, 3500):
        pole = 0.98 * np.exp(2j * np.pi * formant / 16_000)
        pulses = signal.lfilter([1], np.poly([pole, pole.conjugate()]), pulses)
    return (0.1 * pulses / pulses.std()).astype(np.float32)


@given(st.floats(100, 300), st.integers(3, 6))
def test_pitch_and_rate_are_those_of_the_voice(hertz, rate):
    measured = measure_acoustics(voice(hertz, 2, syllables_a_second=rate))
    assert measured.pitch == pytest.approx(12 * np.log2(hertz / 100), abs=0.2)
    assert measured.pitch_range < 0.3
    assert measured.rate == pytest.approx(rate, abs=0.6)


@pytest.mark.parametrize("formant", [400, 700])
def test_the_first_formant_is_found(formant):
    assert measure_acoustics(vowel(100, formant)).first_formant == pytest.approx(formant, rel=0.1)


@pytest.mark.parametrize("decibels", [10, 20])
def test_harmonicity_is_the_ratio_to_added_noise(decibels):
    noisy = with_noise(vowel(125, 500), np.random.default_rng(0).normal(size=16_000), decibels)
    assert measure_acoustics(noisy.astype(np.float32)).harmonicity == pytest.approx(decibels, abs=2)


def test_balance_follows_a_tilt_and_noise_has_no_measures():
    brighter = np.diff(voice(), prepend=0).astype(np.float32)
    assert measure_acoustics(brighter).balance > measure_acoustics(voice()).balance + 6
    assert measure_acoustics(np.random.default_rng(0).normal(0, 0.1, 8_000).astype("f")) is None
