"""Filling the cache with what a recognizer learns from: its features, and transcripts."""

from collections.abc import Collection, Sequence
from functools import cache, partial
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
from emoconv.training.data.cache import FeatureCache, Tensors, fill_caches
from emoconv.training.data.sampling import random_span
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
    features, continuous = (
        Representation(recipe.model, run.accelerator.device),
        recipe.model.continuous,
    )

    def extract(
        kinds: Collection[Augmentation], clip: EncoderPass, random: np.random.Generator
    ) -> Tensors:
        speech = rerecord(clip.samples, random, kinds)
        return {"states": features(speech if continuous else without_silence(speech))[0].half()}

    def filled(copy: int, clips: Sequence[Clip]) -> FeatureCache:
        kinds = sorted(set(recipe.augmentations)) if copy else []
        settings = features.identity | {"augmentations": kinds, "pauses": continuous}
        own = run.cache(f"frames{copy}", settings)
        own.fill(clips, partial(extract, kinds), run.accelerator)
        return own

    def extract_ordinary(clip: EncoderPass, random: np.random.Generator) -> Tensors:
        length = int(random.uniform(*_ORDINARY_SECONDS) * SPEECH_RATE)
        piece = clip.trimmed.samples[random_span(len(clip.trimmed.samples), length, random)]
        speech = rerecord(piece, random, ("speed", "colour", "gain", "codec"), ["distance"])
        return {"states": features(speech)[0].half()}

    pieces = [
        run.cache(f"ordinary{number}", features.identity)
        for number in range(_ORDINARY_PIECES * bool(ordinary))
    ]
    if pieces:
        fill_caches(dict.fromkeys(pieces, extract_ordinary), ordinary, run.accelerator)
    clean = filled(0, train + dev if recipe.clean_copy else dev)
    copies = [filled(copy + 1, train) for copy in range(recipe.augmented_copies)]
    texts = (
        _transcripts(recipe.model.text, run, train + dev + ordinary) if recipe.model.text else {}
    )
    return CachedInputs(clean, [clean, *copies] if recipe.clean_copy else copies, pieces, texts)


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
