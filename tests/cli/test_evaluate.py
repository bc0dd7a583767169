import csv
import json
import shutil

import numpy as np
import pytest

from emoconv.audio.reading import read_audio
from emoconv.emotion.names import adjective
from emoconv.evaluation import systems
from emoconv.evaluation.metrics.prosody import Prosody
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, on_two_processes, voice, write

ODD_NAME = "=1+<img src=x onerror=alert(1)>"


@pytest.fixture
def data(tmp_path):
    """Two clips, and copies of them as a system's conversions."""
    (tmp_path / "data").mkdir()
    (tmp_path / "copies").mkdir()
    for stem, example in {ODD_NAME: EXAMPLE, "letter": OTHER_EXAMPLE}.items():
        shutil.copy(example, tmp_path / "data" / f"{stem}.flac")
        for level in range(1, 8):
            shutil.copy(example, tmp_path / "copies" / f"{stem}_a{level}.flac")
    return tmp_path / "data"


@pytest.fixture
def evaluate_copies(cli, data):
    copies, report = data.with_name("copies"), data.with_name("report")
    return lambda *options: cli("evaluate", data, "--converted", copies, "-o", report, *options)


def read_report(folder):
    with (folder / "scores.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return (
        json.loads((folder / "summary.json").read_text()),
        rows,
        (folder / "report.html").read_text(),
    )


def test_copies_score_as_no_conversion_and_names_stay_text(evaluate_copies, tmp_path):
    assert evaluate_copies("--metrics", "arousal,speaker,prosody,wvmos").status == 0
    summary, rows, page = read_report(tmp_path / "report")
    copies, baseline = summary["systems"]
    assert (copies["name"], baseline["name"]) == ("copies", "no conversion")
    assert copies["mse"] == baseline["mse"] >= 0.111
    assert (copies["speaker_cosine"], copies["valence_drift"]) == pytest.approx((1, 0), abs=1e-5)
    assert copies["wvmos"] is None and "--wvmos" in summary["missing"]["wvmos"]
    assert set(summary["judges"]) == {"arousal", "speaker", "prosody"}
    assert len(rows) == 28 and rows[0]["file"] == f"'{ODD_NAME}.flac"
    assert "<img src=x" not in page and "&lt;img src=x" in page and "<audio" in page


def test_missing_and_unreadable_files_are_counted(evaluate_copies, data, tmp_path):
    (tmp_path / "copies" / "letter_a2.flac").unlink()
    (tmp_path / "copies" / "letter_a3.flac").write_text("not audio")
    (data / "empty.wav").touch()
    finished = evaluate_copies("--metrics", "prosody")
    summary, rows, page = read_report(tmp_path / "report")
    assert finished.status == 1
    assert [(each["scored"], each["failed"]) for each in summary["systems"]] == [(12, 9), (14, 7)]
    assert sum(bool(row["problem"]) for row in rows) == len(summary["problems"]) == 16
    copies, baseline = summary["systems"]
    assert summary["shared"] == copies["counts"]["pitch_hz"] == baseline["counts"]["pitch_hz"] == 12
    assert copies["pitch_hz"] == pytest.approx(baseline["pitch_hz"])
    for name in ("letter_a2", "letter_a3", "empty.wav"):
        assert name in page and name in finished.err


def test_a_rerun_measures_only_a_changed_file(evaluate_copies, tmp_path, monkeypatch):
    evaluate_copies("--metrics", "prosody")
    write(tmp_path / "copies" / "letter_a7.flac", voice(300))
    lengths, measure = [], Prosody.measure

    def noting(self, speech, language):
        lengths.append(len(speech))
        return measure(self, speech, language)

    monkeypatch.setattr(Prosody, "measure", noting)
    assert evaluate_copies("--metrics", "prosody").status == 0
    assert lengths == [16_000]
    assert float(read_report(tmp_path / "report")[1][13]["pitch_hz"]) == pytest.approx(
        300, rel=0.01
    )
    evaluate_copies("--levels", "1").refused("summary.json", "--overwrite")


def test_a_model_beats_no_conversion_and_a_judge_that_steered_it_is_named(cli, data, tmp_path):
    options = "--levels", "1,7", "--metrics", "arousal", "--judge", "arousal-whisper"
    finished = cli("evaluate", data, "--model", "edit", "-o", data / "report", *options)
    summary, _, page = read_report(data / "report")
    assert summary["systems"][0]["mse"] < summary["systems"][1]["mse"] / 2
    assert "not independent" in page and "not independent" in finished.err
    cli("evaluate", data, "--model", "edit", "-o", data / "report", *options[:4])
    summary = read_report(data / "report")[0]
    assert (summary["clips"], summary["systems"][0]["cautions"]) == (2, [])


def test_the_papers_judges_load_by_name(evaluate_copies, stand_ins, tmp_path):
    judges = "--judge", stand_ins["audeering"], "--speaker-model", stand_ins["wavlm"]
    assert evaluate_copies("--metrics", "arousal,speaker", *judges).status == 0
    summary = read_report(tmp_path / "report")[0]
    assert summary["judges"]["arousal"]["model"] == stand_ins["audeering"]
    assert summary["systems"][0]["speaker_cosine"] == pytest.approx(1, abs=1e-5)


def test_recognizers_are_scored_against_labels(cli, manifest, tmp_path):
    finished = cli(
        "evaluate", manifest, "--split", "all", "--model", "arousal-whisper", "-o", tmp_path
    )
    summary, rows, page = read_report(tmp_path)
    (system,) = summary["systems"]
    errors = [(float(row["arousal"]) - float(row["label_arousal"])) / 6 for row in rows]
    assert finished.status == 0 and "Confusion matrix" in page
    assert system["mse"] == pytest.approx(sum(error**2 for error in errors) / 12)
    assert sum(map(sum, system["confusion"]["counts"])) == 12
    assert system["valence_ccc"] is not None and system["dominance_ccc"] is None


def test_two_processes_give_the_same_scores(evaluate_copies, data, tmp_path):
    evaluate_copies("--metrics", "prosody")
    options = "--converted", tmp_path / "copies", "--metrics", "prosody", "-o", tmp_path / "split"
    on_two_processes("-m", "emoconv", "evaluate", data, *options)
    assert read_report(tmp_path / "split")[:2] == read_report(tmp_path / "report")[:2]


def test_mistakes_get_one_line(cli, data, tmp_path):
    command = "evaluate", data, "-o", tmp_path / "report"
    cli(*command).refused("--model", "--converted")
    cli(*command, "--converted", data).refused("holds no conversion")
    cli(*command, "--model", "edit", "--metrics", "pesq").refused("pesq")
    cli(*command, "--model", "arousal-whisper").refused("no labels")


def test_a_fuller_report_is_kept(evaluate_copies, tmp_path):
    evaluate_copies("--metrics", "prosody,speaker", "--levels", "1")
    evaluate_copies("--metrics", "prosody", "--levels", "1").refused("speaker", "--overwrite")
    assert "speaker" in read_report(tmp_path / "report")[0]["judges"]


def test_changed_code_converts_anew(cli, data, tmp_path, monkeypatch):
    command = "evaluate", data, "--model", "edit", "--levels", "7", "--metrics", "prosody"
    counts = []
    for code in ("one", "one", "other"):
        monkeypatch.setattr(systems, "_code_digest", lambda code=code: code)
        cli(*command, "-o", tmp_path / "report")
        counts.append(len([*tmp_path.glob("report/cache/.conversions/*/*/*.wav")]))
    assert counts == [2, 2, 4]


def test_any_spelling_scores_alike_and_unknown_labels_are_named(cli, data, tmp_path):
    rated = json.loads(cli("recognize", data, "--model", "arousal-whisper", "--format", "json").out)
    shutil.copy(EXAMPLE, data / "third.flac")
    rows = [f"{each['file']},{adjective(each['emotion']).title()}" for each in rated]
    (data / "clips.csv").write_text("\n".join(["file,emotion", *rows, "third.flac,Smug"]))
    finished = cli("evaluate", data, "--model", "arousal-whisper", "-o", tmp_path / "report")
    assert "cannot give the labels smug (1)" in finished.err
    assert read_report(tmp_path / "report")[0]["systems"][0]["uar"] == 1


def test_emotions_are_scored_against_real_takes(cli, tmp_path):
    """The data are stretches of one recording, and one system hands in the takes themselves."""
    neutral, angry = read_audio(EXAMPLE).speech, read_audio(OTHER_EXAMPLE).speech
    write(
        tmp_path / "data" / "both.wav",
        np.pad(np.stack([neutral[:48_000], angry[:48_000]], 1), ((16_000, 0), (0, 0))),
    )
    (tmp_path / "data" / "clips.csv").write_text(
        "file,start,end,channel,speaker,text,emotion\nboth.wav,1,4,0,a,Go.,neu\nboth.wav,0:01,0:04,1,A,go,Angry\n"
    )
    write(tmp_path / "takes" / "both_1-4_ch0_angry.wav", angry[:48_000])
    finished = cli(
        *(
            "evaluate",
            tmp_path / "data",
            "--model",
            "edit",
            "--converted",
            tmp_path / "takes",
            "--emotions",
            "angry",
        ),
        *(
            "--source-emotion",
            "neutral",
            "--metrics",
            "arousal,emotion,parallel,speaker",
            "--take-level",
        ),
        *("--judge", "arousal-whisper", "-o", tmp_path / "report"),
    )
    assert finished.status == 0 and "too few for intervals" in finished.err, finished.err
    summary, _, page = read_report(tmp_path / "report")
    edit, takes, baseline = summary["systems"]
    names = "mcd", "f0_rmse", "envelope_gain", "pitch_gain", "take_length_ratio", "movement_ratio"
    assert [takes[name] for name in names] == pytest.approx([0, 0, 1, 1, 1, 1], abs=0.01)
    assert baseline["envelope_gain"] == 0 and edit["mcd"] > 5 and edit["ccc"] is None
    assert takes["emotion_accuracy"] == summary["real"]["emotion_accuracy"] is not None
    assert summary["real"]["speaker_cosine"] == pytest.approx(takes["speaker_cosine"], abs=1e-3)
    assert summary["judges"]["emotion"]["on_real_clips"]["clips"] == 2
    assert "derived from categories" in page and "the real take" in page
