"""Teaching a filter to finish a conversion, through the frozen recognizer."""

from abc import abstractmethod

import torch
from torch.nn import functional as F

from emoconv.audio.recording import SPEECH_RATE
from emoconv.converters.edit.conditioning import Conditioning
from emoconv.converters.edit.filter_network import FilterNetwork
from emoconv.converters.features import Encoders
from emoconv.dsp.bands import BANDS, apply_band_gains
from emoconv.dsp.envelope import added_decibels, net_gains, prominence
from emoconv.dsp.power import normalise_power
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.training.edit.dataset import FilterDataset
from emoconv.training.engine.losses import masked_mean
from emoconv.training.engine.task import Batch, Task, Terms

# Slight: a filter that learns under more noise or colour moves other recognizers less.
_COLOUR_DB = 0.7
_NOISE_DB = (-90.0, -65.0)  # of full scale, under speech at -20


class FilterTask(Task):
    def __init__(self, trained: FilterNetwork, dataset: FilterDataset, encoders: Encoders) -> None:
        super().__init__()
        self.filter, self.dataset, self.encoders = trained, dataset, encoders
        self.settings = dataset.settings

    @abstractmethod
    def misses(self, ratings: torch.Tensor, logits: torch.Tensor, batch: Batch) -> Terms:
        """How far `Recognizer.outputs` lie from the targets."""

    def forward(self, batch: Batch) -> Terms:
        content = self.filter.project(batch["frames"])
        gains = self.filter(
            batch["inputs"], content, Conditioning(batch["condition"], batch["step"])
        )
        colour, noise = self._disturbances(batch["speech"])
        speech = normalise_power(apply_band_gains(batch["speech"], SPEECH_RATE, gains + colour))
        if (recognizer := self.encoders.recognizer).config:
            recognizer.network.train(self.training)  # its dropout makes many listeners of one
        encoded = self.encoders.over(speech + noise)
        terms = self._words(encoded, EncoderPass(normalise_power(batch["speech"]) + noise))
        terms |= self.misses(*recognizer.outputs(encoded), batch)
        return terms | self._penalties(gains, batch["inputs"])

    def _disturbances(self, speech: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Gains (batch, 1, bands) and noise (batch, time), so that no brittle trick pays."""
        colour = _COLOUR_DB * torch.randn(len(speech), 1, BANDS, device=speech.device)
        decibels = torch.empty_like(speech[:, :1]).uniform_(*_NOISE_DB)
        noise = torch.randn_like(speech) * 10 ** (decibels / 20)
        return self.training * colour, self.training * noise

    def _words(self, speech: EncoderPass, unfiltered: EncoderPass) -> Terms:
        """The content encoder should hear the same sounds, whatever it hears of the whole."""
        if not self.settings.content_weight:
            return {}
        encoder = self.encoders.units.encoder
        after, before = (each.states(encoder)[:, 0].float() for each in (speech, unfiltered))
        likeness = F.cosine_similarity(
            after - after.mean(1, keepdim=True), before - before.mean(1, keepdim=True), dim=-1
        )
        return {"content": self.settings.content_weight * (1 - likeness).mean()}

    def _penalties(self, gains: torch.Tensor, inputs: torch.Tensor) -> Terms:
        settings = self.settings
        raised = net_gains(gains, inputs).relu()
        background = 1 - prominence(inputs)
        counted = gains - (1 - settings.loudness_share) * gains.mean(2, keepdim=True)
        timbre = added_decibels(gains, inputs, over=(-2,))
        return {
            "size": settings.size_weight * counted.square().mean(),
            "flutter": settings.flutter_weight * counted.diff(dim=1).square().mean(),
            "ripple": settings.ripple_weight * gains.diff(n=2, dim=2).square().mean(),
            "noise": settings.noise_weight * masked_mean(raised.square(), background),
            "timbre": settings.timbre_weight * timbre.var(-1).mean(),
        }


class ArousalTask(FilterTask):
    def misses(self, ratings: torch.Tensor, logits: torch.Tensor, batch: Batch) -> Terms:
        prediction = ratings[:, : self.settings.heads, 0]
        # Each head must agree on its own, which is harder to cheat than their mean.
        return {"arousal": (prediction - batch["arousal"][:, None]).square().mean()}
