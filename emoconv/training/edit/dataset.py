"""Segments of speech, each with a random target and that target's intonation."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch.utils.data import default_collate

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.converters.edit.conditioning import step_between
from emoconv.converters.edit.envelope import Voice, frame_inputs
from emoconv.converters.edit.melody import Melody
from emoconv.converters.edit.network import EditNetwork
from emoconv.converters.edit.prosody import prosody_change
from emoconv.converters.edit.strengths import Strengths
from emoconv.corpora.manifest import Clip, subsample
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.psola import ProsodyChange, with_prosody
from emoconv.emotion.scale import HIGHEST, LOWEST, MIDDLE, clamp_level
from emoconv.emotion.target import Target
from emoconv.recognition.result import Recognition
from emoconv.training.data.sampling import draw_probabilities, random_span
from emoconv.training.edit.extraction import Acoustics, EditInputs
from emoconv.training.edit.losses import NO_CATEGORY
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Dataset

_EMOTION_SHARE, _VALENCE_SHARE = 0.3, 0.2  # of the targets; the others are a level alone
_PROSODY_STRENGTHS = (0.7, 1.3)  # a range, since the model's are fitted only after training
_TRAINING_STRENGTHS = Strengths(pitch=1.0, accents=2.0)


class EditDataset(Dataset):
    def __init__(
        self,
        network: EditNetwork,
        recipe: EditRecipe,
        inputs: EditInputs,
        run: Run,
        categories: Sequence[str],
    ) -> None:
        """`categories` are the steering recognizer's."""
        self.inputs, self.recipe, self.categories = inputs, recipe, categories
        self.config = network.config
        self.style = copy.deepcopy(network.style).cpu()
        self.train = run.train
        self.dev = subsample(run.dev, recipe.dev_segments)
        levels = [inputs.labels(clip).arousal for clip in run.train]
        self.probabilities = draw_probabilities(run.train, levels, recipe.data)
        self._frames = int(recipe.segment_seconds / FRAME_SECONDS)

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        return default_collate([self._example(clip, random) for clip in clips])

    def _example(self, clip: Clip, random: np.random.Generator) -> dict[str, Any]:
        acoustics = self.inputs.any_copy(clip, random)
        present = self.inputs.labels(clip)
        bands = acoustics["bands"].astype(np.float32)
        f0 = acoustics["f0"]
        kept = self._most_spoken(bands, random)
        target, level, valence = self._random_target(present, random)
        step = step_between(present, np.array([level]), target, self.config.emotions)
        known = target.emotion in self.categories
        return {
            "inputs": frame_inputs(bands, f0, Voice.of(bands, f0))[kept],
            "step": step,
            "voice": _frames_of(acoustics["voice"], kept),
            "repitched": self._repitched(acoustics, kept, step, random),
            "background": _frames_of(acoustics["background"], kept),
            "noise": random.standard_normal(len(kept) * FRAME_SAMPLES, np.float32),
            "change": np.array(
                [level - present.arousal, valence - (present.valence or MIDDLE)], np.float32
            ),
            "category": self.categories.index(target.emotion) if known else NO_CATEGORY,
        }

    def _most_spoken(self, bands: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The numbers of a segment's frames. A short clip is repeated."""
        span = random_span(len(bands), 3 * self._frames // 2, random)
        if span.stop - span.start <= self._frames:
            return np.arange(self._frames) % len(bands)
        strength = np.convolve(10 ** (bands[span].max(1) / 20), np.ones(self._frames), "valid")
        return span.start + strength.argmax() + np.arange(self._frames)

    def _random_target(
        self, present: Recognition, random: np.random.Generator
    ) -> tuple[Target, float, float]:
        """With its level and its valence."""
        emotions, draw = self.config.emotions, random.random()
        if draw < _EMOTION_SHARE and emotions:
            name = [*emotions][random.integers(len(emotions))]
            level = clamp_level(emotions[name].arousal + random.normal(0, 0.5))
            return Target(emotion=name), level, emotions[name].valence
        if draw > 1 - _VALENCE_SHARE and self.config.valence:
            valence = random.uniform(LOWEST, HIGHEST)
            level = random.choice([present.arousal, random.uniform(LOWEST + 1, HIGHEST)])
            return Target(valence=valence), level, valence
        level = clamp_level(random.uniform(LOWEST, HIGHEST + 1))
        return Target(level), level, present.valence or MIDDLE

    def _repitched(
        self, acoustics: Acoustics, kept: np.ndarray, step: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """The segment's voice with the step's intonation. Its timing stays, and so its frames."""
        melody = Melody(**{name: acoustics[f"melody_{name}"] for name in Melody._fields})  # type: ignore[arg-type]
        style = self.style.change(step * random.uniform(*_PROSODY_STRENGTHS), _TRAINING_STRENGTHS)
        change = prosody_change(melody, style, float(self.style.highest_register), True)
        start, stop = kept.min(), kept.max() + 1
        marks = PitchMarks(acoustics["marks"], acoustics["periodic"])
        voice = _frames_of(acoustics["voice"], np.arange(start, stop))
        repitched = with_prosody(
            Recording(voice[:, None], SPEECH_RATE),
            marks.between(start * FRAME_SECONDS, stop * FRAME_SECONDS),
            ProsodyChange(change.pitch_factor[start:stop], change.stretch[start:stop]),
        )
        return _frames_of(repitched.samples[:, 0], kept - start)


def _frames_of(samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """(time,) -> the samples of those frames, in one row."""
    whole = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES]
    return whole.reshape(-1, FRAME_SAMPLES)[frames].flatten().astype(np.float32)
