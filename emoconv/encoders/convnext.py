"""ConvNeXt blocks along time, as in Vocos (Siuzdak, 2024)."""

import torch
from torch import nn

_KERNEL = 7


class Block(nn.Module):
    def __init__(self, width: int, scale: float) -> None:
        super().__init__()
        self.over_time = nn.Conv2d(width, width, (1, _KERNEL), padding="same", groups=width)
        self.over_channels = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.scale = nn.Parameter(torch.full((width,), scale))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        mixed = self.over_time(hidden[:, None].permute(0, 3, 1, 2))[:, :, 0].mT
        return hidden + self.scale * self.over_channels(mixed)


class ConvNext(nn.Sequential):
    """(batch, frames, width), in and out."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__(*(Block(width, layers**-0.5) for _ in range(layers)), nn.LayerNorm(width))
        self.reach = layers * (_KERNEL // 2)  # frames to either side
