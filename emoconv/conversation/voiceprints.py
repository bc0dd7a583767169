"""Speaker embeddings of a second or two that emotion moves little.

GE2E's embedding is joined by the long-term spectrum, and both are whitened by how they vary within
one speaker (Hatch et al., 2006).
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from emoconv.dsp.mel import Mel, log_mel
from emoconv.encoders.ge2e import Ge2e
from emoconv.store import BUNDLED, open_model

MODEL = "speaker-whitening"

_MEL = Mel(fft_size=512, hop=160, bands=64)
_WIDTH = 256 + 3 * _MEL.bands
_SPECTRUM_WEIGHT = 1.5
_QUIET_SHARE = 0.4
_RIDGE = 1.1e-3


class Voiceprints(nn.Module):
    whitening: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self._encode = Ge2e().of_pieces  # a bound method, so that its weights are not stored here
        self.register_buffer("whitening", torch.eye(_WIDTH))

    @classmethod
    def bundled(cls) -> "Voiceprints":
        open_model(BUNDLED / MODEL).fill(voiceprints := cls())
        return voiceprints

    def forward(self, speeches: Sequence[np.ndarray]) -> torch.Tensor:
        """Each (time,) at 16 kHz -> (pieces, width)."""
        spectra = _SPECTRUM_WEIGHT * torch.stack([*map(_spectrum, speeches)])
        return torch.cat([self._encode(speeches), spectra], 1) @ self.whitening

    def fit(self, speakers: Sequence[torch.Tensor]) -> None:
        """From each speaker's unwhitened (pieces, width). Their pieces then stray by 1."""
        strays = torch.cat([each - each.mean(0) for each in speakers]).double()
        variances, axes = torch.linalg.eigh(strays.T @ strays / len(strays))
        whitening = axes / (variances + _RIDGE).sqrt()
        self.whitening.copy_(whitening / (strays @ whitening).square().sum(1).mean().sqrt())


def _spectrum(speech: np.ndarray) -> torch.Tensor:
    """The mean and deviation of its louder log mels, and the mean of the rest."""
    mels = log_mel(torch.from_numpy(speech / (speech.std() + 1e-9))[None], _MEL)[0]
    ranked = mels[mels.exp().sum(1).argsort()]
    quiet, loud = ranked.tensor_split([round(_QUIET_SHARE * len(ranked))])
    return torch.cat([loud.mean(0), loud.std(0), quiet.mean(0)])
