"""Two examples from each clip: one beside real speech of its speaker, and one for a recognizer."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import fft
from scipy.spatial.distance import cdist
from torch.utils.data import default_collate

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.converters.edit.accents import Strengths, prosody_change
from emoconv.converters.edit.conditioning import EVERYDAY, RAISED, state_vector, step_between
from emoconv.converters.edit.envelope import ENVELOPE_BANDS, Voice, frame_inputs
from emoconv.converters.edit.melody import Melody
from emoconv.converters.edit.network import EditNetwork
from emoconv.corpora.manifest import Clip, subsample
from emoconv.dsp.alignment import align
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.psola import ProsodyChange, with_prosody
from emoconv.emotion.scale import HIGHEST, LOWEST, MIDDLE, clamp_level
from emoconv.emotion.target import Target
from emoconv.training.data.sampling import draw_probabilities, random_span
from emoconv.training.edit.extraction import EditInputs
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Dataset

NO_CATEGORY = -1

_COLOUR_DB = 3.0
_CLEAR_DB = (3.0, 9.0)  # above a clip's noise, where a band begins to count and counts fully
_DETOUR = 1.0
_FURTHEST_BEYOND = 1.0  # levels past the ends of the scale
_KINDS = {"arousal": 0.6, "valence": 0.1, "emotion": 0.3}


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
        self.config, self.style = network.config, copy.deepcopy(network.style).cpu()
        self.train, self.dev = run.train, subsample(run.dev, recipe.dev_segments)
        levels = [inputs.labels(clip).arousal for clip in run.train]
        self.probabilities = draw_probabilities(run.train, levels, recipe.data)
        self._frames = int(recipe.segment_seconds / FRAME_SECONDS)
        self._voices, self._takes = defaultdict(list), defaultdict(list)
        for clip in run.train + run.dev:
            self._voices[clip.voice].append(clip)
            if clip.text:
                self._takes[clip.voice, clip.text].append(clip)

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        return default_collate([self._example(clip, random) for clip in clips])

    def _example(self, clip: Clip, random: np.random.Generator) -> dict[str, Any]:
        own = self.inputs[clip]
        bands, f0 = own["bands"].astype(np.float32), own["f0"]
        knots = random.normal(0, _COLOUR_DB, 5)
        coloured = bands + np.interp(np.linspace(0, 4, ENVELOPE_BANDS), range(5), knots)
        inputs = frame_inputs(coloured, f0, Voice.of(coloured, f0))
        kept = self._most_spoken(bands, random)
        paired = self._paired(clip, own, kept, random)
        return {"inputs": inputs[kept], **paired, **self._converted(clip, own, kept, random)}

    def _most_spoken(self, bands: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The numbers of a segment's frames. A short clip is repeated."""
        span = random_span(len(bands), 2 * self._frames, random)
        if span.stop - span.start <= self._frames:
            return np.arange(self._frames) % len(bands)
        strength = np.convolve(10 ** (bands[span].max(1) / 20), np.ones(self._frames), "valid")
        return span.start + strength.argmax() + np.arange(self._frames)

    def _paired(
        self,
        clip: Clip,
        own: Mapping[str, np.ndarray],
        kept: np.ndarray,
        random: np.random.Generator,
    ) -> dict[str, Any]:
        """How the envelope differs in another clip of the speaker: along another take of the same
        words where the corpus has one, and else at the likest sound.
        """
        takes = [
            each for each in self._takes.get((clip.voice, clip.text or ""), ()) if each != clip
        ]
        others = takes or self._voices[clip.voice]
        other = others[random.integers(len(others))]
        theirs = self.inputs[other]
        first, second = (each["bands"].astype(np.float32) for each in (own, theirs))
        sounds = [_sounds(bands, each["f0"]) for bands, each in ((first, own), (second, theirs))]
        if takes:
            rows, columns = align(sounds[0], sounds[1], _DETOUR)
            matched = np.round(np.bincount(rows, columns) / np.bincount(rows)).astype(int)[kept]
        else:
            matched = cdist(sounds[0][kept], sounds[1]).argmin(1)
        alike = (own["f0"][kept] > 0) == (theirs["f0"][matched] > 0)
        weights = np.minimum(_clearness(first)[kept], _clearness(second)[matched]) * alike[:, None]
        before, after = self.inputs.labels(clip), self.inputs.labels(other)
        named = bool(clip.emotion and other.emotion) and random.random() < 0.5
        states = [
            state_vector(
                each.arousal,
                each.valence or MIDDLE,
                each.categories if named else {},
                self.config.emotions,
            )
            for each in (before, after)
        ]
        return {
            "real_step": (states[1] - states[0])[None],
            "real_change": second[matched] - first[kept],
            # The model's labels for read speech differ by little but its errors.
            "real_weights": weights.astype(np.float32)
            * (other != clip and bool(clip.arousal or clip.emotion)),
        }

    def _converted(
        self,
        clip: Clip,
        own: Mapping[str, np.ndarray],
        kept: np.ndarray,
        random: np.random.Generator,
    ) -> dict[str, Any]:
        """With the intonation of a random target. Its timing stays, and so its frames."""
        present, emotions = self.inputs.prediction(clip), self.config.emotions
        level, valence = present.arousal, present.valence or MIDDLE
        kind = random.choice([*_KINDS], p=[*_KINDS.values()])
        if kind == "emotion" and emotions:
            name = [*emotions][random.integers(len(emotions))]
            target, level, valence = (
                Target(emotion=name),
                emotions[name].arousal,
                emotions[name].valence,
            )
        elif kind == "valence" and self.config.valence:
            target = Target(valence=(valence := _random_level(random)))
        else:
            target = Target(level := _random_level(random))
        step = step_between(present, np.array([level]), target, emotions)
        melody = Melody(**{name: own[f"melody_{name}"] for name in Melody._fields})  # type: ignore[arg-type]
        change = prosody_change(
            melody, self.style.change(step, Strengths()), float(self.style.highest_register), True
        )
        start, stop = kept.min(), kept.max() + 1
        piece = slice(start * FRAME_SAMPLES, stop * FRAME_SAMPLES)
        marks = PitchMarks(own["marks"], own["periodic"]).between(
            start * FRAME_SECONDS, stop * FRAME_SECONDS
        )
        voice = Recording(own["voice"][piece, None].astype(np.float32), SPEECH_RATE)
        moved = with_prosody(
            voice,
            marks,
            ProsodyChange(change.pitch_factor[start:stop], change.stretch[start:stop]),
            bright=True,
        )
        samples = (moved.samples, own["background"][piece].astype(np.float32))
        voice_frames, background = (
            each.reshape(-1, FRAME_SAMPLES)[kept - start].flatten() for each in samples
        )
        return {
            "step": step,
            "voice": voice_frames,
            "background": background,
            "ratings": np.array(
                [
                    self._overshot(present.arousal, level),
                    self._overshot(present.valence or MIDDLE, valence),
                ],
                np.float32,
            ),
            "category": self.categories.index(target.emotion)
            if target.emotion in self.categories
            else NO_CATEGORY,
        }

    def _overshot(self, source: float, target: float) -> float:
        """Only outside the everyday levels, within which real speech shows the whole change."""
        before, after = (each - np.clip(each, EVERYDAY, RAISED) for each in (source, target))
        beyond = target + (self.recipe.overshoot - 1) * (after - before)
        return float(np.clip(beyond, LOWEST - _FURTHEST_BEYOND, HIGHEST + _FURTHEST_BEYOND))


def _random_level(random: np.random.Generator) -> float:
    """Each end of the scale comes up one time in eight."""
    return clamp_level(random.uniform(LOWEST - 1, HIGHEST + 1))


def _sounds(bands: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """(frames, width) in which one speech sound is alike in any emotion."""
    cepstra = fft.dct(np.maximum(bands, bands.max() - 55), norm="ortho")[:, :14]
    spoken = cepstra[:, 0] >= np.median(cepstra[:, 0])
    standard = (cepstra - cepstra[spoken].mean(0)) / (cepstra.std(0) + 1e-3)
    standard[:, 0] *= 2
    return np.column_stack([standard, np.gradient(standard[:, :6], axis=0), 1.5 * (f0 > 0)])


def _clearness(bands: np.ndarray) -> np.ndarray:
    """0 to 1 for each frame and band. A quiet clip's noise would pass for a bright voice."""
    above = bands - np.maximum(np.quantile(bands, 0.1, axis=0), bands.max() - 60)
    return np.interp(above, _CLEAR_DB, [0, 1])
