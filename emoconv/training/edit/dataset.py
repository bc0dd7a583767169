"""What a filter learns from: a piece of a clip whose pitch and timing are already the target's."""

import copy
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch.utils.data import default_collate

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.converters.edit.conditioning import arousal_conditioning, emotion_conditioning
from emoconv.converters.edit.network import EditNetwork
from emoconv.converters.features import Features
from emoconv.converters.prosody.change import apply_prosody, predict_change
from emoconv.corpora.manifest import Clip, subsample
from emoconv.dsp.pitch_marks import place_marks
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.emotion.target import Target
from emoconv.training.data.features import CachedFeatures
from emoconv.training.data.sampling import draw_probabilities, random_span
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Dataset

_FURTHEST_BEYOND = 1.5  # levels past the ends of the scale
_VALENCE_TURNS = 2  # for each that an emotion has: it has two directions
NO_CATEGORY = -1


class FilterDataset(Dataset):
    """It carries a copy of the small, trained prosody predictors, on the CPU."""

    def __init__(
        self, network: EditNetwork, recipe: EditRecipe, features: CachedFeatures, run: Run
    ) -> None:
        self._prosody, self._config = copy.deepcopy(network.prosody).cpu().eval(), network.config
        self.settings, self.features = recipe.filter, features
        self._frames = int(recipe.filter.segment_seconds / FRAME_SECONDS)
        self.train, self.dev = run.train, subsample(run.dev, recipe.filter.dev_conversions)
        levels = [*map(features.predicted_level, run.train)]
        self.probabilities = draw_probabilities(run.train, levels, recipe.data)

    @abstractmethod
    def example(self, clip: Clip, random: np.random.Generator) -> Batch:
        """A segment for a random target, with the fields of its `Conditioning`."""

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        return default_collate([self.example(clip, random) for clip in clips])

    def overshot(self, source: float, target: float) -> torch.Tensor:
        """Other listeners hear only a part of the step that the steering recognizer does."""
        beyond = torch.tensor(source + self.settings.overshoot * (target - source))
        return beyond.clamp(LOWEST - _FURTHEST_BEYOND, HIGHEST + _FURTHEST_BEYOND)

    def at_level(self, clip: Clip, level: float, random: np.random.Generator) -> Batch:
        """Its `speech`, the filter's `inputs`, and the encoder's `frames` of the source."""
        features = self.features
        units = features.units(clip)
        span = random_span(len(units), 2 * self._frames, random)
        speech = features.speech(clip, span).numpy()
        f0 = features.f0(clip)[2 * span.start : 2 * span.stop]
        own = Features(units[span], features.speaker(clip), f0)
        change = predict_change(
            self._prosody, self._config.shares, own, features.predicted_level(clip), level
        )
        recording = Recording(speech[:, None], SPEECH_RATE)
        retimed, inputs = apply_prosody(recording, f0, place_marks(speech, f0), change)
        samples = torch.from_numpy(retimed.speech).unfold(0, FRAME_SAMPLES, FRAME_SAMPLES)
        kept = self._most_spoken(samples.square().mean(1))
        origins = change.origins(change.time_map(recording.seconds), len(inputs))
        frames = features.frames(clip)[span][origins[kept.numpy()]].float()
        return {"speech": samples[kept].flatten(), "inputs": inputs[kept], "frames": frames}

    def _most_spoken(self, power: torch.Tensor) -> torch.Tensor:
        """The numbers of a segment's frames. A short clip is repeated."""
        if len(power) <= self._frames:
            return torch.arange(self._frames) % len(power)
        start = power.sqrt().unfold(0, self._frames, 1).sum(1).argmax()
        return start + torch.arange(self._frames)


def random_level(random: np.random.Generator) -> float:
    """Each end of the scale comes up one time in eight."""
    return float(np.clip(random.uniform(LOWEST - 1, HIGHEST + 1), LOWEST, HIGHEST))


class ArousalDataset(FilterDataset):
    def example(self, clip: Clip, random: np.random.Generator) -> Batch:
        source, target = self.features.predicted_level(clip), random_level(random)
        return (
            self.at_level(clip, target, random)
            | arousal_conditioning(source, target)._asdict()
            | {"arousal": self.overshot(source, target)}
        )


class EmotionDataset(FilterDataset):
    categories: Sequence[str]  # the recognizer's

    def example(self, clip: Clip, random: np.random.Generator) -> Batch:
        controls = self._config.controls
        arousal, valence = self.features.prediction(clip)[:2].tolist()
        turns = [*controls.emotions, *[None] * _VALENCE_TURNS * controls.valence]
        if emotion := turns[random.integers(len(turns))]:
            target, level = Target(emotion=emotion), controls.emotions[emotion]
            category = self.categories.index(emotion)
        else:
            target, level, category = Target(valence=random_level(random)), arousal, NO_CATEGORY
        return (
            self.at_level(clip, level, random)
            | emotion_conditioning(arousal, valence, target)._asdict()
            | {
                "arousal": torch.tensor(level),
                "valence": self.overshot(valence, target.valence or valence),
                "category": torch.tensor(category),
            }
        )
