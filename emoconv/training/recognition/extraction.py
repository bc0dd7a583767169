"""Filling the cache with what a recognizer learns from: its features, and transcripts."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.manifest import Clip
from emoconv.dsp.power import without_silence
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.pretrained import pinned
from emoconv.encoders.text import TextSettings
from emoconv.encoders.transcriber import Transcriber
from emoconv.recognition.features import Representation
from emoconv.training.data.augment import Augmentation, rerecord
from emoconv.training.data.sampling import random_span
from emoconv.training.engine.cache import Extractor, FeatureCache, Tensors, fill_caches
from emoconv.training.engine.run import Run
from emoconv.training.recognition.recipe import RecognizerRecipe

_ORDINARY_PIECES, _ORDINARY_SECONDS = 2, (0.8, 3.5)  # of each clip


class CachedInputs(NamedTuple):
    clean: FeatureCache
    copies: list[FeatureCache]  # those that are trained on
    ordinary: list[FeatureCache]  # of the unlabelled clips
    texts: dict[str, str]  # by each clip's key, for a model that reads


def extract_inputs(
    recipe: RecognizerRecipe, run: Run, train: list[Clip], dev: list[Clip], ordinary: list[Clip]
) -> CachedInputs:
    features = Representation(recipe.model, run.accelerator.device)
    continuous = recipe.model.continuous

    def extract_ordinary(clip: EncoderPass, random: np.random.Generator) -> Tensors:
        length = int(random.uniform(*_ORDINARY_SECONDS) * SPEECH_RATE)
        piece = clip.trimmed.samples[random_span(len(clip.trimmed.samples), length, random)]
        speech = rerecord(piece, random, ("speed", "colour", "gain", "codec"), ["distance"])
        return {"states": features(speech)[0].half()}

    pieces = [
        run.cache(f"ordinary{number}", features.identity)
        for number in range(_ORDINARY_PIECES if ordinary else 0)
    ]
    if pieces:
        fill_caches(dict.fromkeys(pieces, extract_ordinary), ordinary, run.accelerator)
    numbers = range(not recipe.clean_copy, recipe.augmented_copies + 1)
    copies = dict(
        feature_cache(run, features, copy, recipe.augmentations, continuous) for copy in numbers
    )
    fill_caches(copies, train, run.accelerator)
    clean, extract = feature_cache(run, features, 0, (), continuous)
    clean.fill(dev, extract, run.accelerator)
    texts = (
        _transcripts(recipe.model.text, run, train + dev + ordinary) if recipe.model.text else {}
    )
    return CachedInputs(clean, [*copies], pieces, texts)


def feature_cache(
    run: Run,
    features: Representation,
    copy: int,
    augmentations: Collection[Augmentation],
    pauses: bool,
) -> tuple[FeatureCache, Extractor]:
    """Copy 0 is the clips as they were recorded."""
    kinds = sorted(set(augmentations)) if copy else []

    def extract(clip: EncoderPass, random: np.random.Generator) -> Tensors:
        speech = rerecord(clip.samples, random, kinds)
        return {"states": features(speech if pauses else without_silence(speech))[0].half()}

    return run.cache(
        f"frames{copy}", features.identity | {"augmentations": kinds, "pauses": pauses}
    ), extract


def _transcripts(text: TextSettings, run: Run, clips: Sequence[Clip]) -> dict[str, str]:
    given = {clip.key: clip.text for clip in clips if clip.text and text.transcripts == "manifest"}
    if not (missing := [clip for clip in clips if clip.key not in given]):
        return given
    whisper = cache(lambda: Transcriber(text.whisper, run.accelerator.device))

    def write(speech: EncoderPass, _: np.random.Generator) -> Tensors:
        encoded = whisper().transcribe(speech.samples).text.encode()
        return {"text": torch.tensor(list(encoded), dtype=torch.uint8)}

    written = run.cache("transcripts", {"whisper": pinned(text.whisper)})
    written.fill(missing, write, run.accelerator)
    return {clip.key: bytes(written[clip]["text"].tolist()).decode() for clip in missing} | given
