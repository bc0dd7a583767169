"""Valence and emotions, with the bundled converter."""

import numpy as np
import pytest
import soundfile

from emoconv import EmoconvError, load_recognizer
from emoconv.audio.reading import read_audio
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, voice


@pytest.fixture(scope="module")
def analysis(converter):
    return converter.analyse(OTHER_EXAMPLE)


@pytest.fixture(scope="module")
def predict():
    judge = load_recognizer("arousal-wav2vec2")
    return lambda conversion: judge.recognize(conversion.recording)


def test_each_emotion_becomes_likelier(analysis, predict):
    before = predict(analysis.convert(shift=0)).categories
    for name in ("anger", "happiness", "sadness"):
        after = predict(analysis.convert(emotion=name)).categories
        assert after[name] > before[name], name


def test_strength_runs_from_no_change_to_the_whole_emotion(analysis, predict):
    results = [analysis.convert(emotion="Angry", strength=each) for each in (0, 0.5, 1)]
    np.testing.assert_allclose(results[0].samples, read_audio(OTHER_EXAMPLE).samples[:, 0])
    assert np.diff([predict(each).categories["anger"] for each in results]).min() > 0


@pytest.mark.parametrize("arousal", [None, 6])
def test_valence_moves_alone_or_with_arousal(analysis, predict, arousal):
    negative, positive = (analysis.convert(arousal, valence=each) for each in (1, 7))
    assert predict(positive).valence > predict(negative).valence + 0.8
    assert positive.target_arousal == pytest.approx(arousal or analysis.arousal)


@pytest.mark.parametrize("target", [{"arousal": 7}, {"curve": "0:1,0.1:7"}])
def test_the_shortest_clip_takes_both_passes(converter, target):
    result = converter.convert(voice(seconds=0.11), valence=7, sample_rate=16_000, **target)
    assert np.isfinite(result.samples).all()
    assert result.recording.seconds == pytest.approx(result.time_map.seconds, abs=1e-3)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ({"valence": 0}, "outside the scale"),
        ({"valence": np.nan}, "outside the scale"),
        ({"emotion": "smug"}, "not offer smug"),
        ({"emotion": "sad", "strength": 1.5}, "outside 0"),
        ({"shift": 1, "arousal": 2}, "exactly one"),
        ({"emotion": "sad", "valence": 2}, "its own valence"),
        ({"arousal": 2, "strength": 1}, "needs an emotion"),
    ],
)
def test_a_bad_target_is_refused(analysis, target, cause):
    with pytest.raises(EmoconvError, match=cause):
        analysis.convert(**target)


def test_the_command_takes_them_and_a_model_without_them_says_so(cli, tmp_path):
    command = "convert", EXAMPLE, "-o", tmp_path / "out.wav"
    cli(*command).refused("--arousal", "--emotion")
    cli(*command, "--valence", 6, "--model", "hifigan-small").refused("not learned", "valence")
    assert not any(tmp_path.iterdir())
    assert cli(*command, "--emotion", "SAD", "--strength", 0.8).out.endswith(", sad\n")
    assert soundfile.info(tmp_path / "out.wav").duration > soundfile.info(EXAMPLE).duration
    assert cli(*command, "--valence", 6, "--overwrite").out.endswith(", valence 6\n")
