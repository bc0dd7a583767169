"""Stand-ins for a recipe's downloads and corpus, so that it can be tried at full size anywhere."""

import json
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
import transformers

from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE, Recording, resample
from emoconv.audio.writing import write_audio
from emoconv.corpora.manifest import Clip, write_manifest
from emoconv.encoders.pretrained import quiet_transformers, split_revision
from emoconv.errors import EmoconvError
from emoconv.recognition.audeering import HUB_ID, audeering_checkpoint, network_class
from emoconv.store import SMALL_RECOGNIZER, shipped
from emoconv.training.downloads import RECOGNIZER_KEYS, checkpoint_keys
from emoconv.training.engine.recipe import Recipe

_EMOTIONS = ("sadness", "boredom", "neutral", "disgust", "fear", "happiness", "anger")


def stand_ins(recipe: Recipe, folder: Path) -> list[str]:
    """Write them into `folder`, and give the overrides that name them.

    A bundled recognizer needs its encoder's real weights, so `emotion-small` takes its place.
    """
    fields = recipe.model_dump(mode="json")
    # A section that the file leaves to its default is given whole, before its name is replaced.
    keys = [f"encoder={json.dumps(fields['encoder'])}"] if "encoder" in fields else []
    keys += [f"{key}={_saved(name, folder)}" for key, name in checkpoint_keys(fields)]
    for key in filter(fields.get, RECOGNIZER_KEYS):
        is_audeering = audeering_checkpoint(fields[key])
        keys.append(f"{key}={_saved(HUB_ID, folder) if is_audeering else SMALL_RECOGNIZER}")
    return [*keys, f"data.manifest={json.dumps([str(_corpus(folder))])}"]


def _saved(name: str, folder: Path) -> Path:
    place = folder / (name := split_revision(name)[0]).replace("/", "--")
    if not place.exists():
        with quiet_transformers():
            _random_model(name).save_pretrained(place)
            transformers.Wav2Vec2FeatureExtractor().save_pretrained(place)
    return place


def _random_model(name: str) -> Any:
    """transformers' default sizes are those of each family's base model."""
    if name == HUB_ID:
        large: dict[str, Any] = {"hidden_size": 1024, "num_attention_heads": 16, "conv_bias": True}
        large |= {"intermediate_size": 4096, "do_stable_layer_norm": True}
        return network_class()(transformers.Wav2Vec2Config(**large, feat_extract_norm="layer"))
    if name in ("openai/whisper-base", "openai/whisper-small"):
        width, depth = (512, 6) if name.endswith("base") else (768, 12)
        sizes: dict[str, Any] = {"d_model": width, "encoder_layers": depth, "decoder_layers": 0}
        sizes |= {"encoder_attention_heads": width // 64, "encoder_ffn_dim": 4 * width}
        return transformers.WhisperModel(transformers.WhisperConfig(**sizes))
    classes: dict[str, Any] = {
        "facebook/hubert-base-ls960": transformers.HubertModel,
        "facebook/wav2vec2-base-960h": transformers.Wav2Vec2Model,
        "microsoft/wavlm-base-plus-sv": transformers.WavLMForXVector,
        "microsoft/speecht5_hifigan": transformers.SpeechT5HifiGan,
    }
    if name not in classes:
        raise EmoconvError(f"--random-weights: has no stand-in for {name}")
    return classes[name](classes[name].config_class())


def _corpus(folder: Path) -> Path:
    """The demo's examples, played faster for a higher level. The labels mean nothing."""
    examples = cycle(sorted(shipped("demo/examples").glob("*.flac")))
    clips = []
    for split, (level, emotion) in product(("train", "dev"), enumerate(_EMOTIONS, 1)):
        for take in range(2 if split == "train" else 1):
            rate = SPEECH_RATE - 600 * (level - 4) + 100 * take
            speech = resample(read_audio(next(examples)).speech, SPEECH_RATE, rate)
            path = folder / f"{split}-{emotion}-{take}.wav"
            write_audio(path, Recording(np.clip(speech, -1, 1)[:, None], SPEECH_RATE))
            labels = {
                "arousal": level,
                "valence": 8 - level,
                "dominance": level,
                "emotion": emotion,
            }
            labels |= {"arousal_deviation": 1, "raters": 5, "seconds": len(speech) / SPEECH_RATE}
            fields = {"audio": path, "corpus": "stand-in", "speaker": split, "split": split}
            clips.append(Clip.model_validate(fields | labels))
    write_manifest(folder / "clips.jsonl", clips)
    return folder / "clips.jsonl"
