import copy
import os
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from emoconv import EmoconvError
from emoconv.dsp.power import normalise_power
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.pretrained import cached_file, load_frozen
from emoconv.encoders.speaker import SpeakerEncoder, SpeakerSettings
from emoconv.encoders.speech import EncoderSettings, SpeechEncoder
from emoconv.encoders.transcriber import Transcriber
from emoconv.encoders.units import deduplicate
from emoconv.util.linear import freeze
from tests.helpers import voice


def states(speech, **settings):
    return EncoderPass(speech).states(SpeechEncoder(EncoderSettings(**settings)))


@pytest.mark.parametrize("family", ["hubert", "wavlm", "wav2vec2"])
def test_a_cut_encoder_gives_the_whole_ones_states(stand_ins, family):
    speech = torch.from_numpy(voice())[None]
    ours = states(speech, name=stand_ins[family], layers=(0, 2))
    inputs = transformers.Wav2Vec2FeatureExtractor()(
        normalise_power(speech)[0], sampling_rate=16_000, return_tensors="pt"
    )
    whole = transformers.AutoModel.from_pretrained(stand_ins[family])
    theirs = whole(torch.nn.functional.pad(inputs.input_values, (0, 80)), output_hidden_states=True)
    assert ours.shape == (1, 2, 50, 16)
    torch.testing.assert_close(ours[:, 1], theirs.hidden_states[2], atol=1e-3, rtol=0)


def test_whisper_matches_transformers_on_a_full_window():
    name, speech = "openai/whisper-base", torch.from_numpy(voice(seconds=3)).repeat(10)
    ours = states(speech, name=name, layers=(1,), window_seconds=30)
    features = transformers.WhisperFeatureExtractor()(
        normalise_power(speech).numpy(), sampling_rate=16_000, return_tensors="pt"
    )
    encoder = load_frozen(transformers.WhisperModel, name, encoder_layers=2).encoder
    theirs = encoder(features.input_features, output_hidden_states=True).hidden_states[1]
    torch.testing.assert_close(ours[:, 0], theirs, atol=5e-3, rtol=0)


def test_a_layer_that_is_not_there_is_refused(stand_ins):
    with pytest.raises(EmoconvError, match="no layer 4"):
        SpeechEncoder(EncoderSettings(name=stand_ins["hubert"], layers=(4,)))


@pytest.mark.parametrize("layer", [None, 1])
def test_speaker_embeddings_have_unit_length_even_for_a_short_clip(stand_ins, layer):
    encoder = SpeakerEncoder(SpeakerSettings(name=stand_ins["wavlm"], layer=layer))
    assert float(encoder(voice(seconds=0.15)).norm()) == pytest.approx(1)


def test_a_missing_xvector_head_is_not_left_random(stand_ins):
    with pytest.raises(EmoconvError, match="lacks weights"):
        SpeakerEncoder(SpeakerSettings(name=stand_ins["wav2vec2"]))


@given(st.lists(st.integers(0, 3), min_size=1))
def test_deduplication_loses_nothing(units):
    distinct, durations = deduplicate(torch.tensor(units))
    assert distinct.diff().all()
    assert distinct.repeat_interleave(durations).tolist() == units


def test_a_whisper_in_shards_gives_the_states_of_one_in_a_single_file(tmp_path):
    sizes = {"d_model": 12, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 8}
    model = transformers.WhisperModel(transformers.WhisperConfig(**sizes))
    model.save_pretrained(tmp_path / "single")
    model.save_pretrained(tmp_path / "shards", max_shard_size="1MB")
    assert not (tmp_path / "shards" / "model.safetensors").exists()
    single, shards = (
        states(voice(), name=str(tmp_path / name), layers=(2,)) for name in ("single", "shards")
    )
    torch.testing.assert_close(single, shards)


def test_cached_models_ask_no_network(stand_ins, tmp_path):
    """A hub cache with a model that has only a `.bin`, and the transcriber from the real cache."""
    repository = tmp_path / "models--some--hubert"
    snapshot = shutil.copytree(stand_ins["hubert"], repository / "snapshots" / ("a" * 40))
    torch.save(load_file(snapshot / "model.safetensors"), snapshot / "pytorch_model.bin")
    (snapshot / "model.safetensors").unlink()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    Transcriber("openai/whisper-base", torch.device("cpu"))
    whisper = cached_file("openai/whisper-base", "config.json").parents[2]
    (tmp_path / whisper.name).symlink_to(whisper)
    program = (
        "import sys, threading, torch\n"
        "from emoconv.encoders import speech, transcriber\n"
        "events = []\n"
        "sys.addaudithook(lambda event, _: events.append(event))\n"
        "speech.SpeechEncoder(speech.EncoderSettings(name='some/hubert', layers=(1,)))\n"
        "transcriber.Transcriber('openai/whisper-base', torch.device('cpu'))\n"
        "assert not any('conversion' in each.name for each in threading.enumerate())\n"
        "assert not {'socket.connect', 'socket.getaddrinfo'} & set(events)"
    )
    subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"HF_HUB_CACHE": str(tmp_path)},
        check=True,
    )


def test_a_frozen_layer_gives_torchs_values_and_gradients():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(8, 5), torch.randn(2, 8, 3, requires_grad=True)
    results = []
    for each in (layer, freeze(copy.deepcopy(layer))):
        outputs = each(inputs.mT)
        results.append((outputs, torch.autograd.grad(outputs.square().sum(), inputs)))
    torch.testing.assert_close(*results)
