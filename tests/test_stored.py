"""What 0.3.0 (commit 4615b0b) and 0.4.0 (1f98d70) wrote still opens.

`expected.json` has what their models gave then.
"""

import json
import shutil
import sqlite3

import numpy as np
import pytest
import torch

import emoconv
from emoconv.conversation.group_affect import load_group_model
from emoconv.conversation.interlocutor import load_interlocutor_model
from emoconv.conversation.summary import read_signals
from emoconv.listening.attention import screened
from emoconv.listening.design import choose_trials
from emoconv.listening.store import Answer, RatingStore
from tests.helpers import EXAMPLE, RECIPES, ROOT, voice, write

STORED = ROOT / "tests" / "stored"
CONVERTERS = ["0.3.0/edit-plain"]
CONVERTERS += [
    f"0.{minor}.0/{kind}" for minor in (3, 4) for kind in ("edit", "hifigan", "diffusion")
]
RELEASES = pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])


def expected(model):
    return json.loads((model.parent / "expected.json").read_text())[model.name]


@pytest.fixture
def release():
    return "0.3.0"


@pytest.mark.parametrize("name", CONVERTERS)
def test_its_converters_give_the_same_sound(name):
    samples = emoconv.load_converter(STORED / name).convert(EXAMPLE, 6).samples
    assert len(samples) == pytest.approx(expected(STORED / name)["samples"], abs=2)
    assert [each.std() for each in np.array_split(samples, 12)] == pytest.approx(
        expected(STORED / name)["rms"], rel=0.02, abs=1e-3
    )


@RELEASES
def test_its_recognizer_gives_the_same_rating(release):
    rated = emoconv.load_recognizer(model := STORED / release / "recognizer").recognize(EXAMPLE)
    assert rated.arousal == pytest.approx(expected(model), abs=1e-3)


@pytest.fixture
def folder(release, manifest, tmp_path, monkeypatch):
    """Its files beside the clips that they were made from."""
    shutil.copytree(manifest.parent, tmp_path, dirs_exist_ok=True)
    shutil.copytree(STORED / release, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@RELEASES
def test_its_recognizers_run_resumes(cli, folder):
    command = "train", RECIPES / "recognizer" / "tiny.yaml", "data.manifest=manifest.jsonl"
    finished = cli(*command, "output=recognizer", "train.steps=5")
    assert "resuming after step" in finished.err and finished.status == 0, finished.err


@RELEASES
def test_its_edit_run_is_not_trained_over(cli, folder):
    weights = (folder / "edit" / "model.safetensors").read_bytes()
    command = "train", RECIPES / "edit" / "tiny.yaml", "data.manifest=manifest.jsonl"
    cli(*command, "output=edit").refused("output")
    assert (folder / "edit" / "model.safetensors").read_bytes() == weights


def test_its_ratings_and_report_open(cli, folder):
    ratings = RatingStore(folder / "study").ratings()
    assert [(each["naturalness"], each["arousal"]) for each in ratings] == [
        (2, n) for n in range(1, 6)
    ] * 2
    (folder / "theirs").mkdir()
    for level in (2, 4, 6):
        shutil.copy(f"3_{level}.wav", f"theirs/3_{level}_a7.wav")
    before = json.loads((folder / "report" / "summary.json").read_text())
    options = "--converted", "theirs", "--levels", "7", "--metrics", "prosody", "--ratings", "study"
    assert cli("evaluate", "manifest.jsonl", *options, "-o", "report").status == 0
    after = json.loads((folder / "report" / "summary.json").read_text())
    assert (
        before.keys() <= after.keys() and before["systems"][0].keys() <= after["systems"][0].keys()
    )
    assert after["systems"][0]["pitch_hz"] == pytest.approx(
        before["systems"][0]["pitch_hz"], rel=1e-3
    )
    assert after["listening"]["systems"][0]["naturalness"] == 2


def test_its_study_goes_on_and_catches_a_constant_listener(folder):
    store = RatingStore(folder / "study")
    before = store.ratings()
    with sqlite3.connect(store.path) as database:
        for (name,) in database.execute("SELECT audio FROM samples"):
            write(folder / "study" / name, voice(seconds=0.3))
    store.get_ready()
    assert RatingStore(folder / "study").ratings() == before
    store.enrol("new", lambda candidates: choose_trials(candidates, 5))
    for position in range(1, 6):
        store.rate("new", position, Answer(1, 1, True))
    assert [each["attention"] for each in screened(store.ratings())] == ["passed"] * 10 + [
        "failed"
    ] * 5


@pytest.mark.parametrize("release", ["0.4.0"])
def test_the_second_format_of_ratings_and_a_conversation_open(folder):
    answers = [
        (each["arousal"], each["emotion"]) for each in RatingStore(folder / "study").ratings()
    ]
    assert answers == [(level, "anger") for level in range(1, 6)]
    assert 1 < np.nanmean(read_signals(folder / "conversation.json")["arousal"]) < 7


@pytest.mark.parametrize("name", ["lstm", "forest"])
def test_its_interlocutor_models_give_the_same_probability(name):
    model = STORED / "0.4.0" / f"interlocutor-{name}"
    talk = torch.linspace(0, 1, 1200).reshape(100, 12)
    human = load_interlocutor_model(str(model)).human([talk])[0]
    assert human == pytest.approx(expected(model), abs=1e-4)


def test_its_group_model_gives_the_same_ratings():
    network = load_group_model(str(model := STORED / "0.4.0" / "group-affect"))
    inputs = torch.linspace(-1, 1, 6 * network.config.width).reshape(1, 2, 3, -1)
    assert network(inputs).ratings.flatten().tolist() == pytest.approx(expected(model), abs=1e-4)
