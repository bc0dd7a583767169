import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emoconv.audio.reading import read_audio
from emoconv.audio.recording import Recording
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.psola import psola
from emoconv.dsp.time_map import TimeMap
from tests.helpers import EXAMPLE, voice


def edited(recording, factor, stretch):
    marks = place_marks(recording.speech, track_f0(recording.speech))
    frames = np.ones(len(recording.speech) // 320)
    time_map = TimeMap.stretched(frames * stretch, recording.seconds)
    samples = psola(recording.samples, recording.sample_rate, marks, frames * factor, time_map)
    return Recording(samples, recording.sample_rate)


def test_no_change_returns_the_speech():
    recording = read_audio(EXAMPLE)
    assert np.abs(edited(recording, 1, 1).samples - recording.samples).max() < 1e-3


@given(
    st.sampled_from([8_000, 22_050, 48_000]),
    st.floats(110, 300),
    st.floats(0.6, 1.8),
    st.floats(0.6, 1.7),
)
def test_pitch_and_length_change_independently(rate, hertz, factor, stretch):
    result = edited(Recording(voice(hertz, 0.6, rate)[:, None], rate), factor, stretch)
    pitch = track_f0(result.speech)
    assert result.seconds == pytest.approx(0.6 * stretch, abs=1e-3)
    assert np.median(pitch[pitch > 0]) == pytest.approx(hertz * factor, rel=0.02)


def test_a_slowed_voice_swells_smoothly_and_not_in_repeated_periods():
    steady = voice(200, 0.3, syllables_a_second=0)
    swelling = steady * np.linspace(0.2, 1, len(steady), dtype=np.float32)
    result = edited(Recording(swelling[:, None], 16_000), 1, 1.7).speech
    steps = np.diff(result[800:7200].reshape(-1, 80).std(1))
    assert steps.min() > 0.5 * steps.mean()
