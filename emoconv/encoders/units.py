"""Content units: each 20 ms frame of an encoder becomes the number of its nearest centroid."""

from collections.abc import Iterator

import torch
from pydantic import Field, NonNegativeInt

from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.pretrained import CheckpointName
from emoconv.encoders.speech import EncoderSettings, SpeechEncoder
from emoconv.util.settings import Settings


class UnitSettings(Settings):
    name: CheckpointName
    layer: NonNegativeInt
    clusters: int = Field(default=100, ge=2)
    window_seconds: float = Field(default=20.0, ge=1, le=30)
    centred: bool = False  # takes each window's mean off, and much of the voice and room with it


class UnitEncoder:
    def __init__(self, settings: UnitSettings, device: torch.device | str = "cpu") -> None:
        self.settings = settings
        layer = EncoderSettings(
            name=settings.name, layers=(settings.layer,), window_seconds=settings.window_seconds
        )
        self.encoder = SpeechEncoder(layer, device)
        self.width = self.encoder.width

    def frames(self, speech: EncoderPass) -> Iterator[torch.Tensor]:
        """(frames, width) for each window."""
        for states in speech.windows(self.encoder):
            frames = states[0, 0].float()
            yield frames - frames.mean(0) if self.settings.centred else frames

    def __call__(self, speech: EncoderPass, codebook: torch.Tensor) -> torch.Tensor:
        """(time // 320,) numbers of the nearest rows of `codebook` (clusters, width)."""
        nearest = [
            torch.cdist(frames, codebook.to(frames.device)).argmin(-1)
            for frames in self.frames(speech)
        ]
        return torch.cat(nearest)


def deduplicate(units: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """[1, 1, 2, 2, 2, 1] -> the units [1, 2, 1] and their durations [2, 3, 1] in frames."""
    distinct, durations = torch.unique_consecutive(units, return_counts=True)
    return distinct, durations
