"""Splitting training clips into content units, speaker, pitch and arousal, through the cache."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Literal

import numpy as np
import torch

from emoconv.audio.activity import levelled
from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.converters.parts import PartsNetwork, PartsSettings
from emoconv.converters.prosody import Parts
from emoconv.corpora.manifest import Clip
from emoconv.encoders.pitch import track_pitch
from emoconv.encoders.speaker import SpeakerEncoder
from emoconv.encoders.units import UnitEncoder
from emoconv.errors import EmoconvError
from emoconv.files import file_digest
from emoconv.recognition.choice import choose_recognizer
from emoconv.recognition.recognizer import Recognizer
from emoconv.scale import MIDDLE, clamp_level
from emoconv.training.cache import Extractor, FeatureCache, Features, fill_caches
from emoconv.training.codebook import read_codebook, settle_codebook
from emoconv.training.recipe import ConverterRecipe
from emoconv.training.run import Run
from emoconv.training.sampling import spread

# What is cached on request. `heard` is the recognizer's level for clips that have a label too.
Extra = Literal["pitch", "speech", "frames", "emotion", "heard"]
Measure = Callable[[np.ndarray], torch.Tensor]

_STATISTICS_CLIPS = 1000
_FOLDERS = {"speaker": "speakers"}


def _extract(name: str, measure: Measure, speech: np.ndarray, _: np.random.Generator) -> Features:
    return {name: measure(speech)}


class CachedParts:
    """Fills the cache for the run's train and dev clips."""

    def __init__(
        self, run: Run, recipe: ConverterRecipe, model: PartsSettings, extras: Collection[Extra]
    ) -> None:
        self._run, self._caches = run, dict[str, FeatureCache]()
        device, clips = run.accelerator.device, run.train + run.dev
        self.recognizer, version = choose_recognizer(recipe.recognizer, device)
        if isinstance(self.recognizer, Recognizer) and (
            self.recognizer.config.text or self.recognizer.config.features == "egemaps"
        ):
            raise EmoconvError(
                f"recognizer: {recipe.recognizer} cannot steer a converter, as no gradient passes "
                "through text or eGeMAPS"
            )
        units, speaker = UnitEncoder(model.units, device), SpeakerEncoder(model.speaker, device)
        self.encoder = units.encoder
        codebook = settle_codebook(run, units, recipe.codebook)
        self._codebook = read_codebook(codebook)
        # Each feature's settings, and how it is measured.
        features: dict[str, tuple[dict[str, Any], Measure]] = {
            "units": (
                model.units.model_dump() | {"codebook": file_digest(codebook)},
                lambda speech: units(speech, self._codebook).short(),
            ),
            "speaker": (model.speaker.model_dump(), speaker),
            "pitch": ({}, lambda speech: torch.from_numpy(track_pitch(speech))),
            "speech": ({}, lambda speech: levelled(speech).half()),
            "frames": (
                model.units.model_dump(exclude={"clusters"}),
                lambda speech: torch.cat([*units.frames(speech)]).half(),
            ),
            "emotion": ({"recognizer": version}, self.recognizer.embed),
            "heard": ({"recognizer": version}, self._hear),
        }
        extractors: dict[str, Extractor] = {}
        for name, (settings, measure) in features.items():
            self._caches[name] = FeatureCache(recipe.data.cache, _FOLDERS.get(name, name), settings)
            extractors[name] = partial(_extract, name, measure)
        self._wanted = ("units", "speaker", *sorted(extras))
        fill_caches(
            {self._caches[name]: extractors[name] for name in self._wanted}, clips, run.accelerator
        )
        heard = [clip for clip in clips if "heard" in extras or clip.arousal is None]
        self._caches["heard"].fill(heard, extractors["heard"], run.accelerator)
        self._heard = {clip.audio: float(self.heard(clip)[0]) for clip in heard}

    def _hear(self, speech: np.ndarray) -> torch.Tensor:
        heard = self.recognizer.hear(speech)
        return torch.tensor([heard.arousal, heard.valence or MIDDLE, *heard.categories.values()])

    def _read(self, name: str, clip: Clip) -> torch.Tensor:
        return self._caches[name][clip][name]

    def units(self, clip: Clip) -> torch.Tensor:
        return self._read("units", clip).long()

    def speaker(self, clip: Clip) -> torch.Tensor:
        return self._read("speaker", clip)

    def pitch(self, clip: Clip) -> np.ndarray:
        return self._read("pitch", clip).numpy()

    def speech(self, clip: Clip, frames: np.ndarray | slice = slice(None)) -> torch.Tensor:
        """(time,) at 16 kHz, at one level for all clips."""
        return (
            self._read("speech", clip)
            .unfold(0, FRAME_SAMPLES, FRAME_SAMPLES)[frames]
            .flatten()
            .float()
        )

    def frames(self, clip: Clip) -> torch.Tensor:
        """(frames, width) half floats: what the units are the clusters of."""
        return self._read("frames", clip)

    def emotion(self, clip: Clip) -> torch.Tensor:
        return self._read("emotion", clip)

    def whole(self, clip: Clip) -> Parts:
        pitch = self.pitch(clip) if "pitch" in self._wanted else np.empty(0)
        return Parts(self.units(clip), self.speaker(clip), pitch)

    def heard(self, clip: Clip) -> torch.Tensor:
        """The recognizer's arousal and valence, then its chance of each category."""
        return self._read("heard", clip)

    def heard_level(self, clip: Clip) -> float:
        return self._heard[clip.audio]

    def level(self, clip: Clip) -> float:
        """Its label; a clip without one is model-labelled."""
        return clip.arousal or clamp_level(self.heard_level(clip))

    def found(self) -> dict[str, Any]:
        """The fields that make a `PartsConfig` of the recipe's settings."""
        ours = self.recognizer.network.config if isinstance(self.recognizer, Recognizer) else None
        return {
            "unit_width": self._codebook.shape[1],
            "speaker_width": len(self.speaker(self._run.train[0])),
            "recognizer": ours or self.recognizer.pretrained,
        }

    def equip(self, network: PartsNetwork) -> None:
        """With the codebook, the recognizer and the statistics of the speaker embeddings."""
        network.codebook.copy_(self._codebook)
        if network.recognizer and isinstance(self.recognizer, Recognizer):
            network.recognizer.load_state_dict(self.recognizer.network.state_dict())
        speakers = torch.stack([*map(self.speaker, spread(self._run.train, _STATISTICS_CLIPS))])
        network.prosody.speaker_mean.copy_(speakers.mean(0))
        network.prosody.speaker_deviation.copy_((speakers - speakers.mean(0)).std() + 1e-6)
