import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import emoconv
from emoconv.models.hifigan.network import Synthesizer
from emoconv.store import WEIGHTS
from emoconv.training.engine.run import Run
from emoconv.training.hifigan.stages import set_up
from emoconv.training.hifigan.task import HifiganTask
from emoconv.training.tasks import load_recipe
from tests.helpers import (
    RECIPES,
    has_gradient,
    miniature_msp_podcast,
    on_two_processes,
    voice,
)

FOLDER = RECIPES / "hifigan"
TINY = FOLDER / "tiny.yaml"
ROWS = sorted(
    path
    for path in FOLDER.glob("*.yaml")
    if "base:" in path.read_text() and path.stem != "few-clips"
)
SOURCE_FILTER = "model.generator={kind: source-filter, width: 8, layers: 1}"

KILLED_IN_THE_SECOND_SAVE = """
import os, signal, sys, torch
from emoconv.cli import main

save = torch.save
def save_and_die(state, file):
    save(state, file)
    if state["step"] == 4 and "optimizer" in state:
        file.truncate(1000)
        os.kill(os.getpid(), signal.SIGKILL)
torch.save = save_and_die
main(sys.argv[1:])
"""

# `fit` ends by loading the main process's weights everywhere, so they are taken just before.
KEEPING_EACH_PROCESSES_WEIGHTS = """
import os, sys, torch
from emoconv.cli import main
from emoconv.training.engine.loop import _Trainer

train = _Trainer.train
def train_and_keep(self):
    train(self)
    weights = [each.network.state_dict() for each in (self.optimizer, self.discriminator) if each]
    torch.save(weights, self.folder / f"process{os.environ['RANK']}.pt")
_Trainer.train = train_and_keep
sys.exit(main(sys.argv[1:]))
"""


def test_the_full_size_recipe_runs_from_prepare_to_evaluate(cli, on_stand_ins, stand_ins, tmp_path):
    manifest, run, recipe = tmp_path / "msp.jsonl", tmp_path / "run", FOLDER / "msp-podcast.yaml"
    cli("prepare", "msp-podcast", miniature_msp_podcast(tmp_path / "msp"), "-o", manifest)
    overrides = *on_stand_ins, f"data.manifest={manifest}", f"output={run}", "train.workers=1"
    finished = cli("train", recipe, *overrides)
    assert finished.status == 0, finished.err

    state = torch.load(run / "training" / "adversarial" / "last.pt")
    for optimizer, millions in ((state, 14), (state["adversary"], 78)):
        moments = [each["exp_avg"] for each in optimizer["optimizer"]["state"].values()]
        assert sum(each.numel() for each in moments) // 10**6 == millions
        assert all(each.any() for each in moments)
    critics = {".".join(key.split(".")[:2]) for key in state["adversary"]["weights"]}
    assert sorted(name.split(".")[0] for name in critics) == ["periods"] * 6 + ["scales"] * 3

    judge = "--judge", stand_ins["audeering"], "--metrics", "arousal,prosody", "--levels", "1,7"
    finished = cli("evaluate", manifest, "--model", run, *judge, "-o", tmp_path / "report")
    assert finished.status == 0, finished.err
    assert "is not independent" in json.dumps(
        json.loads((tmp_path / "report/summary.json").read_text())
    )
    assert (tmp_path / "report" / "scores.csv").read_text().count("MSP-PODCAST_0003") >= 6


@pytest.mark.parametrize("recipe", ROWS, ids=lambda path: path.stem)
def test_each_row_of_the_papers_tables_trains_and_converts(
    cli, recipe, common, on_stand_ins, tmp_path
):
    narrow = "model.generator.channels=32", "discriminators.narrowing=32", "train.workers=0"
    finished = cli("train", recipe, *common, *on_stand_ins, *narrow)
    assert finished.status == 0, finished.err
    analysis = emoconv.load_converter(tmp_path / "run").analyse(voice(), 16_000)
    calm, excited = (analysis.convert(level).samples for level in (1, 7))
    assert np.array_equal(calm, excited) == (recipe.stem in ("units-only", "with-speaker"))
    assert (len(calm) == 16_000) != recipe.stem.startswith("durations")


@pytest.mark.parametrize("variant", ["model.aligner=true", SOURCE_FILTER])
def test_each_loss_alone_reaches_the_modules_that_it_should(common, variant):
    recipe = load_recipe(TINY, [*common, variant, "losses.brief_mel=1", "losses.recognizer=3"])
    network, task, discriminators = set_up(recipe, Run(recipe))
    synthesizer, prosody = network.synthesizer, network.prosody
    modules = dict(synthesizer.named_children()) | dict(prosody.named_children())
    modules["discriminators"] = discriminators
    audible = set(dict(synthesizer.named_children()))
    expected = dict.fromkeys(("mel", "brief_mel", "adversarial", "features", "recognizer"), audible)
    expected |= {"durations": {"durations"}, "discriminators": {"discriminators"}}
    if variant == SOURCE_FILTER:
        expected |= {"pitch_height": {"pitch"}, "pitch_shape": {"pitch"}}
    else:
        expected |= {"aligner": {"aligner"}}

    batch = task.dataset.draw_batch(np.random.default_rng(0), 4)
    discriminators.requires_grad_(False).eval()  # as the loop has them during the task's step
    task.discriminate = discriminators.generator_losses
    terms = task(batch)
    (judged,) = task.take_generated()
    terms |= discriminators.requires_grad_(True)(judged)
    assert terms.keys() == expected.keys()
    for name, term in terms.items():
        for module in modules.values():
            module.zero_grad()
        term.backward(retain_graph=True)
        assert {key for key, module in modules.items() if has_gradient(module)} == expected[name], (
            name
        )


def test_the_generator_runs_once_a_step(cli, common, monkeypatch):
    passes, forward = [], Synthesizer.forward
    monkeypatch.setattr(
        Synthesizer,
        "forward",
        lambda self, *each: passes.append(self.training) or forward(self, *each),
    )
    assert cli("train", TINY, *common).status == 0
    assert sum(passes) == 4


def test_a_run_killed_while_saving_resumes_to_the_same_weights(cli, common, tmp_path):
    command = "train", str(TINY), *common
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_IN_THE_SECOND_SAVE, *command], check=False
    )
    assert killed.returncode == -signal.SIGKILL
    assert any(tmp_path.rglob("*.partial"))
    assert "resuming after step 2" in cli(*command).err
    assert not any(tmp_path.rglob("*.partial"))
    cli(*command, f"output={tmp_path / 'unbroken'}")
    assert (tmp_path / "run" / WEIGHTS).read_bytes() == (
        tmp_path / "unbroken" / WEIGHTS
    ).read_bytes()


def test_a_nan_loss_leaves_the_saved_states_and_the_model(cli, common, tmp_path, monkeypatch):
    cli("train", TINY, *common)
    kept = [tmp_path / "run" / WEIGHTS, *tmp_path.rglob("*.pt")]
    before, forward = [path.read_bytes() for path in kept], HifiganTask.forward
    monkeypatch.setattr(
        HifiganTask, "forward", lambda *each: {"mel": forward(*each)["mel"] * torch.nan}
    )
    assert "diverged by step 5" in cli("train", TINY, *common, "train.steps=5").err
    assert [path.read_bytes() for path in kept] == before


def test_two_processes_keep_equal_weights_in_mixed_precision(common, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(KEEPING_EACH_PROCESSES_WEIGHTS)
    warm_up = "warm_up={length: 1, batch_size: 2, learning_rate: 0.01}"
    settings = "train.steps=2", "train.accumulation=2", "train.precision=bf16"
    on_two_processes(script, "train", TINY, *common, warm_up, *settings)
    folder = tmp_path / "run" / "training" / "adversarial"
    first, second = (torch.load(folder / f"process{rank}.pt") for rank in (0, 1))
    assert len(first) == 2
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert {"clip1/real", "clip1/rebuilt", "clip2/excited"} < set(events.Tags()["audio"])
    assert "train/discriminators" in events.Tags()["scalars"]


def test_the_small_recipes_losses_train_by_muon_in_bf16_and_resume(cli, common, tmp_path):
    keys = (
        *("model.units.clusters=8", "model.generator.layers=1", "warm_up.length=1", "pairs=6"),
        *("train.batch_size=2", "warm_up.batch_size=2", "segment_seconds=0.4", "dev_segments=2"),
    )
    command = "train", FOLDER / "small.yaml", *common, *keys, "data.corpus_weights={}"
    program = [sys.executable, "-m", "emoconv", *command, "train.steps=1"]  # for its own precision
    log = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    assert all(f" {name} " in log for name in ("encoder", "movement", "distortion"))
    assert "resuming after step 1" in cli(*command, "train.steps=2", "train.precision=fp32").err
    assert torch.load(tmp_path / "run/training/adversarial/last.pt")["muon"]["state"]
    cli(*command, "encoder=null").refused("need each other")
