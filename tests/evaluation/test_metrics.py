import sys
from types import ModuleType

import numpy as np
import pytest
import torch
import transformers
from speechmos import dnsmos

from emoconv import EmoconvError
from emoconv.audio.reading import read_audio
from emoconv.corpora.manifest import Clip
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, loaded_metric, trial_of, voice

SPEECH = read_audio(EXAMPLE).speech
NOISE = np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32)
CLIP = Clip(audio=EXAMPLE, corpus="demo")
UNLABELLED = trial_of(CLIP)


@pytest.mark.parametrize("seconds", [0.3, 3, 9.01, 18.5])
def test_dnsmos_matches_speechmos(seconds):
    speech = np.resize(SPEECH[8_000:], int(seconds * 16_000))
    theirs = dnsmos.run(speech, 16_000)
    expected = {f"dnsmos_{name}": theirs[f"{name}_mos"] for name in ("sig", "bak", "ovrl")}
    assert loaded_metric("dnsmos").measure(speech, None) == pytest.approx(expected, abs=1e-3)


def test_noise_is_unnatural():
    for metric, column in (
        (loaded_metric("dnsmos"), "dnsmos_ovrl"),
        (loaded_metric("distill-mos"), "distill_mos"),
    ):
        assert metric.measure(NOISE, None)[column] < 2.5 < 3 < metric.measure(SPEECH, None)[column]


def test_wvmos_reads_the_published_layout(tmp_path, monkeypatch):
    """Random weights under the published keys, with the old names of the weight norm."""
    torch.manual_seed(0)
    encoder = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config()).eval()
    first, second = torch.nn.Linear(768, 128), torch.nn.Linear(128, 1)
    stored = {
        f"model.{part}.{key}".replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        ): value
        for part, module in {"encoder": encoder, "dense.0": first, "dense.3": second}.items()
        for key, value in module.state_dict().items()
    }
    path = tmp_path / "wav2vec2.ckpt"
    with monkeypatch.context() as patch:  # the file names a class of a package that is not here
        name = "pytorch_lightning.callbacks.model_checkpoint"
        module = ModuleType(name)
        module.ModelCheckpoint = type("ModelCheckpoint", (), {"__module__": name})
        for each in (name, "pytorch_lightning"):
            patch.setitem(sys.modules, each, module)
        torch.save({"state_dict": stored, "callbacks": {module.ModelCheckpoint: {}}}, path)
    inputs = transformers.Wav2Vec2FeatureExtractor()(
        voice(), sampling_rate=16_000, return_tensors="pt"
    )
    with torch.no_grad():
        expected = float(second(first(encoder(**inputs)[0]).relu()).mean())
    assert loaded_metric("wvmos", wvmos=path).measure(voice(), None)["wvmos"] == pytest.approx(
        expected, abs=1e-4
    )
    path.write_bytes(b"an error page")
    with pytest.raises(EmoconvError, match="does not hold"):
        loaded_metric("wvmos", wvmos=path)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seconds", [0.3, 2.0, 3.5])
def test_ge2e_matches_resemblyzer(monkeypatch, seconds):
    monkeypatch.setitem(sys.modules, "webrtcvad", ModuleType("webrtcvad"))  # trims pauses only
    import resemblyzer

    quiet = SPEECH[: int(seconds * 16_000)] / 20
    raised = resemblyzer.normalize_volume(quiet, -30, increase_only=True).astype(np.float32)
    theirs = resemblyzer.VoiceEncoder("cpu", verbose=False).embed_utterance(raised)
    assert np.dot(loaded_metric("speaker").measure(quiet, None)["embedding"], theirs) > 0.9999


def test_another_speaker_is_further_than_other_words():
    metric = loaded_metric("speaker")
    start, end, other = (
        metric.measure(speech, None)
        for speech in (*np.array_split(SPEECH, 2), read_audio(OTHER_EXAMPLE).speech)
    )
    same, different = (
        metric.compare(each, start, UNLABELLED)["speaker_cosine"] for each in (end, other)
    )
    assert same > different + 0.15


def test_whisper_hears_the_words_and_none_in_noise():
    whisper = loaded_metric("words", whisper="openai/whisper-base")
    source = whisper.measure(SPEECH, None)
    text = "The train leaves in ten minutes, and we still need our tickets."
    transcribed = whisper.compare(source, source, trial_of(CLIP.model_copy(update={"text": text})))
    assert (transcribed["language"], transcribed["word_errors"], transcribed["words"]) == (
        "en",
        0,
        12,
    )
    assert whisper.compare(whisper.measure(NOISE, "en"), source, UNLABELLED)["word_errors"] >= 11


def test_a_batch_gives_each_files_own_words():
    whisper = loaded_metric("words", whisper="openai/whisper-base")
    speeches = [SPEECH, read_audio(OTHER_EXAMPLE).speech[:24_000]]
    assert whisper.measure_all(speeches, None) == [whisper.measure(each, "en") for each in speeches]


def test_whisper_hears_past_thirty_seconds():
    long = np.concatenate(
        [SPEECH, np.zeros(27 * 16_000, np.float32), read_audio(OTHER_EXAMPLE).speech]
    )
    heard = loaded_metric("words", whisper="openai/whisper-base").measure(long, "en")["heard"]
    assert "tickets" in heard and "kitchen" in heard


def test_prosody_of_known_signals():
    prosody = loaded_metric("prosody")
    slow, fast = (
        prosody.measure(voice(hertz, 8 / rate, syllables_a_second=rate), None)
        for hertz, rate in ((120, 4), (200, 5))
    )
    columns = prosody.compare(fast, slow, UNLABELLED)
    assert slow["syllables"] == fast["syllables"] == 8
    assert columns["pitch_hz"] == pytest.approx(200, rel=0.01) and columns["pitch_range"] < 0.5
    assert columns["length_ratio"] == pytest.approx(0.8)
    assert columns["speaking_rate"] == pytest.approx(5, rel=0.1)
    assert prosody.compare(prosody.measure(NOISE, None), slow, UNLABELLED)["speaking_rate"] is None
