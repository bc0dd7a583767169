"""Filling the cache with a converter's training features."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from emoconv.dsp.power import at_generator_power
from emoconv.emotion.scale import MIDDLE
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speaker import SpeakerEncoder
from emoconv.encoders.units import UnitEncoder
from emoconv.errors import EmoconvError
from emoconv.models.features import Encoders
from emoconv.models.unit_network import UnitModelSettings
from emoconv.recognition.base import Recognizer
from emoconv.recognition.loading import load_recognizer
from emoconv.training.data.codebook import read_codebook, settle_codebook
from emoconv.training.data.features import CachedFeatures
from emoconv.training.engine.cache import Extractor, FeatureCache, Tensors, fill_caches
from emoconv.training.engine.recipe import ConverterRecipe
from emoconv.training.engine.run import Run
from emoconv.util.files import file_digest
from emoconv.util.settings import PINNED

# What is cached on request. `prediction` is the recognizer's for clips that have a label too.
Extra = Literal["f0", "speech", "frames", "emotion", "prediction"]
Measure = Callable[[EncoderPass], torch.Tensor]

_OF_THE_SOUND: dict[str, Measure] = {
    "f0": lambda speech: torch.from_numpy(speech.f0),
    "speech": lambda speech: at_generator_power(speech.samples).half(),
}


class Extracted(NamedTuple):
    features: CachedFeatures
    encoders: Encoders
    codebook: torch.Tensor  # (clusters, width)


def load_steering(name: str, device: torch.device) -> Recognizer:
    recognizer = load_recognizer(name, device)
    if (config := recognizer.config) and (config.text or config.features == "egemaps"):
        raise EmoconvError(
            f"{name}: cannot steer a converter, as no gradient passes through text or eGeMAPS"
        )
    if "arousal" not in recognizer.dimensions:
        raise EmoconvError(f"{name}: cannot steer a converter, as it gives no arousal")
    return recognizer


def extract_features(
    run: Run, recipe: ConverterRecipe, model: UnitModelSettings, extras: Collection[Extra]
) -> Extracted:
    """Of the run's train and dev clips."""
    device, clips = run.accelerator.device, run.train + run.dev
    recognizer = load_steering(recipe.recognizer, device)
    units = UnitEncoder(model.units, device)
    speaker = SpeakerEncoder(model.speaker, device)
    encoders = Encoders(units, speaker, recognizer)
    path = settle_codebook(run, units, recipe.codebook)
    codebook = read_codebook(path)
    of_units = model.units.model_dump(exclude={"clusters"}, context=PINNED)

    def predict(speech: EncoderPass) -> torch.Tensor:
        rated = recognizer.predict(speech)
        return torch.tensor([rated.arousal, rated.valence or MIDDLE, *rated.categories.values()])

    # Each feature's settings, and how it is measured.
    known: dict[str, tuple[dict[str, Any], Measure]] = {
        "units": (
            of_units | {"codebook": file_digest(path)},
            lambda speech: units(speech, codebook).short(),
        ),
        "speaker": (model.speaker.model_dump(context=PINNED), speaker),
        **{name: ({}, measure) for name, measure in _OF_THE_SOUND.items()},
        "frames": (of_units, lambda speech: torch.cat([*units.frames(speech)]).half()),
        "emotion": ({"recognizer": recognizer.version}, recognizer.embed),
        "prediction": ({"recognizer": recognizer.version}, predict),
    }
    wanted = ["units", "speaker", *sorted(extras)]
    caches = {name: run.cache(name, known[name][0]) for name in (*wanted, "prediction")}
    rated = [clip for clip in clips if "prediction" in extras or clip.arousal is None]
    for names, needing in ((wanted, clips), (["prediction"], rated)):
        extractors: dict[FeatureCache, Extractor] = {
            caches[name]: partial(_extract, name, known[name][1]) for name in names
        }
        fill_caches(extractors, needing, run.accelerator, encoders.over)
    return Extracted(CachedFeatures(caches), encoders, codebook)


def extract_sound(run: Run) -> CachedFeatures:
    """The speech and F0 alone, of the run's train and dev clips."""
    caches = {name: run.cache(name, {}) for name in _OF_THE_SOUND}
    extractors: dict[FeatureCache, Extractor] = {
        caches[name]: partial(_extract, name, measure) for name, measure in _OF_THE_SOUND.items()
    }
    fill_caches(extractors, run.train + run.dev, run.accelerator)
    return CachedFeatures(caches)


def _extract(name: str, measure: Measure, speech: EncoderPass, _: np.random.Generator) -> Tensors:
    return {name: measure(speech)}
