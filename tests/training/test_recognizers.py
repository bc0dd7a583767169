"""The family of recognizers: every representation, head and loss, from recipe to rating."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

import emoconv
from emoconv.corpora.folds import split_into_folds
from emoconv.corpora.manifest import Clip, read_manifests, write_manifest
from emoconv.encoders.text import TextEncoder
from emoconv.store import WEIGHTS
from emoconv.training.data.sampling import oversampled
from tests.helpers import EXAMPLE, RECIPES, miniature_recola, on_two_processes, voice, write

FOLDER = RECIPES / "recognizer"
QUICK = "train.batch_size=8", "train.workers=0", "train.learning_rate=0.01", "model.hidden=16"


@pytest.fixture
def train(cli, common, tmp_path):
    def run(recipe, *keys):
        finished = cli("train", FOLDER / f"{recipe}.yaml", *common, *QUICK, *keys)
        assert finished.status == 0, finished.err
        return emoconv.load_recognizer(tmp_path / "run")

    return run


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "so", "day", "lovely", "awful"]
    transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), intermediate_size=16, **sizes)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def words_decide(tmp_path_factory):
    """Each sound occurs with both words, so only the text can tell valence."""
    folder, clips = tmp_path_factory.mktemp("words"), []
    for number in range(24):
        word, valence = (("lovely", 6), ("awful", 2))[number % 2]
        arousal = (2, 6)[number // 2 % 2]
        labels = {
            "arousal": arousal,
            "valence": valence,
            "text": f"{'so ' * (number % 3)}{word} day",
        }
        audio = write(folder / f"{number}.wav", voice(60 * arousal, 0.4, seed=number // 2))
        split = "train" if number < 16 else "test"
        clips.append(Clip(audio=audio, corpus="words", split=split, **labels))
    write_manifest(folder / "words.jsonl", clips)
    return folder / "words.jsonl"


@pytest.mark.parametrize(
    "keys",
    [
        ["model.head=mlp", "loss.ratings=mse"],
        ["model.head=cnn", "augmented_copies=1", "augmentations=[gain,codec]"],
        ["model.head=transformer"],
        ["model.head=joint"],
        ["model.head=joint", "model.categories_from_dimensions=true"],
        ["model.head=mlp", "model.features=egemaps"],
    ],
    ids=" ".join,
)
def test_each_head_learns_ratings_categories_and_classes(train, manifest, keys):
    if "model.features=egemaps" in keys:
        pytest.importorskip("opensmile")
    recognizer = train("categories", "train.steps=120", *keys)
    calm, excited = (recognizer.recognize(manifest.parent / f"0_{level}.wav") for level in (2, 6))
    assert excited.arousal > calm.arousal + 2
    assert (calm.emotion, excited.emotion) == ("sadness", "anger")
    assert calm.classes["arousal"]["low"] > excited.classes["arousal"]["low"]

    features = recognizer.features(torch.from_numpy(voice())[None])
    padded = torch.cat([features, torch.randn_like(features)], dim=2)
    mask = (torch.arange(padded.shape[2]) < features.shape[2])[None]
    network = recognizer.network
    torch.testing.assert_close(network(padded, mask).ratings, network(features).ratings)
    assert 1 <= recognizer.recognize(voice(seconds=0.1), 16_000).arousal <= 7


@pytest.mark.parametrize("tuned", [False, True])
def test_fusion_reads_what_the_sound_cannot_tell(
    train, cli, stand_ins, tiny_bert, words_decide, tmp_path, tuned
):
    recognizer = train(
        *("audio-text", f"data.manifest={words_decide}", "train.steps=80"),
        *(f"model.encoder.name={stand_ins['hubert']}", f"model.text.name={tiny_bert}"),
        *(f"model.fine_tune={tuned}", f"model.text.fine_tune={tuned}"),
    )
    sound = words_decide.parent / "20.wav"
    glad, sad = (recognizer.recognize(sound, text=f"a {word} day") for word in ("lovely", "awful"))
    assert glad.valence > sad.valence + 2
    assert (
        cli("evaluate", words_decide, "--model", tmp_path / "run", "-o", tmp_path / "r").status == 0
    )
    assert (
        json.loads((tmp_path / "r" / "summary.json").read_text())["systems"][0]["valence_ccc"] > 0.8
    )

    stored, base = (
        load_file(tmp_path / "run" / WEIGHTS),
        load_file(f"{stand_ins['hubert']}/{WEIGHTS}"),
    )
    assert any(key.startswith("tuned_text") for key in stored) == tuned
    for key, learns in [
        ("encoder.layers.0.attention.q_proj.weight", True),
        ("feature_extractor.conv_layers.0.conv.weight", False),
    ][: 2 * tuned]:
        assert torch.equal(stored[f"audio.backbone.model.{key}"], base[key]) != learns


def test_whisper_writes_the_transcripts_that_are_missing(train, tiny_bert, words_decide, tmp_path):
    first, *others = read_manifests([words_decide])[:4]
    write_manifest(
        tmp_path / "m.jsonl", [first.model_copy(update={"audio": EXAMPLE, "text": None}), *others]
    )
    recognizer = train(
        *("categories", f"data.manifest={tmp_path / 'm.jsonl'}", f"model.text.name={tiny_bert}"),
        *("train.steps=2", f"data.cache={tmp_path / 'cache'}"),
    )
    (written,) = tmp_path.glob("cache/transcripts-*/*/*")
    text = bytes(load_file(written)["text"].tolist()).decode()
    assert "our tickets" in text
    assert recognizer.recognize(EXAMPLE) == recognizer.recognize(EXAMPLE, text=text)


@pytest.fixture(scope="module")
def recola(tmp_path_factory):
    from emoconv.corpora.prepare import read_corpus

    folder = tmp_path_factory.mktemp("recola")
    write_manifest(
        folder / "recola.jsonl", read_corpus("recola", miniature_recola(folder / "corpus"))
    )
    return folder / "recola.jsonl"


def test_the_end_to_end_network_follows_ratings_and_their_disagreement(
    train, cli, recola, tmp_path
):
    keys = f"data.manifest={recola}", "segment_seconds=2", "model.dropout=0", "train.steps=200"
    recognizer = train("uncertainty-student", *keys)
    assert cli("evaluate", recola, "--model", tmp_path / "run", "-o", tmp_path / "r").status == 0
    scores = json.loads((tmp_path / "r" / "summary.json").read_text())["systems"][0]
    assert scores["scored"] == 30 and scores["ccc"] > 0.8
    assert scores["deviation_ccc"] > 0.4 and scores["kl"] < scores["kl_constant"]
    assert recognizer.timeline(EXAMPLE) == recognizer.timeline(EXAMPLE)


@pytest.mark.parametrize("row", ["gaussian", "model", "multi-task", "none"])
def test_the_other_rows_of_the_uncertainty_paper_train(train, recola, row):
    keys = f"data.manifest={recola}", "segment_seconds=1", "train.steps=2"
    heard = train(f"uncertainty-{row}", *keys).recognize(EXAMPLE)
    assert set(heard.deviations) == (set() if row == "none" else {"arousal", "valence"})


def test_fine_tuning_with_text_runs_on_two_processes(stand_ins, tiny_bert, words_decide, tmp_path):
    on_two_processes(
        *("-m", "emoconv", "train", FOLDER / "audio-text.yaml", *QUICK, "train.steps=3"),
        *(f"data.manifest={words_decide}", f"output={tmp_path}", "model.uncertainty=bayesian"),
        *(f"model.encoder.name={stand_ins['hubert']}", f"model.text.name={tiny_bert}"),
    )
    assert emoconv.load_recognizer(tmp_path).recognize(EXAMPLE, text="so").deviations["arousal"] > 0


def test_recipes_that_cannot_work_are_refused(cli, common):
    for recipe, key, cause in [
        ("categories", "model.head=lstm", "waveform"),
        ("categories", "model.classes.arousal=[5,3]", "must rise"),
        ("categories", "model.uncertainty=predicted", "need each other"),
        ("uncertainty-student", "train.steps=1", "ratings over time"),
        ("uncertainty-small", "train.steps=1", "three or more raters"),
    ]:
        cli("train", FOLDER / f"{recipe}.yaml", *common, key).refused(cause)


def test_explain_draws_projections_dreams_and_layer_weights(
    train, cli, manifest, stand_ins, tmp_path
):
    encoder = f"model.encoder={{name: {stand_ins['hubert']}, layers: [0, 1, 3]}}"
    train("layer-weights", encoder, "categories=true", "train.steps=20")
    command = "explain", manifest, "--model", tmp_path / "run", "--steps", 2, "-o", tmp_path / "why"
    assert cli(*command).status == 0
    names = {"projections.png", "dreams.png", "profiles.csv", "layer-weights.png"}
    assert {path.name for path in (tmp_path / "why").iterdir()} == names
    cli(*command).refused("--overwrite")


def test_a_dream_raises_its_own_class(train):
    from emoconv.recognition.explanation import dream

    recognizer = train("categories", "train.steps=80")
    before, after = (dream(recognizer, [voice()], steps) for steps in (0, 25))
    assert [each.name for each in after][2:4] == ["sadness", "low arousal"]
    assert sum(each.probability for each in before) == pytest.approx(2, abs=1e-3)
    assert sum(each.probability for each in after) > 4


def test_it_can_learn_from_development_speakers_and_ordinary_speech(
    train, manifest, stand_ins, tmp_path
):
    encoder = f"model.encoder={{name: {stand_ins['hubert']}, layers: [1]}}"
    write_manifest(tmp_path / "read.jsonl", [Clip(audio=EXAMPLE, corpus="read")])
    keys = (
        "categories=[sad,neu]",
        f"data.manifest={manifest},{tmp_path / 'read.jsonl'}",
        "ordinary_share=0.5",
        "learn_from_dev=true",
        "model.leanings={}",
    )
    recognizer = train(
        "default",
        encoder,
        *keys,
        "train.steps=30",
        "loss.deviations=none",
        "model.uncertainty=none",
    )
    card = (tmp_path / "run" / "README.md").read_text()
    assert "buzz: 9 training clips" in card and "read: 1" in card
    assert (
        recognizer.categories == ("neutral", "sadness")
        and recognizer.recognize(EXAMPLE).emotion == "neutral"
    )


def test_a_text_encoder_without_its_vocabulary_is_refused(tiny_bert, tmp_path):
    for name in ("config.json", WEIGHTS):
        shutil.copy(tiny_bert / name, tmp_path)
    with pytest.raises(emoconv.EmoconvError, match="tokenizer"):
        TextEncoder(str(tmp_path))


def test_oversampling_evens_the_categories_out():
    probabilities = oversampled(np.full(5, 0.2), ["calm"] * 4 + ["angry"], 1)
    assert probabilities.tolist() == pytest.approx([0.125] * 4 + [0.5])


def test_cross_validation_tests_each_speaker_once_and_no_test_speaker(cli, manifest, tmp_path):
    folds = split_into_folds(read_manifests([manifest]), 3)
    tested = [{clip.speaker for clip in fold if clip.split == "test"} for fold in folds]
    assert sorted(speaker for each in tested for speaker in each) == ["0", "1", "2"]
    corpus = shutil.copytree(manifest.parent, tmp_path / "corpus")
    for test_clip in corpus.glob("3_*.wav"):
        test_clip.unlink()
    command = ("cross-validate", FOLDER / "categories.yaml", *QUICK, "train.steps=20")
    command += f"data.manifest={corpus / manifest.name}", f"output={tmp_path / 'run'}"
    finished = cli(*command, "--folds", 3)
    assert finished.status == 0, finished.err
    table = np.genfromtxt(tmp_path / "run" / "3-folds" / "scores.csv", delimiter=",", names=True)
    row = next(
        line.split() for line in finished.out.splitlines() if line.startswith("arousal_class_f1")
    )
    assert float(row[1]) == pytest.approx(table["arousal_class_f1"].mean(), abs=1e-3)
    cli(*command, "--folds", 4).refused("--folds", "which is 3")
