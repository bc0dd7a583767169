"""How the spectral envelope changes with the emotion, frame by frame."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import nn
from torch.nn import functional as F

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.bands import band_shapes
from emoconv.dsp.cepstrum import ENVELOPE_FFT
from emoconv.dsp.f0 import USUAL_HZ
from emoconv.util.settings import Settings

ENVELOPE_BANDS = 48

_LOOKAHEAD_FRAMES = 1
_RANGE_DB = 60.0  # under the voice's loudest band
_WARP_KNOTS = (0, 11, 23, 35, 47)  # bands: at 0, 0.6, 1.7, 3.9 and 8 kHz
_MOST_WARP = 2.0  # bands, of about 5% each
_MOST_DECIBELS = 20.0
_FAINT_DB = -32.0  # a frame so far under the voice is background, and is never raised
_FAINT_SOFTNESS_DB = 3.0
_UNVOICED_WEIGHT = 0.1  # in the voice's mean spectrum

# A frame's inputs are its envelope in dB, its loudness in dB, and then what the layers take.
_ENVELOPE, _LOUDNESS = slice(ENVELOPE_BANDS), slice(ENVELOPE_BANDS, ENVELOPE_BANDS + 1)
_SCALED, _SCALED_WIDTH = slice(ENVELOPE_BANDS + 1, None), ENVELOPE_BANDS + 5
# These bring the layers' inputs to about -1..1.
_SHAPE_DB, _LOUDNESS_DB, _TILT_DB, _USUAL_TILT_DB = 12.0, 15.0, 15.0, -18.0
_HEIGHT_SCALE, _MOST_HEIGHT, _REGISTER_SCALE, _USUAL_REGISTER_HZ = 4.0, 0.7, 2.0, 170.0
_LOW_BANDS, _HIGH_BANDS = slice(4, 14), slice(20, 34)  # 0.2 to 0.8 kHz, and 1.4 to 3.5 kHz


def envelope_bands(envelope: np.ndarray) -> np.ndarray:
    """`log_envelope` -> (frames, bands) in dB."""
    return envelope @ _band_means()


@cache
def _band_means() -> np.ndarray:
    shapes = band_shapes(ENVELOPE_FFT, SPEECH_RATE, ENVELOPE_BANDS).numpy()
    return (shapes / shapes.sum(0) * 10 / np.log(10)).astype(np.float32)


class Voice(NamedTuple):
    """What a frame is measured against, so that neither the microphone nor the volume counts."""

    spectrum: np.ndarray  # (bands,) the mean dB of its vowels
    register: float  # log hertz

    @classmethod
    def of(cls, bands: np.ndarray, f0: np.ndarray) -> "Voice":
        """From (frames, bands) and (frames,)."""
        weights = 10 ** (_loudness(bands) / 40) * np.where(f0 > 0, 1, _UNVOICED_WEIGHT)
        register = np.log(np.median(f0[f0 > 0]) if f0.any() else USUAL_HZ)
        return cls(weights @ bands / weights.sum(), float(register))


def _loudness(bands: np.ndarray) -> np.ndarray:
    return 10 * np.log10((10 ** (bands / 10)).sum(-1) + 1e-20)


def frame_inputs(bands: np.ndarray, f0: np.ndarray, voice: Voice) -> np.ndarray:
    """(frames, bands) in dB and (frames,) hertz -> (frames, inputs)."""
    bands = np.maximum(bands, voice.spectrum.max() - _RANGE_DB)
    loudness = _loudness(bands) - _loudness(voice.spectrum)
    height = np.where(f0 > 0, np.log(np.maximum(f0, 1)) - voice.register, 0)
    tilt = voice.spectrum[_HIGH_BANDS].mean() - voice.spectrum[_LOW_BANDS].mean()
    scaled = [
        (bands - voice.spectrum - loudness[:, None]) / _SHAPE_DB,
        loudness / _LOUDNESS_DB,
        f0 > 0,
        _HEIGHT_SCALE * height.clip(-_MOST_HEIGHT, _MOST_HEIGHT),
        np.full(len(f0), _REGISTER_SCALE * (voice.register - np.log(_USUAL_REGISTER_HZ))),
        np.full(len(f0), (tilt - _USUAL_TILT_DB) / _TILT_DB),
    ]
    return np.column_stack([bands - voice.spectrum.max(), loudness, *scaled]).astype(np.float32)


class EnvelopeSettings(Settings):
    hidden: PositiveInt = 128
    dilations: tuple[PositiveInt, ...] = Field(default=(1, 2, 4), min_length=1)
    cosines: int = Field(default=24, ge=1, le=ENVELOPE_BANDS)  # how fine a gain is over frequency
    # Whether a step down has gains of its own, or those of a step up, negated.
    two_sided: bool = False


class EnvelopeNetwork(nn.Module):
    """It looks one frame ahead, and so serves a stream too."""

    curves: torch.Tensor

    def __init__(self, settings: EnvelopeSettings, terms: int) -> None:
        super().__init__()
        hidden, self.dilations, self.cosines = settings.hidden, settings.dilations, settings.cosines
        self.reach = 2 * sum(self.dilations) + 2  # frames that a gain depends on, before its last
        self.entry = nn.Linear(3 * _SCALED_WIDTH, hidden)
        self.layers = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in self.dilations)
        curves = _curves(self.cosines)
        self.register_buffer("curves", curves, persistent=False)
        self.changes = nn.Parameter(torch.zeros(terms, hidden + 1, len(curves)))
        # The part of a change that is the same for a step up and a step down.
        self.even_changes = nn.Parameter(self.changes.data.clone()) if settings.two_sided else None

    def describe(self, inputs: torch.Tensor) -> torch.Tensor:
        """`frame_inputs` (batch, frames, ...) -> (batch, frames, hidden + 1), for any target."""
        hidden = self.entry(_neighbours(inputs[..., _SCALED], 1, _LOOKAHEAD_FRAMES))
        for layer, dilation in zip(self.layers, self.dilations, strict=True):
            hidden = hidden + layer(F.gelu(_neighbours(hidden, dilation)))
        # With a constant, which is large so that what all frames share is learned first.
        return F.pad(F.layer_norm(hidden.float(), hidden.shape[-1:]) / 4, (0, 1), value=4)

    def gains(self, inputs: torch.Tensor, hidden: torch.Tensor, step: torch.Tensor) -> torch.Tensor:
        """For a step (batch, frames or 1, terms): (batch, frames, bands) in dB."""
        with torch.autocast(inputs.device.type, enabled=False):
            weights = _for_step(hidden, self.changes, step)
            if self.even_changes is not None:
                weights = weights + _for_step(hidden, self.even_changes, step.abs())
            gains = weights[..., : self.cosines] @ self.curves[: self.cosines]
            warp = weights[..., self.cosines :] @ self.curves[self.cosines :]
            gains = gains + _moved(inputs[..., _ENVELOPE], _softly_limited(warp, _MOST_WARP))
            gains = _softly_limited(gains, _MOST_DECIBELS)
            audible = ((inputs[..., _LOUDNESS] - _FAINT_DB) / _FAINT_SOFTNESS_DB).sigmoid()
            return torch.minimum(gains, gains * audible)


def _curves(cosines: int) -> torch.Tensor:
    """(curves, bands): cosines for the gains, the finer ones weaker, then tents for the warp."""
    bands = np.arange(ENVELOPE_BANDS)
    inner_knots = np.eye(len(_WARP_KNOTS))[1:-1]
    curves = [
        np.cos(np.pi * order * (bands + 0.5) / ENVELOPE_BANDS) * 4 / (1 + order / 4)
        for order in range(cosines)
    ]
    curves += [np.interp(bands, _WARP_KNOTS, knot) for knot in inner_knots]
    return torch.from_numpy(np.stack(curves)).float()


def _softly_limited(values: torch.Tensor, limit: float) -> torch.Tensor:
    return limit * (values / limit).tanh()


def _for_step(hidden: torch.Tensor, changes: torch.Tensor, step: torch.Tensor) -> torch.Tensor:
    """(batch, frames, curves): the weight of each curve."""
    if step.shape[1] == 1:  # the same for all frames, and so summed first
        return hidden @ torch.einsum("bt,thc->bhc", step[:, 0], changes)
    return (torch.einsum("bfh,thc->bftc", hidden, changes) * step[..., None]).sum(2)


def _neighbours(frames: torch.Tensor, dilation: int, ahead: int = 0) -> torch.Tensor:
    """(batch, frames, width) -> three frames side by side, the last of them `ahead`."""
    padded = F.pad(frames, (0, 0, 2 * dilation - ahead, ahead), "replicate")
    return torch.cat([padded[:, each * dilation :][:, : frames.shape[1]] for each in range(3)], -1)


def _moved(envelope: torch.Tensor, shifts: torch.Tensor) -> torch.Tensor:
    """The gains that move the formants of (..., bands) up by `shifts` bands."""
    places = (torch.arange(ENVELOPE_BANDS, device=shifts.device) - shifts).clamp(
        0, ENVELOPE_BANDS - 1
    )
    below = places.detach().long().clamp(max=ENVELOPE_BANDS - 2)
    return (
        torch.lerp(envelope.gather(-1, below), envelope.gather(-1, below + 1), places - below)
        - envelope
    )
