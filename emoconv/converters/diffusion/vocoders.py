"""From log mels (frames, bands) to speech (time,) at 16 kHz."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE
from emoconv.converters.diffusion.network import Output
from emoconv.converters.diffusion.sampling import Pitch
from emoconv.converters.resynthesis import in_pieces
from emoconv.converters.source_filter import source_inputs
from emoconv.converters.vocoder import load_vocoder
from emoconv.dsp.f0 import HOPS_A_FRAME
from emoconv.dsp.mel import Mel, mel_filters, spectrum
from emoconv.encoders.pretrained import load_frozen
from emoconv.errors import EmoconvError
from emoconv.util.devices import placed

_SPEECHT5_REACH = 32
_ITERATIONS = 32
_MOMENTUM = 0.9
_LOUDEST_LOG_MEL = 4.0  # above any signal within full scale


class SpeechT5Vocoder:
    def __init__(self, name: str, mel: Mel, device: torch.device) -> None:
        from transformers import SpeechT5HifiGan

        self._model, self._hop = load_frozen(SpeechT5HifiGan, name).to(device), mel.hop
        config = self._model.config
        made = config.sampling_rate, config.model_in_dim, math.prod(config.upsample_rates)
        if made != (SPEECH_RATE, mel.bands, mel.hop):
            raise EmoconvError(
                f"{name}: is not for {mel.bands} bands at 16 kHz and a hop of {mel.hop}"
            )

    @torch.no_grad()
    def __call__(self, mels: torch.Tensor) -> torch.Tensor:
        decimal = mels[None] / math.log(10)
        speech = in_pieces(
            lambda span: self._model(decimal[:, span]), len(mels), _SPEECHT5_REACH, self._hop
        )
        return speech[0]


class SourceFilterVocoder:
    def __init__(self, name: str, mel: Mel, device: torch.device) -> None:
        self._model = placed(load_vocoder(name), device)
        if self._model.config.mel != mel:
            raise EmoconvError(f"{name}: is for another kind of mel spectrogram")

    @torch.no_grad()
    def __call__(
        self, mels: torch.Tensor, pitch: Pitch, random: np.random.Generator
    ) -> torch.Tensor:
        source = source_inputs(*pitch, random, self._model.config.generator)
        model, frames = self._model, len(source["pitch"])
        each_frame = model.at_hops(
            mels.clamp(max=_LOUDEST_LOG_MEL), HOPS_A_FRAME * frames
        ).unflatten(0, (frames, -1))

        def piece(span: slice) -> torch.Tensor:
            own = {name: each[None, span].to(mels.device) for name, each in source.items()}
            return model(each_frame[None, span].flatten(1, 2), **own)

        return in_pieces(piece, frames, model.generator.reach, FRAME_SAMPLES)[0]


def griffin_lim(mels: torch.Tensor, mel: Mel) -> torch.Tensor:
    """With momentum (Perraudin et al., 2013). It needs no weights, and sounds rough."""
    filters = mel_filters(mel, mels.device)
    with torch.autocast(mels.device.type, enabled=False):
        magnitudes = (mels.clamp(max=_LOUDEST_LOG_MEL).exp() @ filters.pinverse()).clamp(min=0)
    window = torch.hann_window(mel.fft_size, device=mels.device)

    def speech_of(phases: torch.Tensor) -> torch.Tensor:
        return torch.istft((magnitudes * phases.sgn()).mT, mel.fft_size, mel.hop, window=window)

    start = torch.randn(
        magnitudes.shape, dtype=torch.cfloat, generator=torch.Generator().manual_seed(0)
    )
    ahead = earlier = start.to(mels.device)
    for _ in range(_ITERATIONS):
        consistent = spectrum(speech_of(ahead), mel)
        ahead, earlier = consistent + _MOMENTUM * (consistent - earlier), consistent
    return speech_of(ahead)


def vocoder_for(
    output: Output, mel: Mel, device: torch.device
) -> Callable[[torch.Tensor], torch.Tensor] | SourceFilterVocoder:
    if output.kind == "speecht5":
        return SpeechT5Vocoder(output.vocoder, mel, device)
    if output.kind == "source-filter":
        return SourceFilterVocoder(output.model, mel, device)
    return partial(griffin_lim, mel=mel)
