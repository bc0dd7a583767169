"""Loss terms that several tasks use."""

import torch
from accelerate.utils import gather
from torch import distributed


def from_all_processes(values: torch.Tensor) -> torch.Tensor:
    """(batch, ...) -> (processes * batch, ...), for a loss that is not a mean over clips.

    Every process must call it. The gradient reaches this process's own rows, enlarged to undo
    the averaging over processes that follows.
    """
    if not distributed.is_initialized():
        return values
    count = distributed.get_world_size()
    fixed = values.detach().contiguous()
    shares = list(gather(fixed).chunk(count))
    shares[distributed.get_rank()] = fixed + count * (values - fixed)
    return torch.cat(shares)


def concordance(predicted: torch.Tensor, actual: torch.Tensor) -> torch.Tensor:
    """Lin's CCC along the first axis, differentiable. 0 where the labels are all equal."""
    gap = predicted.mean(0) - actual.mean(0)
    predicted = predicted - predicted.mean(0)
    actual = actual - actual.mean(0)
    spread = predicted.square().mean(0) + actual.square().mean(0) + gap.square()
    return 2 * (predicted * actual).mean(0) / (spread + 1e-8)


def masked_mean(values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """0, with a gradient of 0, where the mask selects nothing."""
    return (values * mask).sum() / mask.sum().clamp(min=1)
