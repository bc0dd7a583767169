"""A running average of a network's weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


class Average:
    def __init__(self, network: nn.Module, decay: float) -> None:
        self._own = [each.detach() for each in network.parameters()]
        self._decay = decay
        self.weights = [each.clone() for each in self._own]

    def update(self, step: int) -> None:
        """It forgets faster at first, or the untrained weights would linger."""
        decay = min(self._decay, step / (step + 9))
        torch._foreach_lerp_(self.weights, self._own, 1 - decay)

    def restore(self, weights: list[torch.Tensor] | None) -> None:
        """A run that had no average begins one."""
        torch._foreach_copy_(self.weights, weights or self._own)

    @contextmanager
    def in_place_of_the_weights(self) -> Iterator[None]:
        trained = [each.clone() for each in self._own]
        torch._foreach_copy_(self._own, self.weights)
        try:
            yield
        finally:
            torch._foreach_copy_(self._own, trained)
