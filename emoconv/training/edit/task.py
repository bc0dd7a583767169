"""Two losses together: real speech alone gives too little change, and a recognizer an equaliser."""

import torch
from torch import nn
from torch.nn import functional as F

from emoconv.audio.recording import SPEECH_RATE
from emoconv.converters.edit.envelope import ENVELOPE_BANDS, EnvelopeNetwork
from emoconv.dsp.bands import BANDS, apply_band_gains
from emoconv.dsp.power import active_power, frame_power, normalise_power
from emoconv.recognition.base import Recognizer
from emoconv.training.edit.dataset import NO_CATEGORY, EditDataset
from emoconv.training.engine.losses import masked_mean
from emoconv.training.engine.task import Batch, Task, Terms

# Slight: a filter that learns under more noise or colour moves other recognizers less.
_COLOUR_DB = 0.7
_NOISE_DB = (-90.0, -65.0)  # of full scale, under speech at -20


class EditTask(Task):
    dataset: EditDataset

    def __init__(
        self, envelope: EnvelopeNetwork, dataset: EditDataset, steering: Recognizer
    ) -> None:
        super().__init__()
        self.envelope, self.dataset, self.steering = envelope, dataset, steering
        # What any second take differs by, such as the pull towards the mean. It is never applied.
        self.retake = nn.Linear(envelope.changes.shape[1], ENVELOPE_BANDS)

    def forward(self, batch: Batch) -> Terms:
        inputs, weights = batch["inputs"], self.dataset.recipe.losses
        hidden = self.envelope.describe(inputs)
        change = (
            self.envelope.gains(inputs, hidden, batch["real_step"])
            + 4 * self.retake(hidden).float()
        )
        errors = F.smooth_l1_loss(change, batch["real_change"], reduction="none", beta=3)
        gains = self.envelope.gains(inputs, hidden, batch["step"])
        terms = {
            "likeness": masked_mean(errors, batch["real_weights"]),
            "flutter": gains.diff(dim=1).square().mean(),
            "ripple": gains.diff(n=2, dim=2).square().mean(),
            "size": gains.square().mean(),
        }
        if weights.arousal or weights.valence or weights.emotion:
            terms |= self._misses(gains, batch)
        return {name: getattr(weights, name) * term for name, term in terms.items()}

    def _misses(self, gains: torch.Tensor, batch: Batch) -> Terms:
        """How far the steering recognizer hears the conversions from their targets."""
        voice = batch["voice"]
        colour = self.training * _COLOUR_DB * torch.randn(len(voice), 1, BANDS, device=voice.device)
        filtered = apply_band_gains(
            voice, SPEECH_RATE, gains + F.interpolate(colour, ENVELOPE_BANDS, mode="linear")
        )
        louder = (active_power(frame_power(voice)) + 1e-12) / (
            active_power(frame_power(filtered)) + 1e-12
        )
        decibels = torch.empty_like(voice[:, :1]).uniform_(*_NOISE_DB)
        noise = self.training * torch.randn_like(voice) * 10 ** (decibels / 20)
        if self.steering.config:
            self.steering.network.train(self.training)  # its dropout makes many listeners of one
        ratings, logits = self.steering.outputs(
            normalise_power(filtered * louder.sqrt() + batch["background"]) + noise
        )
        # Each head must agree on its own, which is harder to cheat than their mean.
        errors = (
            (ratings[:, : self.dataset.recipe.heads, :2] - batch["ratings"][:, None])
            .square()
            .mean((0, 1))
        )
        terms = {
            "arousal": errors[0],
            "valence": errors[1] * ("valence" in self.steering.dimensions),
        }
        if logits.shape[-1]:
            categories = batch["category"].clamp(min=0)[:, None].expand(logits.shape[:2])
            surprise = F.cross_entropy(logits.mT, categories, reduction="none").mean(1)
            terms["emotion"] = (surprise * (batch["category"] != NO_CATEGORY)).mean()
        return terms
