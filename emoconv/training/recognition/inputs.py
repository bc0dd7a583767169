"""What a recognizer learns from: cached frames, transcripts and labels."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from emoconv.audio.activity import without_silence
from emoconv.corpora.manifest import Clip
from emoconv.encoders.transcriber import Transcriber
from emoconv.recognition.features import Representation
from emoconv.scale import DIMENSIONS
from emoconv.training.augment import ROOM, rerecord
from emoconv.training.cache import FeatureCache, Features
from emoconv.training.recognition.recipe import RecognizerRecipe


class CachedInputs:
    def __init__(
        self, recipe: RecognizerRecipe, train: list[Clip], dev: list[Clip], accelerator: Accelerator
    ) -> None:
        self._recipe, self._accelerator = recipe, accelerator
        self._features = Representation(recipe.model, accelerator.device)
        self.clean = self._fill(0, train + dev if recipe.clean_copy else dev)
        augmented = [self._fill(copy + 1, train) for copy in range(recipe.augmented_copies)]
        self.copies = [self.clean, *augmented] if recipe.clean_copy else augmented
        self.texts = self._transcripts(train + dev)

    def _fill(self, copy: int, clips: Sequence[Clip]) -> FeatureCache:
        recipe, settings = self._recipe, self._features.identity
        if copy and set(recipe.augmentations) != set(ROOM):
            settings["augmentations"] = sorted(set(recipe.augmentations))
        if recipe.model.continuous:
            settings["pauses"] = "kept"
        frames = FeatureCache(recipe.data.cache, f"frames{copy}", settings)
        frames.fill(clips, partial(self._extract, augmented=copy > 0), self._accelerator)
        return frames

    def _extract(
        self, speech: np.ndarray, random: np.random.Generator, augmented: bool
    ) -> Features:
        if augmented:
            speech = rerecord(speech, random, self._recipe.augmentations)
        if not self._recipe.model.continuous:
            speech = without_silence(speech)
        return {"states": self._features(torch.from_numpy(speech)[None])[0].half()}

    def _transcripts(self, clips: Sequence[Clip]) -> dict[Path, str]:
        """By each clip's audio."""
        if not (text := self._recipe.model.text):
            return {}
        given = {
            clip.audio: clip.text for clip in clips if clip.text and text.transcripts == "manifest"
        }
        whisper = cache(lambda: Transcriber(text.whisper, self._accelerator.device))

        def write(speech: np.ndarray, _: np.random.Generator) -> Features:
            encoded = whisper().transcribe(speech).text.encode()
            return {"text": torch.tensor(list(encoded), dtype=torch.uint8)}

        written = FeatureCache(self._recipe.data.cache, "transcripts", {"whisper": text.whisper})
        missing = [clip for clip in clips if clip.audio not in given]
        written.fill(missing, write, self._accelerator)
        return {
            clip.audio: bytes(written[clip]["text"].tolist()).decode() for clip in missing
        } | given

    def labels(self, clip: Clip, span: slice) -> torch.Tensor:
        """(steps, 3, 3): each dimension's mean, deviation and raters, and NaN where it has none.

        The steps are the frames of `span` for a continuous model, and else one.
        """
        raters = clip.raters or np.nan
        if not self._recipe.model.continuous:
            rows = [
                (getattr(clip, name), getattr(clip, f"{name}_deviation"), raters)
                for name in DIMENSIONS
            ]
            return torch.from_numpy(np.array([rows], dtype=np.float32))
        labels = np.full((span.stop - span.start, len(DIMENSIONS), 3), np.nan, np.float32)
        labels[..., 2] = raters
        for index, name in enumerate(DIMENSIONS):
            if trace := (clip.traces or {}).get(name):
                own = np.array([trace.mean[span], trace.deviation[span]], dtype=np.float32).T
                labels[: len(own), index, :2] = own
        return torch.from_numpy(labels)
