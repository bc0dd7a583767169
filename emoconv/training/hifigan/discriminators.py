"""HiFi-GAN's period and scale discriminators (Kong et al., 2020)."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm, weight_norm

from emoconv.models.generators.upsampling import SLOPE
from emoconv.training.engine.task import Batch, Terms
from emoconv.training.hifigan import losses
from emoconv.training.hifigan.losses import Activations
from emoconv.training.hifigan.recipe import DiscriminatorSettings

Layer = tuple[int, int, int, int]  # channels, kernel, stride, groups

_PERIOD_LAYERS = ((32, 5, 3, 1), (128, 5, 3, 1), (512, 5, 3, 1), (1024, 5, 3, 1), (1024, 5, 1, 1))
_SCALE_LAYERS = (
    (128, 15, 1, 1),
    (128, 41, 2, 4),
    (256, 41, 2, 16),
    (512, 41, 4, 16),
    (1024, 41, 4, 16),
    (1024, 41, 1, 16),
    (1024, 5, 1, 1),
)


class Discriminator(nn.Module):
    """Convolutions along time, on each of the `period` phases of a signal apart."""

    def __init__(
        self,
        period: int,
        layers: Sequence[Layer],
        narrowing: int,
        norm: Callable[[nn.Module], nn.Module] = weight_norm,
    ) -> None:
        super().__init__()
        self.period, self.layers, inputs = period, nn.ModuleList(), 1
        for channels, kernel, stride, groups in (*layers, (narrowing, 3, 1, 1)):
            outputs = channels // narrowing
            groups = math.gcd(inputs, outputs, max(groups // narrowing, 1))
            self.layers.append(
                norm(
                    nn.Conv2d(
                        inputs, outputs, (1, kernel), (1, stride), (0, kernel // 2), groups=groups
                    )
                )
            )
            inputs = outputs

    def forward(self, speech: torch.Tensor) -> Activations:
        """(batch, time)."""
        speech = F.pad(speech[:, None], (0, -speech.shape[1] % self.period), mode="reflect")
        hidden = speech.unflatten(2, (-1, self.period)).mT
        activations = []
        *inner, last = self.layers
        for layer in inner:
            hidden = F.leaky_relu(
                layer(hidden.contiguous(memory_format=torch.channels_last)), SLOPE
            )
            activations.append(hidden)
        return [*activations, last(hidden).float()]


class Discriminators(nn.Module):
    def __init__(self, settings: DiscriminatorSettings) -> None:
        super().__init__()
        self.periods = nn.ModuleList(
            Discriminator(period, _PERIOD_LAYERS, settings.narrowing) for period in settings.periods
        )
        self.scales = nn.ModuleList(
            Discriminator(
                1, _SCALE_LAYERS, settings.narrowing, weight_norm if index else spectral_norm
            )
            for index in range(settings.scales)
        )

    def _listen(self, speech: torch.Tensor) -> list[Activations]:
        outputs = [discriminator(speech) for discriminator in self.periods]
        for discriminator in self.scales:
            outputs.append(discriminator(speech))
            speech = F.avg_pool1d(speech, 4, 2, padding=2)
        return outputs

    def forward(self, batch: Batch) -> Terms:
        """Their own loss, on `real` and `generated` speech, each (batch, time)."""
        outputs = self._listen(torch.cat([batch["real"], batch["generated"]]))
        errors = [losses.discriminator(*activations[-1].chunk(2)) for activations in outputs]
        return {"discriminators": torch.stack(errors).sum()}

    def generator_losses(
        self, real: torch.Tensor, generated: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The adversarial and the feature-matching loss."""
        with torch.no_grad():
            wanted = self._listen(real)
        outputs = self._listen(generated)
        return losses.adversarial(outputs), losses.feature_matching(outputs, wanted)
