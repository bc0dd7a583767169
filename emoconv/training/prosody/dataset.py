"""Pieces of clips with their units, F0, speaker and level."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch.utils.data import default_collate

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.corpora.manifest import Clip, subsample
from emoconv.dsp.f0 import log_f0_of_frames
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.training.data.features import CachedFeatures
from emoconv.training.data.sampling import (
    draw_probabilities,
    pad_with_mask,
    random_segment,
    random_span,
)
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Dataset
from emoconv.training.prosody.recipe import ProsodyTraining, SegmentRecipe

_LONGEST_FRAMES = 200
_DEV_CLIPS = 1000
_REGISTER_CLIPS = 100  # of each speaker
_SAMPLE_CLIPS = 2


class ProsodyDataset(Dataset):
    def __init__(
        self, settings: ProsodyTraining, features: CachedFeatures, run: Run, f0: bool
    ) -> None:
        self.settings, self.features, self.has_f0 = settings, features, f0
        self.train, self.dev = run.train, subsample(run.dev, _DEV_CLIPS)
        self.probabilities = draw_probabilities(
            run.train, [*map(features.level, run.train)], run.recipe.data
        )
        self.voices: dict[str, list[Clip]] = defaultdict(list)
        for clip in run.train + run.dev:
            self.voices[clip.voice].append(clip)
        self.voice_numbers = {voice: number for number, voice in enumerate(self.voices)}

    def registers(self) -> list[float]:
        """Each speaker's mean log F0."""
        return [*map(self._register, self.voices.values())]

    def _register(self, clips: Sequence[Clip]) -> float:
        tracks = [self.features.f0(clip) for clip in subsample(clips, _REGISTER_CLIPS)]
        return float(np.mean([log_f0_of_frames(each, len(each) // 2)[0].mean() for each in tracks]))

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        spans = [
            random_span(len(self.features.units(clip)), _LONGEST_FRAMES, random) for clip in clips
        ]
        return self.collate(clips, [np.arange(span.start, span.stop) for span in spans], random)

    def collate(
        self, clips: Sequence[Clip], kept: Sequence[np.ndarray], random: np.random.Generator
    ) -> Batch:
        """`kept` has the numbers of the frames to take from each clip."""
        columns = defaultdict(list)
        for clip, frames in zip(clips, kept, strict=True):
            units = self.features.units(clip)
            columns["units"].append(units[frames])
            if self.has_f0:
                log_f0, voiced = log_f0_of_frames(self.features.f0(clip), len(units))
                columns["log_pitch"].append(torch.from_numpy(log_f0[frames]))
                columns["voiced"].append(torch.from_numpy(voiced[frames]))
        return {name: pad_with_mask(column)[0] for name, column in columns.items()} | {
            "frame_mask": pad_with_mask(columns["units"])[1],
            "speaker": torch.stack([self._voice_for(clip, random) for clip in clips]),
            "voice": torch.tensor([self.voice_numbers[clip.voice] for clip in clips]),
            "level": torch.tensor([self.features.level(clip) for clip in clips]),
            "any_level": torch.from_numpy(random.uniform(LOWEST, HIGHEST - 1, len(clips))).float(),
        }

    def _voice_for(self, clip: Clip, random: np.random.Generator) -> torch.Tensor:
        if random.random() < self.settings.other_voice_share:
            others = self.voices[clip.voice]
            clip = others[random.integers(len(others))]
        return self.features.speaker(clip)


class SegmentDataset(ProsodyDataset):
    """Segments of one length, for a generator and the predictors to learn from together."""

    def __init__(self, recipe: SegmentRecipe, features: CachedFeatures, run: Run, f0: bool) -> None:
        super().__init__(recipe.prosody, features, run, f0)
        self.frames = round(recipe.segment_seconds / FRAME_SECONDS)
        self.dev = subsample(run.dev, recipe.dev_segments)
        self.sample_clips = subsample(run.dev or run.train, _SAMPLE_CLIPS)

    @abstractmethod
    def example(self, clip: Clip, kept: np.ndarray, random: np.random.Generator) -> Batch:
        """What the generator needs of the frames `kept`."""

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        kept = [
            random_segment(len(self.features.units(clip)), self.frames, random) for clip in clips
        ]
        examples = [self.example(*each, random) for each in zip(clips, kept, strict=True)]
        return self.collate(clips, kept, random) | default_collate(examples)
