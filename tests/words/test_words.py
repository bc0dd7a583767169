"""Transcripts, and conversion by the words."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

import emoconv
from emoconv import EmoconvError
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import Recording
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.focus import with_focus
from emoconv.dsp.intonation import f0_ending
from emoconv.emotion.target import Controls
from emoconv.encoders.transcriber import Transcriber
from emoconv.training.prominence.questions import Utterance, as_question
from emoconv.words import transcription
from emoconv.words.script import read_script
from emoconv.words.search import find_words
from emoconv.words.word import Word, split_words
from tests.helpers import EXAMPLE, EXAMPLE_TEXT, music, said, voice, write

RATE = 16_000


@pytest.fixture(autouse=True)
def small_writer(monkeypatch):
    monkeypatch.setattr(transcription, "WRITER", transcription.ALIGNER)


@pytest.fixture(scope="module")
def words():
    return emoconv.transcribe(EXAMPLE, EXAMPLE_TEXT, language="en")


def timed(text):
    return [Word(each, start, start + 1) for start, each in enumerate(split_words(text))]


def test_a_given_text_is_aligned_unchanged(words):
    assert " ".join(word.text for word in words) == EXAMPLE_TEXT
    edges = np.array([word[1:3] for word in words]).flatten()
    assert np.diff(edges).min() >= 0 and edges[0] == pytest.approx(0.25, abs=0.15)
    scores = {word.text: word.prominence for word in words}
    assert 0 <= scores["in"] < scores["train"] <= 1


def test_words_lie_in_their_passages_and_music_gets_none():
    speech, pause = said(EXAMPLE), music(8).astype(np.float32)
    show = np.concatenate([speech, pause, speech])
    words = emoconv.transcribe(show, f"{EXAMPLE_TEXT} {EXAMPLE_TEXT}", sample_rate=RATE)
    first, second = np.split(np.array([word.end for word in words]), 2)
    assert np.median(np.abs(second - first - (len(speech) + len(pause)) / RATE)) < 0.05
    with pytest.raises(EmoconvError, match="no speech"):
        emoconv.transcribe(pause, sample_rate=RATE)


def test_words_that_the_text_leaves_out_move_no_others(words):
    rest = emoconv.transcribe(EXAMPLE, EXAMPLE_TEXT.split(maxsplit=4)[-1], language="en")
    assert [each.start for each in rest] == pytest.approx(
        [each.start for each in words[4:]], abs=0.05
    )


def test_another_recordings_text_is_refused():
    with pytest.raises(EmoconvError, match="not all that is said"):
        emoconv.transcribe(EXAMPLE, "Fourscore years ago our fathers brought forth", language="en")


def test_the_formats(cli, tmp_path):
    (text := tmp_path / "said.txt").write_text(EXAMPLE_TEXT.replace("train", '"train"'))
    options = "transcribe", EXAMPLE, "--language", "en", "--format"
    (heard,) = json.loads(cli(*options, "json").out)
    assert heard["words"][1]["word"] == "train" and heard["words"][1]["prominence"] > 0
    (grid := tmp_path / "a.TextGrid").write_text(cli(*options, "textgrid", "--text", text).out)
    assert textgrid.openTextgrid(grid, False).getTier("words").entries[1].label == '"train"'
    assert cli(*options, "srt", "--text", text).out.startswith("1\n00:00:00,")


@given(st.lists(st.sampled_from(["Well-known,", "the", "Straße", "“it's”", "列車"]), min_size=1))
def test_words_are_found_whatever_their_case_and_punctuation(spellings):
    words = timed(" ".join(["first", *spellings]))
    query = " ".join(["FIRST!", *spellings]).upper().replace("-", " ").replace("'", "")
    assert find_words(words, query) == range(len(words))


def test_words_said_twice_or_never_get_their_places():
    words = timed("the train, and then the train again")
    with pytest.raises(EmoconvError, match=r"2 times: #1 .* at 0.0 s; #2 .* at 4.0 s"):
        find_words(words, "the train")
    assert find_words(words, "the train #2") == range(4, 6)
    with pytest.raises(EmoconvError, match=r"nearest: 'again' at 6\.0 s"):
        find_words(words, "agin")


def test_a_script_is_read(tmp_path):
    (path := tmp_path / "script.txt").write_text("A [Angry, 6] b *c*\nd\n\n[-1,5] e [/] f [calm] g")
    script = read_script(path, Controls(emotions={"anger": 5}))
    assert script.words == [*"Abcdefg"]
    assert [each[:3] for each in script.directions] == [
        (range(1, 3), {"emotion": "Angry", "arousal": 6}, [range(2, 3)]),
        (range(4, 5), {"shift": -1.5}, []),
        (range(6, 7), {"emotion": "calm"}, []),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("[smug] a", "not offer"), ("[9] a", "scale"), ("*a", "asterisk"), ("[6 a", "bracket")],
)
def test_a_mistake_in_a_script_names_its_line(cli, tmp_path, line, cause):
    (script := tmp_path / "script.txt").write_text(f"[6] The train\n{line}\n")
    cli("convert", EXAMPLE, "--script", script, "-o", tmp_path / "a.wav").refused("line 2", cause)
    assert not (tmp_path / "a.wav").exists()


def test_only_the_named_words_change(converter, words):
    options = {"text": EXAMPLE_TEXT, "language": "en", "keep_duration": True}
    result = converter.convert(EXAMPLE, 7, words="Ten MINUTES", **options)
    changed = np.flatnonzero(result.samples != read_audio(EXAMPLE).samples[:, 0])[[0, -1]]
    changed = changed / result.sample_rate
    assert changed == pytest.approx([words[4].start, words[5].end], abs=0.21)
    assert result.excerpt().recording.seconds <= np.ptp(changed) + 2.05


@pytest.mark.parametrize("target", [{}, {"emotion": "sad"}])
def test_a_stressed_word_is_higher_and_longer(converter, words, target):
    plain = converter.convert(EXAMPLE, **target or {"shift": 0})
    result = converter.convert(EXAMPLE, stress="we", text=EXAMPLE_TEXT, language="en", **target)
    (word,) = [each for each in words if each.text == "we"]
    before, after = (each.time_map.to_result(np.array(word[1:3])) for each in (plain, result))
    assert np.ptp(after) > 1.15 * np.ptp(before)
    heights = [
        track_f0(each.recording.speech)[slice(*(100 * span).astype(int))].max()
        for each, span in ((plain, before), (result, after))
    ]
    assert heights[1] > 1.05 * heights[0]


@pytest.mark.parametrize("word", [(0.3, 0.6), (1.2, 1.5)])
def test_a_question_stays_a_question(word):
    rising = np.concatenate([voice(140, 1.25), voice(160, 0.125), voice(200, 0.125)])
    result = with_focus(Recording(np.pad(rising, (0, 3200))[:, None], RATE), [word], False, [])
    assert f0_ending(track_f0(result.samples[:, 0])) > 2


def test_a_script_runs_again_without_whisper(cli, tmp_path, monkeypatch):
    source, script = write(tmp_path / "in.wav", said(EXAMPLE)), tmp_path / "script.txt"
    command = "convert", source, "--script", script, "--language", "en", "--overwrite"
    script.write_text(EXAMPLE_TEXT.replace("and we", "[2] and *we*"))
    assert "asked for 2.0" in cli(*command, "-o", tmp_path / "a.wav").out
    for method in ("transcribe_all", "attention"):
        monkeypatch.setattr(Transcriber, method, pytest.fail)
    script.write_text(EXAMPLE_TEXT.replace("ten", "[excited] ten"))
    assert "asked for 6.0" in cli(*command, "-o", tmp_path / "a.wav").out
    assert np.array_equal(
        *(read_audio(each).samples[:8000] for each in (source, tmp_path / "a.wav"))
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_question_made_for_training_dips_on_its_focus_and_ends_high(words, seed):
    speech = read_audio(EXAMPLE).speech
    statement = Utterance(speech, track_f0(speech), words, np.ones(len(words), int))
    question = as_question(statement, np.random.default_rng(seed))
    (focus,) = np.flatnonzero(question.labels == 2)
    assert not question.labels[focus + 1 :].any()
    start, end = (round(100 * each) for each in question.words[focus][1:3])
    f0 = np.where(question.f0 > 0, question.f0, np.nan)
    assert np.nanmin(f0[start:end]) < np.nanmedian(f0)
    assert focus >= len(question.words) - 2 or f0[question.f0 > 0][-1] > np.nanmin(f0[start:end])
