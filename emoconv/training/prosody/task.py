"""Rebuilding each clip's durations and pitch from its units, speaker and level."""

import torch
from torch import nn

from emoconv.converters.prosody.duration import DurationPredictor, duration_errors
from emoconv.converters.prosody.network import ProsodyNetwork
from emoconv.converters.prosody.pitch import PitchPredictor
from emoconv.encoders.units import deduplicate
from emoconv.training.engine.losses import masked_mean
from emoconv.training.engine.task import Batch, Task, Terms
from emoconv.training.prosody.dataset import ProsodyDataset

_HEIGHT_DEVIATION = 0.15  # log hertz by which a clip strays from its speaker and level
_ORDER_WEIGHT = 5.0


class ProsodyTask(Task):
    """Trains whichever predictors the network has, alone or as a part of another task."""

    def __init__(self, network: ProsodyNetwork, dataset: ProsodyDataset) -> None:
        super().__init__()
        self.network, self.dataset, self.settings = network, dataset, dataset.settings
        if network.pitch:
            # Each speaker's own register, so that only differences within speakers teach arousal.
            self.registers = nn.Parameter(torch.tensor(dataset.registers()))

    def forward(self, batch: Batch) -> Terms:
        speaker, terms = self.network.standard_speaker(batch["speaker"]), Terms()
        if self.network.durations:
            terms |= self._duration_terms(self.network.durations, batch, speaker)
        if self.network.pitch:
            terms |= self._pitch_terms(self.network.pitch, batch, speaker)
        return terms

    def _duration_terms(
        self, predictor: DurationPredictor, batch: Batch, speaker: torch.Tensor
    ) -> Terms:
        rows = zip(batch["units"], batch["frame_mask"], strict=True)
        distinct, durations = (
            nn.utils.rnn.pad_sequence(list(column), batch_first=True)
            for column in zip(*(deduplicate(units[real]) for units, real in rows), strict=True)
        )
        settings, mask = self.settings, durations > 0
        predicted = predictor(distinct, speaker, batch["level"], mask)
        errors = duration_errors(predicted, durations, settings.duration_loss)
        terms = {"durations": settings.duration_weight * masked_mean(errors, mask)}
        if settings.least_quickening:
            predictor.eval()  # dropout would drown the difference between two levels
            calmer, livelier = (
                predictor(distinct, speaker, batch["any_level"] + step, mask).mean
                for step in (0, 1)
            )
            predictor.train(self.training)
            shortfall = (livelier - calmer + settings.least_quickening).relu()
            weight = _ORDER_WEIGHT * settings.duration_weight
            terms["order"] = weight * masked_mean(shortfall, durations)
        return terms

    def _pitch_terms(self, predictor: PitchPredictor, batch: Batch, speaker: torch.Tensor) -> Terms:
        predicted = predictor(batch["units"], speaker, batch["level"], batch["frame_mask"])
        voiced = batch["voiced"]
        error = batch["log_pitch"] - self.registers[batch["voice"], None] - predicted.contour
        height = (error * voiced).sum(1) / voiced.sum(1).clamp(min=1)
        # A Laplace likelihood, which the tracker's octave errors sway less than a Gaussian one.
        log_spread = predicted.log_spread[:, None]
        shape = (error - height[:, None]).abs() / log_spread.exp() + log_spread
        return {
            "pitch_height": masked_mean((height / _HEIGHT_DEVIATION).square() / 2, voiced.any(1)),
            "pitch_shape": masked_mean(shape, voiced),
        }
