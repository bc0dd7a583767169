from collections import Counter

import numpy as np
import pytest

from emoconv.corpora.own_table import read_own_table
from emoconv.corpora.prepare import read_corpus
from tests.helpers import voice, write


def test_crema_d_uses_the_voice_only_votes(tmp_path):
    write(tmp_path / "AudioWAV" / "1048_IEO_ANG_HI.wav", voice())
    (tmp_path / "processedResults").mkdir()
    (tmp_path / "processedResults" / "tabulatedVotes.csv").write_text(
        '"",A,N,fileName,meanAngerResp,meanNeutralResp\n'
        "100001,3,1,1048_IEO_ANG_HI,25,80\n"
        "200001,0,9,1048_IEO_ANG_HI,-1,80\n"
    )
    (clip,) = read_corpus("crema-d", tmp_path)
    assert (clip.arousal, clip.arousal_deviation, clip.raters) == pytest.approx(
        (0.75 * 4.625 + 0.25 * 6.2, 0.95, 4), abs=1e-4
    )
    assert (clip.split, clip.emotion, clip.labels) == ("test", "anger", "derived")


def test_emodb_and_librispeech_layouts(tmp_path):
    write(tmp_path / "emodb" / "wav" / "15a01Ta.wav", voice())
    (clip,) = read_corpus("emodb", tmp_path / "emodb")
    assert (clip.arousal, clip.speaker, clip.split, clip.language) == (2.8, "15", "test", "de")
    chapter = write(tmp_path / "libri" / "dev-clean" / "84" / "1" / "84-1-0.flac", voice()).parent
    (chapter / "84-1.trans.txt").write_text("84-1-0 GO ON\n")
    (clip,) = read_corpus("librispeech", tmp_path / "libri")
    assert (clip.text, clip.split, clip.arousal) == ("GO ON", "dev", None)


def test_real_crema_d_labels(corpora):
    clips = {clip.audio.stem: clip for clip in read_corpus("crema-d", corpora / "crema-d")}
    means = {
        emotion: np.mean([clip.arousal for clip in clips.values() if clip.emotion == emotion])
        for emotion in ("sadness", "neutral", "happiness", "anger")
    }
    assert [*means.values()] == pytest.approx([3.28, 3.40, 4.85, 5.48], abs=0.01)


@pytest.mark.parametrize("corpus", ["crema-d", "emodb", "librispeech"])
def test_benchmark_speakers_are_test_speakers(corpora, corpus):
    benchmark = {clip.voice for clip in read_own_table(corpora / "benchmark")}
    clips = read_corpus(corpus, corpora / corpus)
    assert {clip.split for clip in clips if clip.voice in benchmark} == {"test"}


def test_esd_reads_both_layouts_and_every_encoding(tmp_path):
    transcripts = {
        "0001": ("打远一看。", "gb2312"),
        "0003": ("打远一看。", "utf-16"),
        "0016": ("Café.", "latin-1"),
        "0020": ("Go.", "utf-8-sig"),
    }
    for speaker, (text, encoding) in transcripts.items():
        folder = tmp_path / "Emotion Speech Dataset" / speaker
        write(
            folder / "Angry" / ("train" if speaker < "0010" else "") / f"{speaker}_000351.wav",
            voice(),
        )
        (folder / f"{speaker}.txt").write_bytes(
            f"\r\n{speaker}_000351\t{text}\tAngry \r\n".encode(encoding)
        )
    clips = read_corpus("esd", tmp_path)
    assert [clip.text for clip in clips] == [text for text, _ in transcripts.values()]
    assert [(clip.language, clip.emotion, clip.split) for clip in clips[::3]] == [
        ("zh", "anger", "train"),
        ("en", "anger", "test"),
    ]


def test_iemocap_puts_valence_first_and_names_the_speaker_of_each_turn(tmp_path):
    session = tmp_path / "Session5"
    for turn in ("M000", "F001"):
        write(
            session / "sentences" / "wav" / "Ses05F_impro01" / f"Ses05F_impro01_{turn}.wav", voice()
        )
    for folder, text in {
        "EmoEvaluation": "% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\n\n"
        "[6.2901 - 8.2357]\tSes05F_impro01_M000\texc\t[4.0000, 2.5000, "
        "5.5000]\nC-E2:\tExcited;\t()\n"
        "A-E3:\tval 4; act 2; dom  5;\t()\nA-E4:\tval 4; act 3; dom  5;\t([so] "
        "glad)\nA-M1:\tval 1; act 5; dom  1;\t()\n\n"
        "[9.0000 - 9.9000]\tSes05F_impro01_F001\txxx\t[3.0000, 3.0000, 3.0000]\n",
        "transcriptions": "Ses05F_impro01_M000 [006.2901-008.2357]: "
        "[LAUGHTER] Excuse me.\r\nF: Hm.\r\n",
    }.items():
        (session / "dialog" / folder).mkdir(parents=True)
        (session / "dialog" / folder / "Ses05F_impro01.txt").write_text(text)
    first, second = read_corpus("iemocap", tmp_path)
    assert (first.valence, first.arousal, first.dominance, first.raters) == (5.5, 3.25, 7, 2)
    assert (first.speaker, first.emotion, first.text, first.split) == (
        "Ses05M",
        "excitement",
        "Excuse me.",
        "test",
    )
    assert (second.speaker, second.emotion, second.arousal) == ("Ses05F", None, 4)


def test_ravdess_is_its_speech_once(tmp_path):
    for name in (
        "Actor_12/03-01-06-01-02-01-12",
        "copy/Actor_12/03-01-06-01-02-01-12",
        "Actor_12/03-02-06-01-02-01-12",
    ):
        write(tmp_path / f"{name}.wav", voice())
    (clip,) = read_corpus("ravdess", tmp_path)
    assert (clip.emotion, clip.speaker, clip.text) == ("fear", "12", "Dogs are sitting by the door")


def test_real_nemo(corpora):
    clips = read_corpus("nemo", corpora / "nemo")
    assert Counter(clip.split for clip in clips) == {"dev": 360, "test": 480}
    assert {clip.emotion for clip in clips} == {
        "anger",
        "fear",
        "happiness",
        "neutral",
        "sadness",
        "surprise",
    }
    assert all(clip.audio.is_file() and clip.text for clip in clips)
