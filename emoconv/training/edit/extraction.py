"""What an edit converter learns from, through the cache."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import torch

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import SPEECH_RATE, Recording
from emoconv.converters.edit.converter import envelope_frames
from emoconv.converters.edit.melody import find_melody
from emoconv.converters.edit.style import style_of
from emoconv.corpora.manifest import Clip
from emoconv.dsp.background import separated
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.power import at_generator_power
from emoconv.emotion.scale import MIDDLE, clamp_level
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.errors import EmoconvError
from emoconv.pipeline.background import Background
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.speech import find_speech
from emoconv.training.data.augment import Augmentation, rerecord
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.engine.cache import Tensors, fill_caches
from emoconv.training.engine.run import Run
from emoconv.training.movement import Sound

Acoustics = dict[str, np.ndarray]


class EditInputs:
    def __init__(
        self, recipe: EditRecipe, run: Run, steering: Recognizer, clips: Sequence[Clip]
    ) -> None:
        kinds = sorted(set(recipe.augmentations))
        extractors = {run.cache("acoustics", {}): partial(_acoustics, ())} | {
            run.cache(f"acoustics{copy + 1}", {"augmentations": kinds}): partial(_acoustics, kinds)
            for copy in range(recipe.augmented_copies)
        }
        fill_caches(extractors, clips, run.accelerator)
        self._copies = list(extractors)

        def rate(speech: EncoderPass, _: np.random.Generator) -> Tensors:
            rated = steering.predict(speech)
            return {"values": torch.tensor([rated.arousal, rated.valence or MIDDLE])}

        self._ratings = run.cache("ratings", {"recognizer": steering.version})
        unrated = [clip for clip in clips if not (clip.arousal and clip.valence)]
        self._ratings.fill(unrated, rate, run.accelerator)

    def recorded(self, clip: Clip) -> Acoustics:
        return {name: values.numpy() for name, values in self._copies[0][clip].items()}

    def sound(self, clip: Clip) -> Sound:
        acoustics = self.recorded(clip)
        return Sound(acoustics["voice"], acoustics["background"])

    def any_copy(self, clip: Clip, random: np.random.Generator) -> Acoustics:
        """As it was recorded, or in another room."""
        cache = self._copies[random.integers(len(self._copies))]
        return {name: values.numpy() for name, values in cache[clip].items()}

    def labels(self, clip: Clip) -> Recognition:
        """The clip's own. A rating that it lacks is model-labelled."""
        arousal, valence = clip.arousal, clip.valence
        if not (arousal and valence):
            rated_arousal, rated_valence, *_ = self._ratings[clip]["values"].tolist()
            arousal = arousal or clamp_level(rated_arousal)
            valence = valence or rated_valence
        return Recognition(arousal, valence, categories={clip.emotion: 1.0} if clip.emotion else {})


def _acoustics(
    augmentations: Collection[Augmentation], clip: EncoderPass, random: np.random.Generator
) -> Tensors:
    """As a conversion has them: the voice apart from its background, and its analysis."""
    speech = at_generator_power(rerecord(clip.samples, random, augmentations)).numpy()
    recording = Recording(speech[:, None], SPEECH_RATE)
    f0 = track_f0(speech)
    background = np.zeros_like(speech)
    with suppress(EmoconvError):  # no speech is found in it
        buffer = AudioBuffer.of(recording)
        if found := Background.of(buffer, find_speech(buffer), Segment(0, recording.seconds)):
            background = separated(recording, *found)[1][:, 0]
    marks, melody = place_marks(speech, f0), find_melody(speech, f0)
    bands, frame_f0 = envelope_frames(speech, f0)
    arrays = {
        "voice": (speech - background).astype(np.float16),
        "background": background.astype(np.float16),
        "bands": bands.astype(np.float16),
        "f0": frame_f0,
        "marks": marks.seconds,
        "periodic": marks.voiced,
        "style": style_of(melody),
    } | {f"melody_{name}": np.asarray(each) for name, each in melody._asdict().items()}
    return {name: torch.from_numpy(np.array(each)) for name, each in arrays.items()}
