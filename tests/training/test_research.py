"""Before a job, after it, and with an idea of one's own."""

import csv
import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import emoconv
from emoconv.cli import main
from emoconv.corpora.manifest import read_manifests, write_manifest
from emoconv.evaluation.sweep import Sweep
from emoconv.training.engine.recipe import read_recipe
from emoconv.training.tasks import load_recipe
from tests.helpers import EXAMPLE, RECIPES, ROOT, on_two_processes, voice, write

TINY = RECIPES / "recognizer" / "tiny.yaml"


def test_the_check_names_every_problem_at_once(cli, manifest, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.model_info", offline)
    (tmp_path / "text.wav").write_text("no sound")
    clips = read_manifests([manifest])
    clips[:2] = [
        clips[0].model_copy(update={"audio": tmp_path / each}) for each in ("text.wav", "gone.wav")
    ]
    write_manifest(tmp_path / "bad.jsonl", clips)
    keys = (
        f"data.manifest={tmp_path / 'bad.jsonl'}",
        "categories=[fear]",
        "model.encoder.name=nobody/none",
    )
    finished = cli("train", TINY, *keys, f"output={tmp_path / 'run'}", "--check")
    assert finished.status == 1
    for word in ("gone.wav", "text.wav", "labelled fear", "nobody/none"):
        assert word in finished.err


def test_the_check_takes_steps_and_leaves_nothing(cli, common, tmp_path):
    keys = *common, f"data.cache={tmp_path / 'cache'}"
    finished = cli("train", RECIPES / "hifigan" / "tiny.yaml", *keys, "--check")
    assert finished.status == 0, finished.err
    for word in ("million parameters", "s a step", "peak memory", "training: about", "disk"):
        assert word in finished.out
    assert [path.name for path in tmp_path.rglob("*")] == ["cache"]


def test_the_check_runs_under_a_launcher(common):
    assert "s a step" in on_two_processes("-m", "emoconv", "train", TINY, *common, "--check")


def test_with_random_weights_it_needs_no_corpus(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finished = cli("train", TINY, "--check", "--random-weights")
    assert finished.status == 0 and "s a step" in finished.out, finished.err


def test_a_sweep_goes_past_a_failed_row_resumes_and_writes_its_table(
    cli, manifest, tmp_path, monkeypatch
):
    rows = [
        {"name": "good", "recipe": str(TINY), "labels": {"Head": "a_b"}, "published": {"ccc": 0.5}},
        {"name": "bad", "recipe": str(TINY), "overrides": ["categories=[fear]"]},
    ]
    table = {"rows": rows, "seeds": [0, 1], "evaluate": [str(manifest)], "scores": ["ccc"]}
    (path := tmp_path / "table.yaml").write_text(json.dumps(table))
    command, started = ("sweep", path, f"data.manifest={manifest}", "-o", tmp_path / "out"), []

    def in_this_process(program, **_):
        started.append(program[3])
        return subprocess.CompletedProcess(program, main(program[3:]))

    with monkeypatch.context() as patch:
        patch.setattr(
            "emoconv.cli.sweep.subprocess", SimpleNamespace(run=in_this_process, DEVNULL=None)
        )
        assert cli(*command).status == cli(*command).status == 1
    assert started.count("evaluate") == 2
    good, bad = csv.DictReader((tmp_path / "out" / "table.csv").read_text().splitlines())
    assert (good["seeds"], bad["seeds"], good["ccc_published"]) == ("2", "0", "0.5")
    assert (
        "↑" in (text := (tmp_path / "out" / "table.md").read_text())
        and "** |" in text
        and "±" in text
    )
    assert cli(*command, "--slurm").status == 0
    assert "--array=0-3" in (tmp_path / "out" / "sweep.slurm").read_text()
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\begin{document}\input{table}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", document], cwd=tmp_path / "out", check=True)


@pytest.mark.parametrize(
    "path", sorted((RECIPES / "tables").rglob("*.yaml")), ids=lambda each: each.stem
)
def test_each_row_of_the_papers_tables_is_a_recipe(path, tmp_path):
    jobs = Sweep.model_validate(read_recipe(path)).jobs(path.parent, tmp_path, [])
    assert len(jobs) >= 3 and all(load_recipe(job.recipe, job.overrides) for job in jobs)


def test_an_own_generator_and_loss_train_and_run_only_with_their_file(
    cli, common, tmp_path, monkeypatch
):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("EMOCONV_PLUGINS", "")
    plugin = RECIPES / "own-idea" / "vocos_idea.py"
    finished = cli("train", plugin.with_name("vocos.yaml"), *common)
    assert finished.status == 0 and len(plugin.read_text().splitlines()) < 80, finished.err
    events = (
        EventAccumulator(str(tmp_path / "run/training/adversarial/tensorboard")).Reload().Tags()
    )
    assert {"train/stft", "pace/learning_rate", "pace/gradient_norm", "pace/clips_a_second"} < {
        *events["scalars"]
    }
    assert "clip1/real" in events["images"]
    monkeypatch.setenv("EMOCONV_PLUGINS", "")
    options = (
        "convert",
        EXAMPLE,
        "--arousal",
        "6",
        "--model",
        tmp_path / "run",
        "-o",
        tmp_path / "a.wav",
    )
    refused = subprocess.run(
        [sys.executable, "-m", "emoconv", *options], capture_output=True, text=True
    )
    assert "--plugin" in refused.stderr and not (tmp_path / "a.wav").exists()
    assert cli(*options, "--plugin", plugin).status == 0


ENCODER_AND_VOCODER = """
import torch
from emoconv.dsp.mel import Mel, log_mel
from emoconv.encoders.speech import ENCODERS
from emoconv.models.vocoders import VOCODERS

class Mels(torch.nn.Module):
    def forward(self, speech):
        return [log_mel(speech, Mel(hop=320, bands=12))[:, :-1]]

class Narrow(VOCODERS["griffin-lim"]):
    mel = Mel(fft_size=512, hop=160, bands=40)

ENCODERS["mels"] = lambda depth: (Mels(), 12)
VOCODERS["narrow"] = Narrow
"""


def test_an_own_encoder_and_vocoder_train_and_convert(cli, common, tmp_path, monkeypatch):
    monkeypatch.setenv("EMOCONV_PLUGINS", "")
    (plugin := tmp_path / "my_parts.py").write_text(ENCODER_AND_VOCODER)
    keys = "model.units={name: 'plugin:mels', layer: 0, clusters: 8}", "model.output.kind=narrow"
    finished = cli("train", RECIPES / "diffusion" / "tiny.yaml", *common, *keys, f"plugin={plugin}")
    assert finished.status == 0, finished.err
    converter = emoconv.load_converter(tmp_path / "run")
    assert (converter.network.config.mel.bands, converter.network.config.unit_width) == (40, 12)
    assert converter.convert(EXAMPLE, 6).samples.std() > 0.01


def test_any_column_is_learned_and_scored_for_each_speaker(cli, tmp_path):
    rows = ["file,speaker,Group,split"]
    for speaker in range(6):
        for take in range(2):
            write(
                tmp_path / f"{speaker}{take}.wav",
                voice(110 + 150 * (speaker % 2) + speaker + 9 * take),
            )
            rows.append(f"{speaker}{take}.wav,{speaker},{'AB'[speaker % 2]},train")
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    cli("prepare", "csv", tmp_path, "--label", "group", "-o", tmp_path / "m.jsonl")
    assert {clip.emotion for clip in read_manifests([tmp_path / "m.jsonl"])} == {"a", "b"}
    keys = f"data.manifest={tmp_path / 'm.jsonl'}", f"output={tmp_path / 'run'}"
    finished = cli("cross-validate", TINY, *keys, "--folds", 3)
    assert "uar" in finished.out and "accuracy over 6 speakers" in finished.out, finished.err
