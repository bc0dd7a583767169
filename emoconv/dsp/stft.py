"""Short-time spectra for filtering: Hann windows that overlap by three quarters."""

import torch
from scipy.fft import next_fast_len
from torch.nn import functional as F

HOPS_A_WINDOW = 4


def fast_hop(seconds: float, rate: int) -> int:
    """About so long, in samples, and quick to transform."""
    return int(next_fast_len(round(seconds * rate), real=True))


def spectra_of(samples: torch.Tensor, hop: int) -> torch.Tensor:
    """(..., time) -> complex (..., time // hop + 1, 2 hop + 1). Window i is centred on i hops."""
    size = HOPS_A_WINDOW * hop
    windows = F.pad(samples, (size // 2, size // 2)).unfold(-1, size, hop)
    return torch.fft.rfft(windows * torch.hann_window(size, device=samples.device))


def samples_of(spectra: torch.Tensor, length: int) -> torch.Tensor:
    """Back to (..., length). It gives what `torch.istft` gives, and sooner."""
    windows = torch.fft.irfft(spectra)
    window = torch.hann_window(windows.shape[-1], device=spectra.device)
    overlaps = _added_up(window.square().expand(windows.shape[-2], -1), length)
    return _added_up(windows * window, length) / overlaps


def _added_up(windows: torch.Tensor, length: int) -> torch.Tensor:
    """(..., windows, size), each a hop after the last -> (..., length)."""
    *batch, count, size = windows.shape
    total = windows.new_zeros(*batch, count + HOPS_A_WINDOW - 1, size // HOPS_A_WINDOW)
    for index, quarter in enumerate(windows.chunk(HOPS_A_WINDOW, dim=-1)):
        total[..., index : index + count, :] += quarter
    return total.flatten(-2)[..., size // 2 : size // 2 + length]
