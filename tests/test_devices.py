"""Device placement, without a GPU."""

import pytest
import torch
from accelerate import Accelerator

import emoconv
from emoconv.converters.loading import converter_names
from emoconv.encoders import speaker, speech
from emoconv.errors import EmoconvError
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.network import RecognizerNetwork
from emoconv.recognition.recognizer import TrainedRecognizer
from emoconv.store import WEIGHTS
from emoconv.training import tasks
from emoconv.util.devices import pick_device
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, RECIPES, voice
from tests.pretend_gpu import GPU, PretendGpu, on_gpu


@pytest.fixture
def gpu():
    with PretendGpu():
        yield GPU
    speech._load_backbone.cache_clear()
    speaker._load_xvector.cache_clear()


def test_the_pretence_catches_each_kind_of_mistake(gpu):
    there = torch.ones(2, 2).to(gpu)
    assert there.device == gpu and (there * 2).cpu().numpy().sum() == 8
    for mistake in (
        there.numpy,
        there.double,
        lambda: there + torch.ones(2),
        lambda: torch.nn.functional.linear(there, there.T),
    ):
        with pytest.raises(AssertionError):
            mistake()


@pytest.mark.parametrize("model", converter_names())
def test_converters_run_on_a_gpu(gpu, model):
    converter = emoconv.load_converter(model, "mps")
    assert all(map(on_gpu, converter.network.parameters()))
    analysis = converter.analyse(EXAMPLE)
    targets = [{"curve": "0:2,2:7"}, {"like": OTHER_EXAMPLE}]
    targets += [{"emotion": "sad"}, {"arousal": 6, "valence": 2}] * converter.controls.valence
    for target in targets:
        assert analysis.convert(**target).samples.std() > 0.01


@pytest.mark.parametrize("task", ["recognizer", "edit", "hifigan", "diffusion"])
def test_recipes_train_on_a_gpu(gpu, task, manifest, tmp_path, monkeypatch):
    monkeypatch.setattr(Accelerator, "device", gpu)
    monkeypatch.setattr(
        torch.optim.AdamW, "step", lambda *_: None
    )  # its kernels are the device's own
    keys = (
        f"data.manifest={manifest}",
        f"output={tmp_path / 'run'}",
        f"data.cache={tmp_path / 'cache'}",
    )
    if task == "diffusion":  # with its critic
        keys += "model.prior.harmonics=true", "losses.conversion=1"
    tasks.train(RECIPES / task / "tiny.yaml", [*keys, "train.steps=1", "device=cpu"])
    assert (tmp_path / "run" / WEIGHTS).exists()


def test_a_gpu_that_is_reported_but_does_not_work(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: pytest.fail("the GPU was touched"))
    assert cli("convert", EXAMPLE, "--arousal", 6, "-o", tmp_path / "a.wav").status == 0

    def no_kernel(*args, device, **kwargs):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch, "ones", no_kernel)
    assert pick_device(None) == torch.device("cpu")
    with pytest.raises(EmoconvError, match="no kernel image"):
        pick_device("cuda")


def test_an_lstm_steers_without_cudnn(monkeypatch):
    config = RecognizerConfig(features="waveform", head="lstm", hidden=8, encoder_width=640)
    recognizer, enabled = (
        TrainedRecognizer(RecognizerNetwork(config).eval(), torch.device("cpu")),
        [],
    )
    recognizer.network.heads[0].lstm.register_forward_hook(
        lambda *_: enabled.append(torch.backends.cudnn.enabled)
    )
    recognizer.outputs(voice())
    assert enabled == [False]
