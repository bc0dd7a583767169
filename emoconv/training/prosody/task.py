"""Rebuilding each clip's durations and pitch from its units, speaker and level."""

import torch
from torch import nn

from emoconv.encoders.units import deduplicate
from emoconv.models.prosody.duration import DurationPredictor
from emoconv.models.prosody.network import ProsodyNetwork
from emoconv.models.prosody.pitch import PitchPredictor
from emoconv.training.engine.task import Batch, Task, Terms
from emoconv.training.prosody import losses
from emoconv.training.prosody.dataset import ProsodyDataset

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
        speaker = self.network.standard_speaker(batch["speaker"])
        terms = Terms()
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
        error = losses.duration(predicted, durations, settings.duration_loss)
        terms = {"durations": settings.duration_weight * error}
        if settings.least_quickening:
            predictor.eval()  # dropout would drown the difference between two levels
            calmer, livelier = (
                predictor(distinct, speaker, batch["any_level"] + step, mask).mean
                for step in (0, 1)
            )
            predictor.train(self.training)
            shortfall = losses.order(calmer, livelier, durations, settings.least_quickening)
            terms["order"] = _ORDER_WEIGHT * settings.duration_weight * shortfall
        return terms

    def _pitch_terms(self, predictor: PitchPredictor, batch: Batch, speaker: torch.Tensor) -> Terms:
        predicted = predictor(batch["units"], speaker, batch["level"], batch["frame_mask"])
        voiced = batch["voiced"]
        error = batch["log_pitch"] - self.registers[batch["voice"], None] - predicted.contour
        return {
            "pitch_height": losses.pitch_height(error, voiced),
            "pitch_shape": losses.pitch_shape(error, voiced, predicted.log_spread),
        }
