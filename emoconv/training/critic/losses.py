"""The critic's own losses. Speech is (batch, time) at 16 kHz."""

import torch

from emoconv.dsp.mel import Mel, log_mel

_ENVELOPE = Mel(fft_size=512, bands=32, floor=1e-4)
_FLUTTER_WEIGHT = 3.0


def change(converted: torch.Tensor, rebuilt: torch.Tensor) -> torch.Tensor:
    """How far and how unsteadily a conversion's spectrum moves from the rebuilt speech's."""
    moved = log_mel(converted, _ENVELOPE) - log_mel(rebuilt.detach(), _ENVELOPE)
    return moved.square().mean() + _FLUTTER_WEIGHT * moved.diff(dim=1).square().mean()


def encoder(distance: torch.Tensor) -> torch.Tensor:
    """From the real speech's features to the rebuilt one's, in deviations.

    A mel loss makes every sound its blunt average. An encoder notices when that blurs a word.
    """
    return distance.square().mean()
