"""A generator that learns on a CPU: at the frame rate, it only filters a pulse train and noise.

Pitch and phase come from the source, which is what takes an upsampling generator days to learn.
"""

from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from scipy.ndimage import maximum_filter1d
from torch import nn
from torch.nn import functional as F

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE
from emoconv.dsp.bands import band_shapes
from emoconv.dsp.f0 import F0_HOP, HOPS_A_FRAME, USUAL_HZ, Pitch
from emoconv.encoders.convnext import ConvNext
from emoconv.models.generators.base import Generator, GeneratorSettings

_FFT_SIZE = 512
_SURROUNDING_BANDS = 17
_GAIN_SCALE = 3.0  # nepers; speech spans several, and the last layer would be slow to get there
_RESTING_GAIN = -5.0


class SourceFilterSettings(GeneratorSettings):
    uses_pitch: ClassVar[bool] = True

    kind: Literal["source-filter"]
    width: PositiveInt = 224
    layers: PositiveInt = 8
    bands: int = Field(default=64, ge=2, le=128)
    # A spectral loss prefers pulses to noise, as they vary less, and would make the voice buzz.
    # So there are none above this, or where the recording is unvoiced.
    harmonics_hz: float = Field(default=5000, ge=1000, le=8000)
    # A mean envelope has blunt formants. Outside training, they stand out by this share more.
    sharpening: float = Field(default=0, ge=0, le=2)

    def build(self, input_width: int) -> "SourceFilterGenerator":
        return SourceFilterGenerator(input_width, self)

    def excitation(self, pitch: Pitch, random: np.random.Generator) -> dict[str, torch.Tensor]:
        """From the pitch of each 10 ms to `pitch` (frames, 4) and `source` (frames, 2, 320): a
        pulse train and noise, both with a flat spectrum and of unit power.
        """
        pulses = _pulse_train(pitch, self.harmonics_hz)
        noise = torch.from_numpy(random.standard_normal(len(pulses), dtype=np.float32))
        centred = np.stack([2 * (pitch.log_f0 - np.log(USUAL_HZ)), pitch.voiced - 0.5], axis=1)
        return {
            "pitch": torch.from_numpy(centred).float().reshape(-1, 2 * HOPS_A_FRAME),
            "source": torch.stack([each.view(-1, FRAME_SAMPLES) for each in (pulses, noise)], 1),
        }


def _pulse_train(pitch: Pitch, highest_hz: float) -> torch.Tensor:
    """(time,) at 16 kHz: all harmonics up to `highest_hz`, where it is voiced."""
    hops = np.arange(len(pitch.log_f0))
    places = np.arange(len(hops) * F0_HOP) / F0_HOP
    hertz = np.interp(places, hops, np.exp(pitch.log_f0))
    half_phase = torch.from_numpy(np.pi * (np.cumsum(hertz / SPEECH_RATE) % 1 - 0.5)).float()
    harmonics = torch.from_numpy(highest_hz // hertz).float()
    # The sum of the harmonics' cosines, in closed form.
    terms = 2 * harmonics + 1
    pulses = terms * torch.sinc(terms * half_phase / np.pi) / torch.sinc(half_phase / np.pi) - 1
    gate = np.interp(places, hops, maximum_filter1d(pitch.voiced, 3))
    return pulses * (torch.from_numpy(gate).float() / (2 * harmonics).sqrt())


class SourceFilterGenerator(Generator):
    log_responses: torch.Tensor

    def __init__(self, input_width: int, settings: SourceFilterSettings) -> None:
        super().__init__()
        self.settings = settings
        self.first = nn.Linear(input_width, settings.width)
        self.pitch = nn.Linear(2 * HOPS_A_FRAME, settings.width, bias=False)
        self.blocks = ConvNext(settings.width, settings.layers)
        self.last = nn.Linear(settings.width, HOPS_A_FRAME * 2 * settings.bands)
        nn.init.normal_(self.last.weight, std=0.005)
        self.register_buffer("log_responses", _minimum_phase(settings.bands), persistent=False)
        self.reach = self.blocks.reach + 2 * _FFT_SIZE // FRAME_SAMPLES

    def forward(
        self,
        inputs: torch.Tensor,
        pitch: torch.Tensor,
        source: torch.Tensor,
        envelope: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """(batch, frames, width), and batches of its `excitation` -> (batch, frames * 320).

        Given an `envelope` (batch, hops, bands) in nepers, it only has to correct that.
        """
        hidden = self.blocks(self.first(inputs) + self.pitch(pitch))
        gains = self.last(hidden).float().reshape(len(inputs), -1, 2, self.log_responses.shape[1])
        gains = (
            _RESTING_GAIN + _GAIN_SCALE * gains
            if envelope is None
            else envelope[:, :, None] + gains
        )
        if self.settings.sharpening and not self.training:
            gains = gains + self.settings.sharpening * (gains - _surroundings(gains))
        gains = torch.cat([gains, gains[:, -1:]], dim=1)
        with torch.autocast(inputs.device.type, enabled=False):
            return self._filter(source.transpose(1, 2).flatten(2), *gains.unbind(2))

    def _filter(
        self, source: torch.Tensor, pulse_gains: torch.Tensor, noise_gains: torch.Tensor
    ) -> torch.Tensor:
        """`source` is (batch, 2, time), and the gains are (batch, hops + 1, bands) in nepers."""
        window = torch.hann_window(_FFT_SIZE, device=source.device)
        pulses, noise = (
            torch.stft(
                each, _FFT_SIZE, F0_HOP, window=window, pad_mode="constant", return_complex=True
            ).mT
            for each in source.unbind(1)
        )
        to_magnitude, to_phase = self.log_responses
        magnitude = (pulse_gains @ to_magnitude).exp()
        phase = pulse_gains @ to_phase
        response = torch.complex(magnitude * phase.cos(), magnitude * phase.sin())
        spectrum = pulses * response + noise * (noise_gains @ to_magnitude).exp()
        return torch.istft(spectrum.mT, _FFT_SIZE, F0_HOP, window=window, length=source.shape[-1])


def _surroundings(gains: torch.Tensor) -> torch.Tensor:
    """Of (batch, hops, 2, bands): the mean of the bands round each."""
    padded = F.pad(gains.flatten(1, 2), (_SURROUNDING_BANDS // 2,) * 2, "replicate")
    return F.avg_pool1d(padded, _SURROUNDING_BANDS, 1).view_as(gains)


def _minimum_phase(bands: int) -> torch.Tensor:
    """(2, bands, bins): each band's log magnitude, and the phase of a vocal tract that has it.

    Without that phase each pulse would ring before it is struck, and the voice would buzz.
    """
    cepstra = torch.fft.irfft(band_shapes(_FFT_SIZE, SPEECH_RATE, bands).T)
    cepstra[:, 1 : _FFT_SIZE // 2] *= 2
    cepstra[:, _FFT_SIZE // 2 + 1 :] = 0
    return torch.view_as_real(torch.fft.rfft(cepstra)).permute(2, 0, 1).contiguous()
