"""Teaching a filter to finish a conversion, through the frozen recognizer."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch.nn import functional as F
from torch.utils.data import default_collate

from emoconv.audio.activity import normalise_level
from emoconv.audio.bands import BANDS, apply_band_gains
from emoconv.audio.recording import SPEECH_RATE
from emoconv.converters.edit.aims import Aim, arousal_aim
from emoconv.converters.edit.filter_network import (
    FilterNetwork,
    added_level,
    net_gains,
    prominence,
)
from emoconv.converters.edit.network import EditNetwork
from emoconv.corpora.manifest import Clip
from emoconv.encoders.speech import sharing_passes
from emoconv.recognition.recognizer import Recognizer
from emoconv.scale import HIGHEST, LOWEST
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.edit.segments import Segments
from emoconv.training.losses import masked_mean
from emoconv.training.parts import CachedParts
from emoconv.training.run import Run
from emoconv.training.sampling import draw, draw_chances, spread
from emoconv.training.task import Batch, Scores, Task, Terms, mean_scores

# Slight: a filter that learns under more noise or colour moves other recognizers less.
_COLOUR_DB = 0.7
_NOISE_DB = (-90.0, -65.0)  # of full scale, under speech at -20
_FURTHEST_BEYOND = 1.5  # levels past the ends of the scale


class FilterTask(Task):
    def __init__(
        self,
        trained: FilterNetwork,
        network: EditNetwork,
        recipe: EditRecipe,
        parts: CachedParts,
        run: Run,
    ) -> None:
        super().__init__()
        self.filter, self.settings, self.parts = trained, recipe.filter, parts
        self.segments = Segments(network, parts, recipe.filter.segment_seconds)
        self.train_clips, self.dev_clips = run.train, spread(run.dev, recipe.filter.dev_conversions)
        self.chances = draw_chances(run.train, [*map(parts.heard_level, run.train)], recipe.data)

    @abstractmethod
    def example(self, clip: Clip, random: np.random.Generator) -> Batch:
        """A segment for a random target, with the fields of its `Aim`."""

    @abstractmethod
    def misses(self, speech: torch.Tensor, batch: Batch) -> Terms:
        """How far the recognizer hears (batch, time) from the targets."""

    def overshot(self, source: float, target: float) -> torch.Tensor:
        """Other listeners hear only a part of the step that the steering recognizer does."""
        beyond = torch.tensor(source + self.settings.overshoot * (target - source))
        return beyond.clamp(LOWEST - _FURTHEST_BEYOND, HIGHEST + _FURTHEST_BEYOND)

    def draw_batch(self, random: np.random.Generator, size: int) -> Batch:
        return self._collate(draw(self.train_clips, self.chances, size, random), random)

    def _collate(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        return default_collate([self.example(clip, random) for clip in clips])

    def forward(self, batch: Batch) -> Terms:
        content = self.filter.listen(batch["frames"]) if "frames" in batch else None
        gains = self.filter(batch["inputs"], content, Aim(batch["condition"], batch["step"]))
        colour, noise = self._disturbances(batch["speech"])
        speech = normalise_level(apply_band_gains(batch["speech"], SPEECH_RATE, gains + colour))
        if isinstance(recognizer := self.parts.recognizer, Recognizer):
            recognizer.network.train(self.training)  # its dropout makes many listeners of one
        with sharing_passes():
            terms = self._words(speech + noise, normalise_level(batch["speech"]) + noise)
            terms |= self.misses(speech + noise, batch)
        return terms | self._penalties(gains, batch["inputs"])

    def _disturbances(self, speech: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Gains (batch, 1, bands) and noise (batch, time), so that no brittle trick pays."""
        colour = _COLOUR_DB * torch.randn(len(speech), 1, BANDS, device=speech.device)
        decibels = torch.empty_like(speech[:, :1]).uniform_(*_NOISE_DB)
        noise = torch.randn_like(speech) * 10 ** (decibels / 20)
        return self.training * colour, self.training * noise

    def _words(self, speech: torch.Tensor, unfiltered: torch.Tensor) -> Terms:
        """The content encoder should hear the same sounds, whatever it hears of the whole."""
        if not self.settings.content_weight:
            return {}
        after, before = (self.parts.encoder(each)[:, 0].float() for each in (speech, unfiltered))
        likeness = F.cosine_similarity(
            after - after.mean(1, keepdim=True), before - before.mean(1, keepdim=True), dim=-1
        )
        return {"content": self.settings.content_weight * (1 - likeness).mean()}

    def _penalties(self, gains: torch.Tensor, inputs: torch.Tensor) -> Terms:
        settings = self.settings
        raised = net_gains(gains, inputs).relu()
        background = 1 - prominence(inputs)
        counted = gains - (1 - settings.loudness_share) * gains.mean(2, keepdim=True)
        timbre = added_level(gains, inputs, over=(-2,))
        return {
            "size": settings.size_weight * counted.square().mean(),
            "flutter": settings.flutter_weight * counted.diff(dim=1).square().mean(),
            "ripple": settings.ripple_weight * gains.diff(n=2, dim=2).square().mean(),
            "noise": settings.noise_weight * masked_mean(raised.square(), background),
            "timbre": settings.timbre_weight * timbre.var(-1).mean(),
        }

    def validate(self) -> Scores:
        random, device = np.random.default_rng(0), self.filter.output.weight.device
        scores = mean_scores(
            lambda clips: self(send_to_device(self._collate(clips, random), device)),
            self.dev_clips,
            self.settings.batch_size,
        )
        return {"loss": sum(scores.values())} | scores if scores else {}


def random_level(random: np.random.Generator) -> float:
    """Each end of the scale comes up one time in eight."""
    return float(np.clip(random.uniform(LOWEST - 1, HIGHEST + 1), LOWEST, HIGHEST))


class ArousalTask(FilterTask):
    def example(self, clip: Clip, random: np.random.Generator) -> Batch:
        source, target = self.parts.heard_level(clip), random_level(random)
        return (
            self.segments.at_level(clip, target, random)
            | arousal_aim(source, target)._asdict()
            | {"arousal": self.overshot(source, target)}
        )

    def misses(self, speech: torch.Tensor, batch: Batch) -> Terms:
        heard = self.parts.recognizer.arousal(speech)[:, : self.settings.heads]
        # Each head must agree on its own, which is harder to cheat than their mean.
        return {"arousal": (heard - batch["arousal"][:, None]).square().mean()}
