"""The score model's U-Net, after DiffVC's (Popov et al., 2022)."""

from typing import Literal

import torch
from pydantic import Field, PositiveInt
from torch import nn
from torch.nn import functional as F

from emoconv.util.settings import Settings

_GROUPS = 8
_HEADS = 4
_TIME_FREQUENCIES = 32

Kernel = tuple[int, int]  # over bands and frames


class UnetSettings(Settings):
    width: int = Field(default=256, gt=0, multiple_of=_GROUPS)
    multipliers: tuple[PositiveInt, ...] = Field(default=(1, 2, 4), min_length=1, max_length=5)
    # A sequence has the mel bands as its channels, and costs far less than an image.
    layout: Literal["image", "sequence"] = "image"
    attention: PositiveInt = 32  # the width of a head


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, condition_width: int, kernel: Kernel) -> None:
        super().__init__()
        self.first, self.second = (
            nn.Sequential(
                nn.Conv2d(width, outputs, kernel, padding="same"),
                nn.GroupNorm(_GROUPS, outputs),
                nn.SiLU(),
            )
            for width in (inputs, outputs)
        )
        self.condition = nn.Linear(condition_width, outputs)
        self.skip = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, hidden: torch.Tensor, condition: torch.Tensor) -> torch.Tensor:
        shifted = self.first(hidden) + self.condition(condition)[..., None, None]
        return self.skip(hidden) + self.second(shifted)


class LinearAttention(nn.Module):
    def __init__(self, width: int, head_width: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(width, 3 * _HEADS * head_width, 1, bias=False)
        self.output = nn.Conv2d(_HEADS * head_width, width, 1)
        self.gain = nn.Parameter(torch.zeros(()))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        projected = self.project(hidden).flatten(2).unflatten(1, (3, _HEADS, -1))
        queries, keys, values = projected.unbind(1)
        attended = (values @ keys.softmax(-1).mT) @ queries
        return hidden + self.gain * self.output(
            attended.flatten(1, 2).unflatten(2, hidden.shape[2:])
        )


class Stage(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: Kernel, settings: UnetSettings) -> None:
        super().__init__()
        self.first = Residual(inputs, outputs, settings.width, kernel)
        self.second = Residual(outputs, outputs, settings.width, kernel)
        self.attention = LinearAttention(outputs, settings.attention)

    def forward(self, hidden: torch.Tensor, condition: torch.Tensor) -> torch.Tensor:
        return self.attention(self.second(self.first(hidden, condition), condition))


class Unet(nn.Module):
    def __init__(self, bands: int, condition_width: int, settings: UnetSettings) -> None:
        super().__init__()
        self.image, width = settings.layout == "image", settings.width
        kernel, self.stride, channels = (
            ((3, 3), (2, 2), 1) if self.image else ((1, 3), (1, 2), bands)
        )
        widths = [width * each for each in settings.multipliers]
        self.condition = nn.Sequential(
            nn.Linear(2 * _TIME_FREQUENCIES + condition_width, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, width),
            nn.SiLU(),
        )
        self.first = nn.Conv2d(2 * channels, width, 1)
        self.down = nn.ModuleList(
            Stage(inputs, outputs, kernel, settings)
            for inputs, outputs in zip([width, *widths], widths, strict=False)
        )
        self.up = nn.ModuleList(
            Stage(widths[index + 1] + widths[index], widths[index], kernel, settings)
            for index in reversed(range(len(widths) - 1))
        )
        self.last = nn.Conv2d(widths[0], channels, 1)
        nn.init.normal_(self.last.weight, std=0.002)

    def forward(
        self,
        offsets: torch.Tensor,
        prior: torch.Tensor,
        time: torch.Tensor,
        condition: torch.Tensor,
    ) -> torch.Tensor:
        """Two (batch, frames, bands), (batch,) and (batch, width) -> (batch, frames, bands)."""
        angles = time[:, None] * torch.logspace(0, 2.5, _TIME_FREQUENCIES, device=time.device)
        condition = self.condition(torch.cat([angles.sin(), angles.cos(), condition], dim=1))
        hidden = torch.stack([offsets.mT, prior.mT], dim=1)
        hidden = self.first(hidden if self.image else hidden.flatten(1, 2)[:, :, None])
        skips = []
        for index, stage in enumerate(self.down):
            hidden = F.avg_pool2d(hidden, self.stride, ceil_mode=True) if index else hidden
            skips.append(hidden := stage(hidden, condition))
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            hidden = F.interpolate(hidden, scale_factor=self.stride)
            hidden = hidden[..., : skip.shape[2], : skip.shape[3]]
            hidden = stage(torch.cat([hidden, skip], dim=1), condition)
        return self.last(hidden).flatten(1, 2).mT.float()
