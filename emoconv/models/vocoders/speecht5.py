"""SpeechT5's pretrained HiFi-GAN."""

import math

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import Pitch
from emoconv.dsp.mel import Mel
from emoconv.encoders.pretrained import load_frozen
from emoconv.errors import EmoconvError
from emoconv.models.pieces import in_pieces
from emoconv.models.vocoders.base import Vocoder, VocoderSettings

_REACH = 32  # mel frames


class SpeechT5Vocoder(Vocoder):
    def __init__(self, settings: VocoderSettings, mel: Mel, device: torch.device) -> None:
        from transformers import SpeechT5HifiGan

        self._model = load_frozen(SpeechT5HifiGan, settings.vocoder).to(device)
        self._hop = mel.hop
        config = self._model.config
        made_for = config.sampling_rate, config.model_in_dim, math.prod(config.upsample_rates)
        if made_for != (SPEECH_RATE, mel.bands, mel.hop):
            raise EmoconvError(
                f"{settings.vocoder}: is not for {mel.bands} bands at 16 kHz and a hop of {mel.hop}"
            )

    @torch.no_grad()
    def __call__(
        self, mels: torch.Tensor, pitch: Pitch | None, random: np.random.Generator
    ) -> torch.Tensor:
        decimal = mels[None] / math.log(10)
        return in_pieces(lambda span: self._model(decimal[:, span]), len(mels), _REACH, self._hop)[
            0
        ]
