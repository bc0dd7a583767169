"""A run's folder says what really made it."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from safetensors.torch import load_file, save_file

import emoconv
from emoconv.store import CONFIG, WEIGHTS
from emoconv.training.engine import loop
from emoconv.training.engine.run import Run
from emoconv.training.tasks import load_recipe
from tests.helpers import EXAMPLE, RECIPES, on_two_processes, voice, write

TINY = RECIPES / "recognizer" / "tiny.yaml"


def test_a_finished_run_claims_no_other_settings(cli, common, tmp_path):
    cli("train", TINY, *common)
    card = (tmp_path / "run" / "README.md").read_text()
    for key in ("train.seed=5", "train.learning_rate=0.5", "train.steps=2"):
        cli("train", TINY, *common, key).refused(key.partition("=")[0])
    assert (tmp_path / "run" / "README.md").read_text() == card
    assert (
        cli(
            "train", TINY, *common, "train.steps=6", "train.learning_rate=0.002", "device=cpu"
        ).status
        == 0
    )
    assert (tmp_path / "run" / "README.md").read_text().count("emoconv train") == 2


def test_changed_audio_and_a_second_run_are_refused(cli, manifest, tmp_path):
    corpus = shutil.copytree(manifest.parent, tmp_path / "corpus")
    keys = f"data.manifest={corpus / manifest.name}", f"output={tmp_path / 'run'}"
    cli("train", TINY, *keys)
    with closing(Run(load_recipe(TINY, keys))):
        cli("train", TINY, *keys).refused("another run")
    write(corpus / "0_2.wav", voice(300))
    cli("train", TINY, *keys).refused("the audio of data.manifest")


def test_features_follow_their_encoder(cli, manifest, stand_ins, tmp_path):
    encoder = shutil.copytree(stand_ins["hubert"], tmp_path / "encoder")
    keys = (
        f"data.manifest={manifest}",
        f"data.cache={tmp_path / 'cache'}",
        f"model.encoder.name={encoder}",
    )
    for run in ("first", "again"):
        cli("train", TINY, *keys, f"output={tmp_path / run}")
    assert len([*tmp_path.glob("cache/frames0-*")]) == 1
    weights = load_file(encoder / WEIGHTS)
    save_file(
        {key: 2 * value for key, value in weights.items()}, encoder / WEIGHTS, {"format": "pt"}
    )
    cli("train", TINY, *keys, f"output={tmp_path / 'changed'}")
    assert len([*tmp_path.glob("cache/frames0-*")]) == 2
    cli("recognize", EXAMPLE, "--model", tmp_path / "first").refused(encoder, "has changed")


def test_a_model_pins_its_hub_encoder(cli, common, tmp_path):
    cli("train", TINY, *common)
    assert re.search(r'"openai/whisper-base@[0-9a-f]{40}"', (tmp_path / "run" / CONFIG).read_text())


@pytest.mark.parametrize("task", ["recognizer", "edit", "hifigan", "diffusion"])
def test_every_dataset_can_go_to_a_spawned_worker(cli, common, task, monkeypatch):
    sizes, batches = [], loop._Batches.__getitem__

    def in_a_worker(self, step):
        sizes.append(len(pickled := pickle.dumps(self)))
        return batches(pickle.loads(pickled), step)

    monkeypatch.setattr(loop._Batches, "__getitem__", in_a_worker)
    assert cli("train", RECIPES / task / "tiny.yaml", *common, "train.steps=1").status == 0
    assert 0 < max(sizes) < 200_000  # no encoder travels with it


def test_spawned_workers_give_the_same_weights(cli, common, tmp_path):
    program = (
        "import multiprocessing, sys, emoconv.cli; "
        "multiprocessing.set_start_method('spawn'); sys.exit(emoconv.cli.main())"
    )
    subprocess.run(
        [sys.executable, "-c", program, "train", TINY, *common, "train.workers=1"], check=True
    )
    cli("train", TINY, *common, f"output={tmp_path / 'alone'}")
    assert (tmp_path / "run" / WEIGHTS).read_bytes() == (tmp_path / "alone" / WEIGHTS).read_bytes()


def test_the_joint_head_needs_no_emotion_labels(cli, common, tmp_path):
    keys = "categories=false", "model.classes={}", "train.steps=2", "train.batch_size=4"
    assert cli("train", RECIPES / "recognizer" / "joint.yaml", *common, *keys).status == 0
    assert emoconv.load_recognizer(tmp_path / "run").recognize(EXAMPLE).emotion is None


def test_cross_validation_keeps_its_processes_for_every_fold(common, tmp_path):
    keys = (
        "train.steps=2",
        "train.batch_size=4",
        "model.hidden=8",
        "model.head=joint",
        "categories=false",
    )
    on_two_processes(
        "-m",
        "emoconv",
        "cross-validate",
        RECIPES / "recognizer" / "categories.yaml",
        *common,
        *keys,
        "--folds",
        3,
    )
    assert (tmp_path / "run" / "3-folds" / "scores.csv").read_text().count("\n") == 4


@pytest.mark.parametrize(("gpus", "several"), [("1", False), ("4", True)])
def test_the_slurm_script_asks_for_several_gpus_only_if_it_has_them(tmp_path, gpus, several):
    (tmp_path / "accelerate").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "accelerate").chmod(0o755)
    job = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "SLURM_GPUS_ON_NODE": gpus,
        "SLURM_JOB_ID": "1",
    }
    launched = subprocess.check_output(
        ["bash", RECIPES / "train.slurm", "a.yaml"], env=job, text=True
    )
    assert ("--multi_gpu" in launched) == several and f"--num_processes {gpus}" in launched
