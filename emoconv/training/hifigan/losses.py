"""The losses of HiFi-GAN resynthesis. The equations are those of Raj Prabhu et al. (2023).

Their eq. 6 is the weighted sum of `adversarial`, `feature_matching`, `reconstruction` and
`recognizer`. Speech is (batch, time) at 16 kHz.
"""

from collections.abc import Sequence

import torch
from torch.nn import functional as F

from emoconv.dsp.mel import Mel, log_mel
from emoconv.training.engine.losses import concordance

Activations = list[torch.Tensor]  # of each layer of one discriminator; the last are its verdicts


def adversarial(generated: Sequence[Activations]) -> torch.Tensor:
    """Eq. 1, summed over the discriminators."""
    return torch.stack([(1 - layers[-1]).square().mean() for layers in generated]).sum()


def discriminator(real: torch.Tensor, generated: torch.Tensor) -> torch.Tensor:
    """Eq. 2, from one discriminator's verdicts. Their sum is eq. 7."""
    return (1 - real).square().mean() + generated.square().mean()


def reconstruction(generated: torch.Tensor, real: torch.Tensor, mel: Mel) -> torch.Tensor:
    """Eq. 3: the L1 distance of their log-mel spectrograms."""
    return F.l1_loss(log_mel(generated, mel), log_mel(real, mel))


def feature_matching(generated: Sequence[Activations], real: Sequence[Activations]) -> torch.Tensor:
    """Eq. 4, summed over the discriminators."""
    distances = [
        F.l1_loss(of_generated, of_real)
        for layers in zip(generated, real, strict=True)
        for of_generated, of_real in zip(*layers, strict=True)
    ]
    return torch.stack(distances).sum()


def recognizer(heard: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Eq. 5: 1 less the CCC of the levels heard (batch, heads) with the clips' (batch,)."""
    return 1 - concordance(heard, labels[:, None]).mean()


def aligner(logits: torch.Tensor, units: torch.Tensor) -> torch.Tensor:
    """Not in the papers: the aligner's (batch, frames, clusters) learn k-means' units."""
    return F.cross_entropy(logits.mT, units)
