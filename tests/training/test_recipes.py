import shutil

import numpy as np
import pytest

import emoconv
from emoconv.corpora.manifest import read_manifests, write_manifest
from emoconv.store import WEIGHTS
from emoconv.training.tasks import load_recipe
from tests.helpers import RECIPES, median_f0, on_two_processes, voice

TINY_EDIT = RECIPES / "edit" / "tiny.yaml"


@pytest.mark.parametrize(
    "path",
    sorted({*RECIPES.glob("*/*.yaml")} - {*RECIPES.glob("tables/*")}),
    ids=lambda path: path.stem,
)
def test_every_recipe_takes_the_common_keys(path):
    recipe = load_recipe(path, ["data.manifest=a.jsonl,b.jsonl", "output=2026", "train.steps=3"])
    assert (len(recipe.data.manifest), recipe.output.name, recipe.train.steps) == (2, "2026", 3)


def test_a_mistyped_key_gets_a_suggestion(cli):
    cli("train", TINY_EDIT, "train.stpes=3").refused("train.stpes", "did you mean train.steps")


def test_a_recipe_overrides_its_base_key_by_key(cli, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"base: {TINY_EDIT}\ntrain: {{steps: 9}}")
    train = load_recipe(tmp_path / "mine.yaml", ["train.seed=5"]).train
    assert (train.steps, train.batch_size, train.seed) == (9, 2, 5)
    (tmp_path / "circle.yaml").write_text("base: circle.yaml")
    cli("train", tmp_path / "circle.yaml").refused("circle.yaml", "its own base")


def test_a_folder_of_other_files_is_not_trained_into(cli, manifest, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    cli("train", TINY_EDIT, f"data.manifest={manifest}", f"output={tmp_path}").refused("neither")
    assert (tmp_path / "README.md").read_text() == "mine"


def test_the_tiny_edit_recipe_trains_resumes_and_converts(cli, manifest, tmp_path):
    command = "train", TINY_EDIT, f"data.manifest={manifest}", f"output={tmp_path}"
    assert cli(*command).status == 0
    weights = (tmp_path / WEIGHTS).read_bytes()
    again = cli(*command)
    assert "envelope: resuming after step 4" in again.err
    assert (tmp_path / WEIGHTS).read_bytes() == weights
    cli(*command, "model.envelope.hidden=4").refused("model.envelope.hidden")
    converter = emoconv.load_converter(tmp_path)
    assert converter.network.envelope.changes.abs().max() > 0
    for target in ({"arousal": 7}, {"emotion": "sad"}, {"valence": 1}):
        samples = converter.convert(voice(), **target, sample_rate=16_000).samples
        assert np.isfinite(samples).all() and samples.std() > 0.01
    with pytest.raises(emoconv.EmoconvError, match="not offer happy, only angry, neutral, sad"):
        converter.convert(voice(), emotion="happy", sample_rate=16_000)


def test_the_full_size_edit_recipe_learns_any_emotion_without_parallel_sentences(
    cli, manifest, tmp_path
):
    clips = read_manifests([manifest])
    assert not any(clip.text for clip in clips)
    renamed = [
        clip.model_copy(update={"emotion": clip.emotion.replace("anger", "surprise")})
        for clip in clips
    ]
    write_manifest(tmp_path / "own.jsonl", renamed)
    finished = cli(
        *(
            "train",
            RECIPES / "edit" / "msp-podcast.yaml",
            f"data.manifest={tmp_path / 'own.jsonl'}",
        ),
        *(f"output={tmp_path / 'run'}", "train.steps=1", "train.workers=0", "train.batch_size=2"),
    )
    assert finished.status == 0, finished.err
    result = emoconv.load_converter(tmp_path / "run").convert(
        voice(), emotion="surprised", sample_rate=16_000
    )
    assert median_f0(result.samples) > 1.1 * median_f0(voice())


def test_a_recognizer_learns_without_opening_test_clips(cli, manifest, tmp_path):
    corpus = shutil.copytree(manifest.parent, tmp_path / "corpus")
    for test_clip in corpus.glob("3_*.wav"):
        test_clip.unlink()
    finished = cli(
        *("train", RECIPES / "recognizer" / "tiny.yaml", f"data.manifest={corpus / manifest.name}"),
        *(f"output={tmp_path / 'run'}", "train.steps=60", "train.learning_rate=0.01"),
        "train.validate_every=30",
    )
    assert finished.status == 0, finished.err
    recognizer = emoconv.load_recognizer(tmp_path / "run")
    calm, excited = (recognizer.recognize(corpus / f"0_{level}.wav") for level in (2, 6))
    assert excited.arousal > calm.arousal + 2
    assert calm.dominance is None  # it had no such labels


def test_two_processes_train_one_model_in_mixed_precision(manifest, tmp_path):
    overrides = f"data.manifest={manifest}", f"output={tmp_path}", "train.precision=bf16"
    assert (
        on_two_processes("-m", "emoconv", "train", TINY_EDIT, *overrides).count(str(tmp_path)) == 1
    )
    assert emoconv.load_converter(tmp_path).network.envelope.changes.abs().max() > 0
