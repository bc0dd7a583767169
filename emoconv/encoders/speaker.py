"""Speaker embeddings: an x-vector, or the statistics of one layer of any encoder."""

import math
from functools import cache
from typing import Any

import torch
from pydantic import NonNegativeInt
from torch.nn import functional as F

from emoconv.dsp.power import normalise_power
from emoconv.encoders.encoder_pass import EncoderPass, Speech
from emoconv.encoders.pretrained import CheckpointName, load_frozen, pinned
from emoconv.encoders.speech import (
    EncoderSettings,
    SpeechEncoder,
    equal_windows,
    standardise,
    wants_standardised_input,
)
from emoconv.util.settings import Settings

_WINDOW_SECONDS = 10
_SHORTEST_XVECTOR_SAMPLES = 8000  # its last layers span 5,200


class SpeakerSettings(Settings):
    name: CheckpointName
    layer: NonNegativeInt | None = None  # None: the checkpoint has an x-vector head


class SpeakerEncoder:
    def __init__(self, settings: SpeakerSettings, device: torch.device | str = "cpu") -> None:
        self.settings, self.device = settings, torch.device(device)
        self.encoder: SpeechEncoder | None = None
        if settings.layer is None:
            self._xvector = _load_xvector(pinned(settings.name), self.device)
            self._standardises = wants_standardised_input(settings.name)
        else:
            layer = EncoderSettings(name=settings.name, layers=(settings.layer,))
            self.encoder = SpeechEncoder(layer, device)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings, self.device)

    @torch.no_grad()
    def __call__(self, speech: Speech) -> torch.Tensor:
        """(time,) at 16 kHz -> (width,) of unit length."""
        trimmed = EncoderPass.of(speech).trimmed
        windows = equal_windows(trimmed.samples, _WINDOW_SECONDS)
        passes = [trimmed] if len(windows) == 1 else map(EncoderPass, windows)
        return F.normalize(torch.stack([*map(self._embed, passes)]).mean(0), dim=0)

    def _embed(self, window: EncoderPass) -> torch.Tensor:
        if self.encoder:
            frames = window.states(self.encoder)[0, 0].float()
            return torch.cat([frames.mean(0), frames.std(0)])
        speech = normalise_power(window.speech[0].to(self.device))
        speech = speech.repeat(math.ceil(_SHORTEST_XVECTOR_SAMPLES / len(speech)))
        speech = standardise(speech) if self._standardises else speech
        return self._xvector(speech[None]).embeddings[0].float()


@cache
def _load_xvector(name: str, device: torch.device) -> Any:
    from transformers import AutoModelForAudioXVector

    return load_frozen(AutoModelForAudioXVector, name).to(device)
