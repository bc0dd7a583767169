import joblib
import numpy as np
import pytest
from sklearn.cluster import MiniBatchKMeans

import emoconv
from emoconv.training.data import codebook
from tests.helpers import RECIPES


@pytest.fixture
def train(cli, manifest, tmp_path):
    common = f"data.manifest={manifest}", f"output={tmp_path / 'run'}", "train.steps=1"
    return lambda *more: cli("train", RECIPES / "hifigan" / "tiny.yaml", *common, *more)


def test_fairseqs_codebook_travels_with_the_model(cli, train, tmp_path):
    pickled, plain = tmp_path / "km.bin", tmp_path / "units.safetensors"
    kmeans = MiniBatchKMeans(8, random_state=0).fit(np.random.default_rng(0).normal(size=(40, 512)))
    joblib.dump(kmeans, pickled)
    train(f"codebook={pickled}").refused(pickled, "import-codebook")  # only that command unpickles
    assert cli("import-codebook", pickled, "-o", plain).status == 0
    cli("import-codebook", pickled, "-o", plain).refused("already exists")
    train(f"codebook={plain}", "model.units.clusters=9").refused("(8, 512)", "9 clusters")
    assert train(f"codebook={plain}").status == 0
    plain.unlink()
    stored = emoconv.load_converter(tmp_path / "run").network.codebook
    np.testing.assert_allclose(stored, kmeans.cluster_centers_, rtol=1e-6)


def test_another_file_is_not_imported(cli, tmp_path):
    joblib.dump({"weights": 1}, tmp_path / "km.bin")
    cli("import-codebook", tmp_path / "km.bin", "-o", tmp_path / "a.safetensors").refused("k-means")


def test_kmeans_sees_a_bounded_sample(train, tmp_path, monkeypatch):
    seen, fit = [], MiniBatchKMeans.fit
    monkeypatch.setattr(MiniBatchKMeans, "fit", lambda self, x: seen.append(len(x)) or fit(self, x))
    monkeypatch.setattr(codebook, "_MOST_CLIPS", 3)
    monkeypatch.setattr(codebook, "_MOST_FRAMES_A_CLIP", 5)
    assert train(f"data.cache={tmp_path / 'cache'}").status == 0
    assert seen == [15]
