"""Rating a recording with a trained recognizer."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from emoconv.audio.activity import active_frames, without_silence
from emoconv.audio.reading import as_tape
from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.audio.tape import Tape
from emoconv.devices import pick_device
from emoconv.encoders.phrases import find_phrases
from emoconv.encoders.transcriber import Transcriber
from emoconv.errors import EmoconvError
from emoconv.progress import progress
from emoconv.recognition.config import RecognizerConfig, class_names
from emoconv.recognition.features import STEP_SAMPLES, STEP_SECONDS, Representation
from emoconv.recognition.network import RecognizerNetwork
from emoconv.recognition.result import Moment, Recognition, mean_recognition
from emoconv.scale import DIMENSIONS, clamp_level
from emoconv.store import DEFAULT_RECOGNIZER, open_model

_SPEECH_RANGE_DB = 30.0
_LEAST_SPOKEN_SHARE = 0.45  # of a second in a timeline; a phrase's margin alone is less
_CONTINUOUS_SECONDS = 300  # levelled together
_STEPS_A_MOMENT = 5  # of a continuous model: 0.2 s


class BaseRecognizer(ABC):
    pretrained: str | None  # the checkpoint that it listens through

    @abstractmethod
    def hear(self, speech: np.ndarray, text: str | None = None) -> Recognition:
        """(time,) at 16 kHz."""

    @abstractmethod
    def arousal(self, speech: torch.Tensor) -> torch.Tensor:
        """(batch, time) at 16 kHz -> (batch, heads) on about 1..7. Differentiable."""

    @abstractmethod
    def embed(self, speech: np.ndarray) -> torch.Tensor:
        """(time,) at 16 kHz -> its emotion embedding (width,), on the CPU."""

    def follow(self, tape: Tape) -> Iterator[Moment]:
        """Each second that has speech, heard with a second of its speech on either side."""
        rate, spans = tape.sample_rate, find_phrases(tape)
        spoken = Counter[int]()
        for start, stop in spans:
            for second in range(start // rate, -(-stop // rate)):
                spoken[second] += min(stop, (second + 1) * rate) - max(start, second * rate)
        enough = min(_LEAST_SPOKEN_SHARE * rate, max(spoken.values()))
        starts, stops = np.array(spans).T
        for second in progress(
            [each for each in spoken if spoken[each] >= enough], "following", leave=False
        ):
            first = max((second - 1) * rate, starts[np.searchsorted(stops, second * rate, "right")])
            last = min((second + 2) * rate, stops[np.searchsorted(starts, (second + 1) * rate) - 1])
            heard = self.hear(tape.read(int(first), int(last)).speech)
            yield Moment(second, min(second + 1, tape.seconds), heard)

    def recognize(
        self, source: Any, sample_rate: int | None = None, text: str | None = None
    ) -> Recognition:
        """The mean over the phrases of `source`: a path, or samples with their rate.

        `text` is for a model that reads the words too; without it, Whisper writes them down.
        """
        tape = as_tape(source, sample_rate)
        spans = find_phrases(tape)
        bar = progress(spans, "listening", unit="phrase", leave=False)
        heard = [self.hear(tape.read(*span).speech, text) for span in bar]
        return mean_recognition(heard, [stop - start for start, stop in spans])

    def timeline(self, source: Any, sample_rate: int | None = None) -> list[Moment]:
        return list(self.follow(as_tape(source, sample_rate)))


class Recognizer(BaseRecognizer):
    def __init__(self, network: RecognizerNetwork, device: torch.device) -> None:
        self.network, self.config, self.device = network.to(device), network.config, device
        self.features = Representation(self.config, device)
        self.pretrained = self.config.encoder.name if self.config.encoder else None

    def arousal(self, speech: torch.Tensor) -> torch.Tensor:
        return self.network(self.features(speech)).ratings[..., 0].mean(-1)

    def embed(self, speech: np.ndarray) -> torch.Tensor:
        tokens = self.tokens(speech)
        mean = self._mean_over_windows(
            speech, lambda each: self.network.embed(each, None, tokens)[0].mean(1)
        )
        return torch.from_numpy(mean).flatten().float()

    def hear(self, speech: np.ndarray, text: str | None = None) -> Recognition:
        rate = partial(self._rate, tokens=self.tokens(speech, text))
        return self._named(self._mean_over_windows(speech, lambda each: rate(each).mean(0)))

    def follow(self, tape: Tape) -> Iterator[Moment]:
        """A continuous model rates pauses too, as its listeners did."""
        if not self.config.continuous:
            yield from super().follow(tape)
            return
        for first in range(0, int(tape.seconds - STEP_SECONDS) + 1, _CONTINUOUS_SECONDS):
            speech = torch.from_numpy(tape.between(first, first + _CONTINUOUS_SECONDS).speech)
            rated = torch.cat(
                [self._rate(each).cpu() for each in self.features.windows(speech[None])]
            )
            for step in range(0, len(rated), _STEPS_A_MOMENT):
                own = rated[step : step + _STEPS_A_MOMENT]
                start, end = (
                    round(first + each * STEP_SECONDS, 2) for each in (step, step + len(own))
                )
                yield Moment(start, end, self._named(own.mean(0).numpy()))

    def tokens(self, speech: np.ndarray, text: str | None = None) -> torch.Tensor | None:
        """(1, length), if the model reads."""
        if not self.network.text:
            return None
        words = self._transcriber.transcribe(speech).text if text is None else text
        return self.network.text.tokens([words]).to(self.device)

    @cached_property
    def _transcriber(self) -> Transcriber:
        assert self.config.text
        return Transcriber(self.config.text.whisper, self.device)

    @torch.no_grad()
    def _mean_over_windows(
        self, speech: np.ndarray, measure: Callable[[torch.Tensor], torch.Tensor]
    ) -> np.ndarray:
        """Long speech gets its windows' mean, each by how much is said in it."""
        samples = torch.from_numpy(without_silence(speech))
        spoken = active_frames(samples, _SPEECH_RANGE_DB)
        windows, weights, start = [], [], 0
        for features in self.features.windows(samples[None]):
            end = start + features.shape[2] * STEP_SAMPLES // FRAME_SAMPLES
            windows.append(measure(features).tolist())
            weights.append(float(spoken[start:end].sum()) + 1e-9)
            start = end
        return np.average(windows, axis=0, weights=weights)

    @torch.no_grad()
    def _rate(self, features: torch.Tensor, tokens: torch.Tensor | None = None) -> torch.Tensor:
        """One clip's -> (steps, outputs): the heads' mean, with probabilities for logits."""
        ratings, logits, deviations, classes = self.network(features, None, tokens)
        chances = [each.softmax(-1) for each in (logits, *classes)]
        return torch.cat([ratings, *chances, deviations], dim=-1)[0].mean(0)

    def _named(self, outputs: np.ndarray) -> Recognition:
        config, values = self.config, iter(outputs.tolist())

        def take(names: tuple[str, ...]) -> dict[str, float]:
            return dict(zip(names, values, strict=False))

        ratings, categories = take(DIMENSIONS), take(config.categories)
        classes = {str(name): take(class_names(edges)) for name, edges in config.classes.items()}
        deviations = {
            name: each for name, each in take(DIMENSIONS).items() if name in config.dimensions
        }
        levels = {name: clamp_level(ratings[name]) for name in config.dimensions}
        return Recognition(**levels, categories=categories, deviations=deviations, classes=classes)


def load_recognizer_network(name: str | os.PathLike[str]) -> RecognizerNetwork:
    stored = open_model(name)
    if stored.kind != "recognizer":
        raise EmoconvError(f"{name}: is not a recognizer; `emoconv models` lists the bundled ones")
    network = RecognizerNetwork(stored.config(RecognizerConfig))
    stored.fill(network)
    return network


def load_recognizer(
    name: str | os.PathLike[str] = DEFAULT_RECOGNIZER, device: torch.device | str | None = None
) -> Recognizer:
    """`name` is a bundled model, a folder or a hub id."""
    return Recognizer(load_recognizer_network(name), pick_device(device))
