"""The GE2E speaker encoder (Wan et al., 2018) with Resemblyzer's weights and settings, but without
its trimming of pauses.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from emoconv.dsp.mel import Mel, mel_filters, spectrum
from emoconv.store import BUNDLED, open_model

MODEL = "speaker-ge2e"

_HOP, _PIECE_FRAMES, _PIECE_STEP, _LEAST_COVERAGE, _LEAST_DBFS = 160, 160, 77, 0.75, -30.0
_MEL = Mel(fft_size=400, hop=_HOP, bands=40)


class Ge2e(nn.Module):
    def __init__(self, device: torch.device | str = "cpu") -> None:
        super().__init__()
        self.lstm = nn.LSTM(40, 256, 3, batch_first=True)
        self.linear = nn.Linear(256, 256)
        stored = open_model(BUNDLED / MODEL)
        stored.fill(self)
        self.version = stored.digest
        self.to(device)

    def forward(self, speech: np.ndarray) -> torch.Tensor:
        """(time,) at 16 kHz -> (256,) of unit length."""
        speech = speech * max(10 ** (_LEAST_DBFS / 20) / (float(speech.std()) + 1e-9), 1)
        frames = len(speech) // _HOP + 1
        starts = list(range(0, max(frames - _PIECE_FRAMES + _PIECE_STEP + 1, 1), _PIECE_STEP))
        if starts[1:] and len(speech) / _HOP - starts[-1] < _LEAST_COVERAGE * _PIECE_FRAMES:
            starts.pop()
        speech = np.pad(speech, (0, max((starts[-1] + _PIECE_FRAMES) * _HOP - len(speech), 0)))
        mel = _mel(speech)
        pieces = [mel[start : start + _PIECE_FRAMES] for start in starts]
        return F.normalize(self._embed(pieces).mean(0), dim=0)

    def of_pieces(self, speeches: Sequence[np.ndarray]) -> torch.Tensor:
        """Each (time,) of a second or two, and at any volume -> (pieces, 256)."""
        level = 10 ** ((_LEAST_DBFS + 5) / 20)
        return self._embed([_mel(each * level / (float(each.std()) + 1e-9)) for each in speeches])

    @torch.no_grad()
    def _embed(self, mels: Sequence[torch.Tensor]) -> torch.Tensor:
        padded = nn.utils.rnn.pad_sequence(list(mels), batch_first=True).to(self.linear.weight)
        last = self.lstm(padded)[0][range(len(mels)), [len(each) - 1 for each in mels]]
        return F.normalize(self.linear(last).relu())


def _mel(speech: np.ndarray) -> torch.Tensor:
    """(frames, bands) of power, as it was trained on."""
    padded = F.pad(torch.from_numpy(speech), (2 * _HOP, 2 * _HOP))
    return spectrum(padded[None], _MEL)[0, 2:-2].abs().square() @ mel_filters(_MEL, padded.device)
