"""A recognizer that this project trained."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial

import numpy as np
import torch

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.dsp.power import active_frames
from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import DIMENSIONS, MIDDLE, clamp_level
from emoconv.encoders.encoder_pass import EncoderPass, Speech
from emoconv.encoders.transcriber import Transcriber
from emoconv.recognition.base import Recognizer
from emoconv.recognition.config import RecognizerConfig, class_names
from emoconv.recognition.features import STEP_SAMPLES, STEP_SECONDS, Representation
from emoconv.recognition.network import RecognizerNetwork
from emoconv.recognition.result import Moment, Recognition
from emoconv.util.devices import placed
from emoconv.util.files import text_digest
from emoconv.util.settings import PINNED

_SPEECH_RANGE_DB = 30.0
_CONTINUOUS_SECONDS = 300  # levelled together
_STEPS_A_MOMENT = 5  # of a continuous model: 0.2 s


class TrainedRecognizer(Recognizer):
    network: RecognizerNetwork
    config: RecognizerConfig

    def __init__(self, network: RecognizerNetwork, device: torch.device, digest: str = "") -> None:
        """`digest` is that of its stored files."""
        self.network = placed(network, device)
        self.config = network.config
        self.device = device
        self.features = Representation(self.config, device)
        self.encoder, self.dimensions = self.features.encoder, self.config.dimensions
        self.categories = tuple(map(emotion_name, self.config.categories))
        self.pretrained = self.config.encoder.name if self.config.encoder else None
        self.version = text_digest(digest + self.config.model_dump_json(context=PINNED))

    def outputs(self, speech: Speech) -> tuple[torch.Tensor, torch.Tensor]:
        # cuDNN's LSTM has no gradient outside training.
        is_lstm = self.config.head == "lstm"
        with torch.backends.cudnn.flags(enabled=False) if is_lstm else nullcontext():
            outputs = self.network(self.features(speech))
        return outputs.ratings.mean(2), outputs.logits.mean(2)

    def embed(self, speech: Speech) -> torch.Tensor:
        speech = EncoderPass.of(speech)
        tokens = self.tokens(speech.samples)
        mean = self._mean_over_windows(
            speech, lambda each: self.network.embed(each, None, tokens)[0].mean(1)
        )
        return torch.from_numpy(mean).flatten().float()

    def predict(self, speech: Speech, text: str | None = None) -> Recognition:
        speech = EncoderPass.of(speech)
        rate = partial(self._rate, tokens=self.tokens(speech.samples, text))
        return self._named(self._mean_over_windows(speech, lambda each: rate(each).mean(0)))

    def _moments(self, buffer: AudioBuffer) -> Iterator[Moment]:
        """A continuous model rates pauses too, as its listeners did."""
        if not self.config.continuous:
            yield from super()._moments(buffer)
            return
        for first in range(0, int(buffer.seconds - STEP_SECONDS) + 1, _CONTINUOUS_SECONDS):
            speech = EncoderPass(buffer.between(first, first + _CONTINUOUS_SECONDS).speech)
            rated = torch.cat([self._rate(each).cpu() for each in self.features.windows(speech)])
            for step in range(0, len(rated), _STEPS_A_MOMENT):
                steps = rated[step : step + _STEPS_A_MOMENT]
                start = round(first + step * STEP_SECONDS, 2)
                end = round(first + (step + len(steps)) * STEP_SECONDS, 2)
                yield Moment(start, end, self._named(steps.mean(0).numpy()))

    def tokens(self, speech: np.ndarray, text: str | None = None) -> torch.Tensor | None:
        """(1, length), if the model reads."""
        if not self.network.text:
            return None
        words = self._transcriber.transcribe(speech).text if text is None else text
        return self.network.text.tokens(words)[None].to(self.device)

    @cached_property
    def _transcriber(self) -> Transcriber:
        assert self.config.text
        return Transcriber(self.config.text.whisper, self.device)

    @torch.no_grad()
    def _mean_over_windows(
        self, speech: EncoderPass, measure: Callable[[torch.Tensor], torch.Tensor]
    ) -> np.ndarray:
        """Long speech gets its windows' mean, each by how much is said in it."""
        spoken = active_frames(speech.trimmed.speech[0], _SPEECH_RANGE_DB)
        windows, weights, start = [], [], 0
        for features in self.features.windows(speech.trimmed):
            end = start + features.shape[2] * STEP_SAMPLES // FRAME_SAMPLES
            windows.append(measure(features).tolist())
            weights.append(float(spoken[start:end].sum()) + 1e-9)
            start = end
        return np.average(windows, axis=0, weights=weights)

    @torch.no_grad()
    def _rate(self, features: torch.Tensor, tokens: torch.Tensor | None = None) -> torch.Tensor:
        """One clip's -> (steps, outputs): the heads' mean, with probabilities for logits."""
        ratings, logits, deviations, classes = self.network(features, None, tokens)
        leanings = [self.config.leanings.get(name, 0.0) for name in self.config.categories]
        logits = logits + logits.new_tensor(leanings)
        probabilities = [each.softmax(-1) for each in (logits, *classes)]
        return torch.cat([ratings, *probabilities, deviations], dim=-1)[0].mean(0)

    def _named(self, outputs: np.ndarray) -> Recognition:
        """From one row of `_rate`."""
        config, values = self.config, iter(outputs.tolist())

        def take_next(names: tuple[str, ...]) -> dict[str, float]:
            return dict(zip(names, values, strict=False))

        ratings = take_next(DIMENSIONS)
        categories = take_next(config.categories)
        classes = {
            str(name): take_next(class_names(edges)) for name, edges in config.classes.items()
        }
        deviations = {
            name: deviation
            for name, deviation in take_next(DIMENSIONS).items()
            if name in config.dimensions
        }
        levels = {
            name: clamp_level(MIDDLE + config.stretch * (ratings[name] - MIDDLE))
            for name in config.dimensions
        }
        return Recognition(**levels, categories=categories, deviations=deviations, classes=classes)
