"""Choosing where models run."""

from datetime import timedelta
from typing import TYPE_CHECKING

import torch

from emoconv.errors import EmoconvError, first_line

if TYPE_CHECKING:
    from accelerate import Accelerator

# For other processes. After an interruption, one of them may have all the work that is left.
_LONGEST_WAIT = timedelta(days=7)


def pick_device(name: torch.device | str | None) -> torch.device:
    """Without a name, CUDA or Apple's GPU where there is one. It must then work."""
    try:
        device = torch.device(name or _best_device())
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # as torch's backends variously do
        raise EmoconvError(
            f"the device {name or _best_device()} cannot be used: {first_line(error)}"
        ) from error
    return device


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def join_processes(cpu: bool = False, mixed_precision: str | None = None) -> "Accelerator":
    """With the others that a launcher started. On a CPU, Accelerate joins them only if told."""
    from accelerate import Accelerator, InitProcessGroupKwargs

    cpu = cpu or not torch.accelerator.is_available()
    group = InitProcessGroupKwargs(timeout=_LONGEST_WAIT)
    return Accelerator(cpu=cpu, mixed_precision=mixed_precision, kwargs_handlers=[group])
