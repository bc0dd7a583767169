"""The interface that every recognizer has."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import as_buffer
from emoconv.emotion.scale import DIMENSIONS
from emoconv.encoders.encoder_pass import Speech
from emoconv.encoders.speech import SpeechEncoder
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.result import Moment, Recognition, mean_recognition
from emoconv.segmentation.phrases import find_phrases
from emoconv.util.progress import progress
from emoconv.util.threads import numpy_on_one_thread

_LEAST_SPOKEN_SHARE = 0.45  # of a second in a timeline; a phrase's margin alone is less


class Recognizer(ABC):
    network: torch.nn.Module
    version: str  # changes with its weights and its encoder's
    pretrained: str | None  # the checkpoint that it is built on
    config: RecognizerConfig | None = None  # of one that this project trained
    encoder: SpeechEncoder | None = None  # a frozen one, whose pass others may share
    categories: tuple[str, ...] = ()
    dimensions: tuple[str, ...] = DIMENSIONS

    @numpy_on_one_thread()
    def recognize(
        self, source: Any, sample_rate: int | None = None, text: str | None = None
    ) -> Recognition:
        """Rate a recording: the mean over its phrases, by their lengths.

        Args:
            source: A path, or samples as `Converter.convert` takes them.
            sample_rate: Of the samples, in hertz.
            text: For a model that reads the words too. Without it, Whisper writes them down.

        Raises:
            EmoconvError: The source cannot be read, or holds no speech.

        >>> rated = emoconv.load_recognizer().recognize("talk.wav")
        >>> 1 <= rated.arousal <= 7 and rated.emotion in rated.categories
        True
        """
        buffer = as_buffer(source, sample_rate)
        phrases = find_phrases(buffer)
        bar = progress(phrases, "listening", unit="phrase", leave=False)
        predictions = [self.predict(buffer.between(*each[:2]).speech, text) for each in bar]
        lengths = [np.ptp(each.samples(buffer.sample_rate)) for each in phrases]
        return mean_recognition(predictions, lengths)

    def timeline(self, source: Any, sample_rate: int | None = None) -> list[Moment]:
        """Rate each second that has speech. Arguments and errors are those of `recognize`.

        >>> start, end, rated = emoconv.load_recognizer().timeline("talk.wav")[1]
        >>> start, end
        (1, 2)
        """
        return list(self._moments(as_buffer(source, sample_rate)))

    @abstractmethod
    def predict(self, speech: Speech, text: str | None = None) -> Recognition:
        """Of (time,) at 16 kHz, taken whole."""

    @abstractmethod
    def outputs(self, speech: Speech) -> tuple[torch.Tensor, torch.Tensor]:
        """(batch, time) at 16 kHz -> arousal, valence and dominance (batch, heads, 3) on about
        1..7, and the logits (batch, heads, categories). Differentiable.
        """

    @abstractmethod
    def embed(self, speech: Speech) -> torch.Tensor:
        """(time,) at 16 kHz -> its emotion embedding (width,), on the CPU."""

    def _moments(self, buffer: AudioBuffer) -> Iterator[Moment]:
        """Each second is rated with a second of its speech on either side."""
        rate, spoken = buffer.sample_rate, Counter[int]()
        spans = [phrase.samples(rate) for phrase in find_phrases(buffer)]
        for start, stop in spans:
            for second in range(start // rate, -(-stop // rate)):
                spoken[second] += min(stop, (second + 1) * rate) - max(start, second * rate)
        enough = min(_LEAST_SPOKEN_SHARE * rate, max(spoken.values()))
        starts, stops = np.array(spans).T
        rated = [second for second in spoken if spoken[second] >= enough]
        for second in progress(rated, "following", leave=False):
            # The context ends with the first and the last phrase that the second touches.
            earliest = starts[np.searchsorted(stops, second * rate, "right")]
            latest = stops[np.searchsorted(starts, (second + 1) * rate) - 1]
            first, last = max((second - 1) * rate, earliest), min((second + 2) * rate, latest)
            prediction = self.predict(buffer.read(int(first), int(last)).speech)
            yield Moment(second, min(second + 1, buffer.seconds), prediction)
