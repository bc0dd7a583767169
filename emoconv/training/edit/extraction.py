"""What an edit converter learns from, through the cache."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import SPEECH_RATE, Recording
from emoconv.converters.background import Background
from emoconv.converters.edit.converter import envelope_frames
from emoconv.converters.edit.melody import describe, find_melody
from emoconv.corpora.manifest import Clip
from emoconv.dsp.background import separated
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.power import at_generator_power
from emoconv.emotion.scale import MIDDLE, clamp_level
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.errors import EmoconvError
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.speech import find_speech
from emoconv.training.data.cache import Tensors, fill_caches
from emoconv.training.engine.run import Run


class EditInputs:
    def __init__(self, run: Run, steering: Recognizer, clips: Sequence[Clip]) -> None:
        self._acoustics = run.cache("acoustics", {})
        self._predictions = run.cache("ratings", {"recognizer": steering.version})
        self._categories = steering.categories

        def predict(speech: EncoderPass, _: np.random.Generator) -> Tensors:
            rated = steering.predict(speech)
            return {
                "values": torch.tensor(
                    [rated.arousal, rated.valence or MIDDLE, *rated.categories.values()]
                )
            }

        fill_caches(
            {self._acoustics: _acoustics, self._predictions: predict}, clips, run.accelerator
        )

    def __getitem__(self, clip: Clip) -> dict[str, np.ndarray]:
        return {name: each.numpy() for name, each in self._acoustics[clip].items()}

    def prediction(self, clip: Clip) -> Recognition:
        arousal, valence, *probabilities = self._predictions[clip]["values"].tolist()
        return Recognition(
            clamp_level(arousal),
            valence,
            categories=dict(zip(self._categories, probabilities, strict=True)),
        )

    def labels(self, clip: Clip) -> Recognition:
        """Its own; what it lacks is model-labelled."""
        rated = None if clip.arousal and clip.valence else self.prediction(clip)
        return Recognition(
            clip.arousal or (rated.arousal if rated else MIDDLE),
            clip.valence or (rated.valence if rated else MIDDLE),
            categories={clip.emotion: 1.0} if clip.emotion else {},
        )


def _acoustics(encoded: EncoderPass, _: np.random.Generator) -> Tensors:
    """As a conversion has them: the voice apart from its background, and its analysis."""
    speech = at_generator_power(encoded.samples).numpy()
    recording, f0 = Recording(speech[:, None], SPEECH_RATE), encoded.f0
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
        "style": describe(melody),
    } | {f"melody_{name}": np.asarray(each) for name, each in melody._asdict().items()}
    return {name: torch.from_numpy(np.array(each)) for name, each in arrays.items()}
