from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from emoconv import load_recognizer
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import resample
from emoconv.corpora.manifest import subsample
from emoconv.corpora.prepare import read_corpus
from emoconv.recognition.audeering import HUB_ID, AudeeringRecognizer, audeering_checkpoint
from emoconv.training.engine.losses import concordance
from tests.helpers import EXAMPLE, voice


def test_level_rate_and_silence_do_not_pass_for_arousal():
    recognizer, speech = load_recognizer(), read_audio(EXAMPLE).speech
    clean = recognizer.recognize(EXAMPLE)
    assert sum(clean.categories.values()) == pytest.approx(1)
    for samples, rate in [
        (speech / 50 + 0.1, 16_000),
        (resample(speech, 16_000, 44_100), 44_100),
        (np.pad(speech, 160_000), 16_000),
    ]:
        assert recognizer.recognize(samples, rate).arousal == pytest.approx(clean.arousal, abs=0.2)


@pytest.mark.parametrize("name", ["emotion-whisper", "arousal-whisper", "arousal-wav2vec2"])
def test_bundled_recognizers_agree_with_listeners(corpora, name):
    held_out = [
        clip for clip in read_corpus("crema-d", corpora / "crema-d") if clip.split == "test"
    ]
    recognizer, clips = load_recognizer(name), subsample(held_out, 60)
    pairs = torch.tensor(
        [(recognizer.recognize(clip.audio).arousal, clip.arousal) for clip in clips]
    )
    assert concordance(*pairs.T) > 0.7


def test_audeering_follows_its_model_card(stand_ins):
    folder, speech = stand_ins["audeering"], voice()
    weights = load_file(Path(folder, "model.safetensors"))
    inputs = transformers.Wav2Vec2FeatureExtractor()(
        speech, sampling_rate=16_000, return_tensors="pt"
    )
    with torch.no_grad():
        pooled = transformers.Wav2Vec2Model.from_pretrained(folder)(**inputs)[0].mean(1)[0]
    hidden = (weights["classifier.dense.weight"] @ pooled + weights["classifier.dense.bias"]).tanh()
    outputs = weights["classifier.out_proj.weight"] @ hidden + weights["classifier.out_proj.bias"]
    heard = AudeeringRecognizer(folder, torch.device("cpu")).predict(speech)
    assert [heard.arousal, heard.dominance, heard.valence] == pytest.approx(
        (1 + 6 * outputs).tolist(), abs=1e-5
    )
    names = [folder, "audeering", "arousal-whisper"]
    assert [*map(audeering_checkpoint, names)] == [folder, HUB_ID, None]
