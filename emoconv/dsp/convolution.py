"""A convolution as one matrix product.

On a CPU, torch prepares a kernel for each new length, which takes longer than a phrase's sums.
"""

import torch
from torch.nn import functional as F


def convolve(
    frames: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    stride: int = 1,
    dilation: int = 1,
    padding: str = "constant",
) -> torch.Tensor:
    """(batch, length, inputs) -> (batch, length / stride, outputs), by a `Conv1d`'s odd kernel."""
    reach = dilation * (weight.shape[-1] // 2)
    padded = F.pad(frames, (0, 0, reach, reach), padding)
    windows = padded.unfold(1, 2 * reach + 1, stride)[..., ::dilation]
    return F.linear(windows.flatten(2), weight.flatten(1), bias)
