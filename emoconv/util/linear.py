"""Frozen linear layers through oneDNN. torch's own use MKL, which is half as fast on AMD."""

import platform
from functools import cache
from typing import Any

import torch
from torch import nn

from emoconv.util.devices import Network

_AVAILABLE = platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()


@cache
def has_fast_bf16() -> bool:
    """Whether this CPU multiplies in bfloat16 itself; others imitate that, slowly."""
    return _AVAILABLE and (
        torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    )


def _product(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
    ) -> torch.Tensor:
        context.weight = weight
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return gradient @ context.weight, None, None


class _FrozenLinear(nn.Linear):
    halved: tuple[torch.Tensor, torch.Tensor | None] | None = (
        None  # autocast would cast at each call
    )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.weight.requires_grad or inputs.device.type != "cpu":
            return super().forward(inputs)
        if not torch.is_autocast_enabled("cpu"):
            return _Product.apply(inputs, self.weight, self.bias)
        if not has_fast_bf16():
            return super().forward(inputs)
        bias = self.bias
        self.halved = self.halved or (
            self.weight.bfloat16(),
            bias if bias is None else bias.bfloat16(),
        )
        return _Product.apply(inputs.bfloat16(), *self.halved)


def freeze(network: Network) -> Network:
    """In evaluation mode and without gradients of its own. Those of its inputs still flow."""
    for module in network.modules():
        if _AVAILABLE and type(module) is nn.Linear:
            module.__class__ = _FrozenLinear
    return network.eval().requires_grad_(False)
