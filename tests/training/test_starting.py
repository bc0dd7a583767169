"""Starting from another model, extracting ahead, and exporting."""

import json
import os

import numpy as np
import pytest
import torch
import yaml
from safetensors.torch import load_file

import emoconv
from emoconv.corpora.manifest import read_manifests, write_manifest
from emoconv.store import BUNDLED, CARD, CONFIG, WEIGHTS
from emoconv.training.engine import cache, digests
from tests.helpers import EXAMPLE, RECIPES, voice, write

STILL = "train.steps=1", "train.learning_rate=1e-12", "train.batch_size=2"


@pytest.fixture(scope="module")
def categories(manifest):
    """No ratings, and an emotion that no bundled model knows."""
    names = {"sadness": "contempt"}
    clips = [
        clip.model_copy(
            update={
                "arousal": None,
                "valence": None,
                "emotion": names.get(clip.emotion, clip.emotion),
            }
        )
        for clip in read_manifests([manifest])
    ]
    write_manifest(path := manifest.with_name("categories.jsonl"), clips)
    return path


def trained(cli, recipe, manifest, folder, *keys):
    finished = cli(
        "train", RECIPES / recipe, f"data.manifest={manifest}", f"output={folder}", *keys
    )
    assert finished.status == 0, finished.err
    return finished.err


@pytest.mark.parametrize("start", ["emotion-small", "bayesian", "joint"])
def test_a_recognizer_keeps_what_it_knew_and_gains_an_emotion(
    cli, manifest, categories, tmp_path, start
):
    designs = {
        "bayesian": "model={features: mel, uncertainty: bayesian, hidden: 8}",
        "joint": "model={features: mel, head: joint, hidden: 8}",
    }
    if start in designs:
        trained(cli, "recognizer/tiny.yaml", manifest, tmp_path / start, designs[start])
        start = tmp_path / start
    leanings = emoconv.load_recognizer(start).config.leanings  # which are not inherited
    keys = f"init={start}", f"model.leanings={leanings}", *STILL
    trained(cli, "recognizer/fine-tune.yaml", categories, tmp_path / "run", *keys)
    before, after = (
        emoconv.load_recognizer(each).recognize(EXAMPLE) for each in (start, tmp_path / "run")
    )
    assert after.categories.keys() == {*before.categories, "contempt"}
    assert after.arousal == pytest.approx(before.arousal, abs=1e-3)
    rest = 1 - after.categories["contempt"]
    assert {name: after.categories[name] / rest for name in before.categories} == pytest.approx(
        before.categories, abs=1e-3
    )


def test_edit_keeps_what_it_knew_and_gains_an_emotion(cli, categories, converter, tmp_path):
    trained(
        cli,
        "edit/fine-tune.yaml",
        categories,
        tmp_path,
        *STILL,
        "style_prior=1e9",
        "dev_segments=2",
    )
    tuned = emoconv.load_converter(tmp_path)
    assert tuned.controls.emotions.keys() == {*converter.network.config.emotions, "contempt"}
    before, after = (
        each.convert(EXAMPLE, 6, emotion="happy", keep_duration=True).samples
        for each in (converter, tuned)
    )
    assert np.corrcoef(before, after)[0, 1] > 0.99


@pytest.mark.parametrize("task", ["hifigan", "diffusion", "vocoder"])
def test_a_generator_starts_from_the_bundled_weights(cli, categories, manifest, tmp_path, task):
    keys = ["warm_up=null"] + ([] if task == "diffusion" else ["discriminators.narrowing=32"])
    trained(
        cli,
        f"{task}/small.yaml",
        categories,
        tmp_path,
        f"init={task}-small",
        *STILL,
        *keys,
        "segment_seconds=0.4",
        "train.precision=fp32",  # a process has one precision
    )
    before, after = (load_file(each / WEIGHTS) for each in (BUNDLED / f"{task}-small", tmp_path))
    for name in (name for name in before if "length_scale" not in name):
        torch.testing.assert_close(after[name], before[name], atol=1e-5, rtol=1e-4, msg=name)


def test_a_start_that_does_not_fit_is_refused(cli, manifest, tmp_path):
    command = (
        "train",
        RECIPES / "edit" / "fine-tune.yaml",
        f"data.manifest={manifest}",
        f"output={tmp_path}",
    )
    cli(*command, "init=emotion-small").refused("emotion-small", "recognizer", "edit")
    assert "leave the sizes" in cli(*command, "model.envelope.hidden=8").err


def test_categories_alone_train_a_recognizer_and_a_converter(cli, categories, tmp_path):
    assert "model-labelled" in trained(cli, "recognizer/tiny.yaml", categories, tmp_path / "hears")
    assert "contempt" in emoconv.load_recognizer(tmp_path / "hears").recognize(EXAMPLE).categories
    trained(cli, "edit/tiny.yaml", categories, tmp_path / "speaks")
    assert (
        emoconv.load_converter(tmp_path / "speaks")
        .convert(EXAMPLE, emotion="contempt")
        .samples.any()
    )


@pytest.mark.parametrize(
    ("recipe", "jobs"),
    [("hifigan/tiny.yaml", 2), ("edit/tiny.yaml", 1), ("recognizer/tiny.yaml", 1)],
)
def test_training_after_extraction_decodes_nothing(
    cli, manifest, tmp_path, monkeypatch, recipe, jobs
):
    keys = (
        f"data.manifest={manifest}",
        f"data.cache={tmp_path / 'cache'}",
        f"output={tmp_path / 'run'}",
    )
    assert (
        cli("extract", RECIPES / recipe, *keys, "train.precision=fp16", "--jobs", jobs).status == 0
    )
    assert not (tmp_path / "run").exists()
    monkeypatch.delattr(cache, "read_clip")
    assert cli("train", RECIPES / recipe, *keys, "train.steps=1").status == 0


def test_only_a_changed_file_is_read_again(manifest, tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NANOSECONDS", -(10**10))
    clips = read_manifests([manifest])
    clips[0] = clips[0].model_copy(update={"audio": (path := write(tmp_path / "own.wav", voice()))})
    before, stamp, read, digest = (
        digests.clip_digests(clips, tmp_path),
        path.stat(),
        [],
        digests.file_digest,
    )
    monkeypatch.setattr(digests, "file_digest", lambda path: read.append(path) or digest(path))
    assert digests.clip_digests(clips, tmp_path) == before and not read
    write(path, voice(200))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert digests.clip_digests(clips, tmp_path)[str(path)] != before[str(path)] and read == [path]


def test_an_export_has_no_path_and_describes_the_model(cli, manifest, stand_ins, tmp_path):
    trained(
        cli,
        "recognizer/tiny.yaml",
        manifest,
        tmp_path / "run",
        f"model.encoder.name={stand_ins['hubert']}",
    )
    command = "export", tmp_path / "run", "-o", tmp_path / "mine", "--license", "mit"
    cli(*command).refused("local folder", "--published")
    assert cli(*command, "--published", f"{stand_ins['hubert']}=someone/hubert").status == 0
    assert {each.name for each in (tmp_path / "mine").iterdir()} == {CARD, CONFIG, WEIGHTS}
    card, config = ((tmp_path / "mine" / name).read_text() for name in (CARD, CONFIG))
    assert (
        yaml.safe_load(card.split("---")[1]).items()
        >= {"license": "mit", "pipeline_tag": "audio-classification"}.items()
    )
    assert (
        "trained on buzz" in card
        and "barely" not in card + config
        and tmp_path.parent.name not in card + config
    )
    assert json.loads(config)["model"]["encoder"]["name"] == "someone/hubert"
    cli(*command).refused("not empty")
    assert cli("export", "edit", "-o", tmp_path / "copy").status == 0
    assert emoconv.load_converter(tmp_path / "copy").controls.valence


def test_the_model_of_prominence_is_exported(cli, tmp_path):
    assert cli("export", "prominence", "-o", tmp_path / "mine").status == 0
    assert "emoconv transcribe" in (tmp_path / "mine" / "README.md").read_text()
