"""A mel vocoder that learns on a CPU: the source-filter generator, told the spectrum and the F0."""

import numpy as np
import torch
from torch import nn

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE
from emoconv.dsp.bands import at_frames, band_shapes
from emoconv.dsp.f0 import F0_HOP, HOPS_A_FRAME, Pitch
from emoconv.dsp.mel import LOG_MEL_SPREAD, SPEECHT5_MEL, USUAL_LOG_MEL, Mel, mel_filters
from emoconv.errors import EmoconvError
from emoconv.models.generators.source_filter import SourceFilterSettings
from emoconv.models.pieces import in_pieces
from emoconv.models.vocoders.base import LOUDEST_LOG_MEL, Vocoder, VocoderSettings
from emoconv.store import open_model
from emoconv.util.devices import placed
from emoconv.util.settings import Settings

KIND = "vocoder"


class VocoderConfig(Settings):
    mel: Mel = SPEECHT5_MEL
    generator: SourceFilterSettings


class VocoderNetwork(nn.Module):
    to_bands: torch.Tensor

    def __init__(self, config: VocoderConfig) -> None:
        super().__init__()
        self.config, mel = config, config.mel
        self.generator = config.generator.build(HOPS_A_FRAME * mel.bands)
        shapes = band_shapes(mel.fft_size, SPEECH_RATE, config.generator.bands)
        # Wider than the harmonics' spacing: those come from the source, not from the filter.
        weights = mel_filters(mel, torch.device("cpu")).T @ shapes @ _blur(shapes.shape[1])
        self.register_buffer("to_bands", weights / weights.sum(0), persistent=False)

    def at_hops(self, mels: torch.Tensor, hops: int) -> torch.Tensor:
        """Log mels (..., mel frames, bands) -> (..., hops, bands), one each 10 ms."""
        return at_frames(
            mels, torch.arange(hops, dtype=torch.float64) * F0_HOP / self.config.mel.hop
        )

    def forward(
        self, mels: torch.Tensor, pitch: torch.Tensor, source: torch.Tensor
    ) -> torch.Tensor:
        """Log mels `at_hops`, and batches of its `excitation` -> (batch, frames * 320)."""
        inputs = ((mels - USUAL_LOG_MEL) / LOG_MEL_SPREAD).reshape(*pitch.shape[:2], -1)
        with torch.autocast(mels.device.type, enabled=False):
            envelope = (mels.exp() @ self.to_bands).log()
        return self.generator(inputs, pitch, source, envelope)


def _blur(bands: int) -> torch.Tensor:
    places = torch.arange(float(bands))
    deviations = (3.0 - places / 10).clamp(min=0.7)
    return (-0.5 * ((places[:, None] - places) / deviations).square()).exp()


def load_vocoder(name: str, mel: Mel) -> VocoderNetwork:
    network = open_model(name, KIND).network(VocoderNetwork, VocoderConfig)
    if network.config.mel != mel:
        raise EmoconvError(f"{name}: is for another kind of mel spectrogram")
    return network


class SourceFilterVocoder(Vocoder):
    uses_pitch = True

    def __init__(self, settings: VocoderSettings, mel: Mel, device: torch.device) -> None:
        self._network = placed(load_vocoder(settings.model, mel), device)

    @torch.no_grad()
    def __call__(
        self, mels: torch.Tensor, pitch: Pitch | None, random: np.random.Generator
    ) -> torch.Tensor:
        assert pitch
        network = self._network
        frames = len(pitch.log_f0) // HOPS_A_FRAME
        excitation = network.config.generator.excitation(pitch, random)
        at_hops = network.at_hops(mels.clamp(max=LOUDEST_LOG_MEL), HOPS_A_FRAME * frames)
        by_frame = at_hops.unflatten(0, (frames, HOPS_A_FRAME))

        def piece(span: slice) -> torch.Tensor:
            excited = {name: each[None, span].to(mels.device) for name, each in excitation.items()}
            return network(by_frame[None, span].flatten(1, 2), **excited)

        return in_pieces(piece, frames, network.generator.reach, FRAME_SAMPLES)[0]
