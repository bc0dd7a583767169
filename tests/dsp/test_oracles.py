"""Our measures against Praat, WORLD, SPTK and librosa, on real speech."""

import librosa
import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emoconv.audio.finding import find_audio
from emoconv.audio.reading import read_audio
from emoconv.dsp.acoustics import measure_acoustics
from emoconv.dsp.alignment import align
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.intonation import f0_ending, f0_movement, find_syllables, semitones, vowel_decibels
from emoconv.evaluation.metrics.parallel import analyse, distances


@pytest.fixture(scope="module")
def speeches(corpora):
    return [read_audio(path).speech for path in find_audio(corpora / "benchmark")[::3]]


def test_f0_agrees_with_praat(speeches):
    pairs = []
    for speech in speeches:
        theirs = parselmouth.Sound(speech, 16_000).to_pitch_ac(0.01, 60, pitch_ceiling=700)
        pairs.append(
            [
                track_f0(speech)[np.round(theirs.xs() * 100).astype(int)],
                theirs.selected_array["frequency"],
            ]
        )
    ours, theirs = np.concatenate(pairs, axis=1)
    both = (ours > 0) & (theirs > 0)
    errors = np.abs(semitones(ours[both]) - semitones(theirs[both]))
    assert ((ours > 0) == (theirs > 0)).mean() > 0.88
    assert np.median(errors) < 0.1 and (errors > 3).mean() < 0.03


def test_the_first_formant_and_harmonicity_agree_with_praat(speeches):
    rows = []
    for speech in speeches:
        sound, ours = parselmouth.Sound(speech, 16_000), measure_acoustics(speech)
        intensity, pitch = sound.to_intensity(time_step=0.01), sound.to_pitch_ac(0.01, 60)
        loud = intensity.xs()[intensity.values[0] > intensity.values.max() - 15]
        vowels = [time for time in loud if pitch.get_value_at_time(time) > 0]
        formants = sound.to_formant_burg(0.01, maximum_formant=5000)
        harmonicity = sound.to_harmonicity_cc(0.01, 75, periods_per_window=2)
        first = np.nanmedian([formants.get_value_at_time(1, time) for time in vowels])
        rows.append(
            [
                ours.first_formant,
                first,
                ours.harmonicity,
                np.nanmedian([*map(harmonicity.get_value, vowels)]),
            ]
        )
    formant, their_formant, harmonicity, their_harmonicity = np.transpose(rows)
    assert np.median(np.abs(formant / their_formant - 1)) < 0.06
    assert np.median(np.abs(harmonicity - their_harmonicity)) < 2
    assert (
        min(
            np.corrcoef(formant, their_formant)[0, 1],
            np.corrcoef(harmonicity, their_harmonicity)[0, 1],
        )
        > 0.85
    )


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_the_alignment_is_librosas(first, second, seed):
    first, second = np.split(np.random.default_rng(seed).normal(size=(first + second, 3)), [first])
    np.testing.assert_array_equal(
        np.transpose(align(first, second)), librosa.sequence.dtw(first.T, second.T)[1][::-1]
    )


def test_distortion_and_f0_error_agree_with_world_sptk_and_praat(corpora):
    pyworld, pysptk = pytest.importorskip("pyworld"), pytest.importorskip("pysptk")

    def analysed(speech):
        spoken = find_syllables(vowel_decibels(speech), track_f0(speech)).spoken
        f0, times = pyworld.dio(speech.astype(float), 16_000, frame_period=10)
        f0 = pyworld.stonemask(speech.astype(float), f0, times, 16_000)
        cepstra = pysptk.sp2mc(
            pyworld.cheaptrick(speech.astype(float), f0, times, 16_000), 24, 0.42
        )
        kept = slice(max(spoken.start - 10, 0), spoken.stop + 10)
        pitch = parselmouth.Sound(speech, 16_000).to_pitch_ac(0.01, 60)
        return cepstra[kept, 1:], np.nan_to_num([*map(pitch.get_value_at_time, times[kept])])

    for names in (("03a01Nc", "03a01Wa"), ("03a02Nc", "03a02Fc"), ("03a02Nc", "03a02Ta")):
        speeches = [read_audio(corpora / "emodb" / "wav" / f"{name}.flac").speech for name in names]
        (first, first_f0), (second, second_f0) = map(analysed, speeches)
        ours, theirs = librosa.sequence.dtw(first.T, second.T)[1].T
        distortion = np.mean(
            10 / np.log(10) * np.sqrt(2 * np.square(first[ours] - second[theirs]).sum(1))
        )
        f0 = np.stack([first_f0[ours], second_f0[theirs]])
        measured = distances(*map(analyse, speeches))
        assert measured["mcd"] == pytest.approx(distortion, rel=0.03)
        assert measured["f0_rmse"] == pytest.approx(
            np.sqrt(np.mean(np.diff(f0[:, f0.all(0)], axis=0) ** 2)), rel=0.1, abs=4
        )


def test_movement_and_ending_of_a_known_glide():
    f0 = np.pad(100 * 2 ** (np.linspace(0, -10, 101) / 12), 5)  # ten semitones down in a second
    assert (f0_movement(f0), f0_ending(f0), f0_ending(f0[::-1])) == pytest.approx((10, -2, 2))
