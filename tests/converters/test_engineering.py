"""Batches, sources that are no paths, augmentation, and other packages' converters."""

import io
import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import torch
from torch.utils.data import DataLoader

import emoconv
from emoconv import EmoconvError, RandomEmotion, Target
from emoconv.audio.reading import read_audio
from emoconv.converters.loading import converter_names
from tests.helpers import EXAMPLE, voice

PLUGIN = """
import emoconv
from emoconv.converters.base import Converter
from emoconv.dsp.splicing import Rendered


class Muffler(Converter):
    encoder_names = set()

    def __init__(self, device):
        self.recognizer = emoconv.load_recognizer("emotion-small", device)

    def extract(self, phrase):
        return self.recognizer.predict(phrase.speech), None

    def render(self, phrase, features, target):
        samples, time_map = Rendered.unchanged(phrase)
        return Rendered(samples.clip(-0.1, 0.1), time_map)
"""


def test_each_row_of_a_batch_gets_what_it_would_alone(converter):
    batch = torch.from_numpy(np.stack([voice(120), voice(180), voice(240)]))
    for targets in (torch.tensor([2.0, 4, 6]), [Target(emotion="sad"), 3, Target(shift=1)]):
        results = converter.convert_batch(batch, targets, sample_rate=16_000)
        for row, target, result in zip(batch, targets, results, strict=True):
            own = target.item() if torch.is_tensor(target) else target
            assert np.array_equal(
                result.samples, converter.convert(row, own, sample_rate=16_000).samples
            )
    with pytest.raises(EmoconvError, match="2 values for 3"):
        converter.convert_batch(batch, [2, 4], sample_rate=16_000)
    with pytest.raises(EmoconvError, match=r"sources\[1\]: the bytes"):
        converter.convert_batch([EXAMPLE, b"no sound"], 6)


def test_every_kind_of_source_gives_the_same(converter):
    content, (samples, rate) = EXAMPLE.read_bytes(), soundfile.read(EXAMPLE)
    decoded = SimpleNamespace(data=torch.from_numpy(samples)[None], sample_rate=rate)
    sources = [
        content,
        io.BytesIO(content),
        {"array": samples, "sampling_rate": rate, "path": None},
        {"bytes": content, "path": "elsewhere.flac"},
        SimpleNamespace(get_all_samples=lambda: decoded),
    ]
    expected = converter.convert(EXAMPLE, 6)
    for result in converter.convert_batch(sources, 6):
        assert np.array_equal(result.samples, expected.samples)
    expected.save(file := io.BytesIO(), format="flac")
    assert soundfile.read(io.BytesIO(file.getvalue()))[0] == pytest.approx(
        expected.samples, abs=1e-4
    )


def test_augmentation_in_spawned_workers():
    clips = [torch.from_numpy(voice())[None]] * 2 + [torch.zeros(1, 16_000)]
    transform = RandomEmotion(16_000, arousal=(5, 7), seed=3)
    loader = DataLoader(
        clips, None, num_workers=2, collate_fn=transform, multiprocessing_context="spawn"
    )
    first, second, silent = loader
    assert first.shape == clips[0].shape and not torch.equal(first, second) and not silent.any()
    again = RandomEmotion(16_000, arousal=(5, 7), seed=3)
    assert torch.equal(transform(clips[0]), again(clips[0]))
    assert not torch.equal(
        transform(clips[0]), RandomEmotion(16_000, arousal=(5, 7), seed=3)(clips[0])
    )


def test_a_phrase_is_described():
    analysis = emoconv.load_converter("hifigan-small").analyse(EXAMPLE)
    described, seconds = analysis.describe(analysis.phrases[0]), analysis.phrases[0].segment.seconds
    assert [len(described.f0) / 100, len(described.units) / 50] == pytest.approx(
        [seconds] * 2, abs=0.03
    )
    assert (
        np.linalg.norm(described.speaker) == pytest.approx(1, 1e-3) and described.emotion.std() > 0
    )


def test_a_notebook_shows_a_player_and_a_plot(converter):
    html = converter.convert(EXAMPLE, 6)._repr_html_()
    assert "data:audio/flac;base64,ZkxhQ" in html and "data:image/png;base64,iVBOR" in html


def test_another_package_adds_a_converter(cli, tmp_path, monkeypatch, manifest):
    (tmp_path / "muffler.py").write_text(PLUGIN)
    (about := tmp_path / "muffler-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: muffler\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[emoconv.converters]\nmuffler = muffler:Muffler\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert converter_names()[-1] == "muffler"  # which the demo offers
    assert (
        cli("convert", EXAMPLE, "--model", "muffler", "--shift", 1, "-o", tmp_path / "a.wav").status
        == 0
    )
    assert (
        np.abs(read_audio(tmp_path / "a.wav").samples).max()
        < np.abs(read_audio(EXAMPLE).samples).max()
    )
    options = (
        "--model",
        "muffler",
        "--metrics",
        "prosody",
        "--levels",
        "6",
        "-o",
        tmp_path / "report",
    )
    assert cli("evaluate", manifest, *options).status == 0
    summary = json.loads((tmp_path / "report" / "summary.json").read_text())
    assert summary["systems"][0]["name"] == "muffler"
