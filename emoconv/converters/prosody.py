"""The predictors of timing and pitch that converters share, and the pitch that they ask for."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field
from scipy.ndimage import gaussian_filter1d
from torch import nn

from emoconv.converters.conditioning import ConditionSizes
from emoconv.converters.duration import DurationPredictor
from emoconv.converters.pitch_predictor import PitchPredictor
from emoconv.encoders.pitch import LOWEST_HZ, log_pitch_of_frames
from emoconv.encoders.units import deduplicate
from emoconv.settings import Settings

_SMOOTHING_FRAMES = 4.0
_SETTLING_FRAMES = 25
_REGISTER_FRAMES = 60  # voiced ones to either side
_FURTHEST_EXCURSION = 0.5  # log hertz; beyond it lie creak and the tracker's errors
_RISE_LIMITS = np.log([0.55, 1.8])


class PitchShares(Settings):
    """How much of each predicted change is applied. All of it would cost the voice its identity."""

    pitch: float = Field(default=0.6, ge=0, le=2)
    pitch_range: float = Field(default=1.0, ge=0, le=2)


@dataclass(frozen=True)
class Parts:
    """What the predictors know of a recording."""

    units: torch.Tensor  # (frames,)
    speaker: torch.Tensor  # (width,)
    pitch: np.ndarray  # its track; empty for a model that uses none


class ProsodyNetwork(nn.Module):
    speaker_mean: torch.Tensor
    speaker_deviation: torch.Tensor

    def __init__(
        self,
        clusters: int,
        speaker_width: int,
        sizes: ConditionSizes,
        durations: bool = True,
        pitch: bool = True,
    ) -> None:
        super().__init__()
        self.durations = DurationPredictor(clusters, speaker_width, sizes) if durations else None
        self.pitch = PitchPredictor(clusters, speaker_width, sizes) if pitch else None
        self.register_buffer("speaker_mean", torch.zeros(speaker_width))
        self.register_buffer("speaker_deviation", torch.ones(()))

    @property
    def device(self) -> torch.device:
        return self.speaker_mean.device

    def standard_speaker(self, embedding: torch.Tensor) -> torch.Tensor:
        """(..., speaker width), as the predictors take it."""
        return (embedding.to(self.device) - self.speaker_mean) / self.speaker_deviation

    @torch.no_grad()
    def log_durations(self, parts: Parts, *levels: float) -> torch.Tensor:
        """(levels, de-duplicated units) on the CPU, before `length_scale`."""
        assert self.durations
        distinct, _ = deduplicate(parts.units)
        return self.durations(*self._inputs(distinct, parts.speaker, levels)).mean.cpu()

    @torch.no_grad()
    def pitch_rise(
        self, parts: Parts, shares: PitchShares, source: float, target: float
    ) -> np.ndarray:
        """(frames,) log hertz to add to the recording's own pitch."""
        assert self.pitch
        predicted = self.pitch(*self._inputs(parts.units, parts.speaker, (source, target)))
        rise = predicted.contour.diff(dim=0)[0].cpu().double().numpy()
        widening = np.expm1(shares.pitch_range * float(predicted.log_spread.diff()))
        log_pitch, voiced = log_pitch_of_frames(parts.pitch, len(parts.units))
        excursion = log_pitch - _register(log_pitch, voiced)
        excursion = excursion.clip(-_FURTHEST_EXCURSION, _FURTHEST_EXCURSION)
        rise = _settled_at_cuts(shares.pitch * rise + widening * excursion, voiced)
        rise = np.maximum(rise, np.minimum(np.log(LOWEST_HZ) - log_pitch, 0))
        return _voiced_mean(rise, voiced, _SMOOTHING_FRAMES).clip(*_RISE_LIMITS)

    def _inputs(
        self, units: torch.Tensor, speaker: torch.Tensor, levels: tuple[float, ...]
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        return (
            units.to(self.device).expand(len(levels), -1),
            self.standard_speaker(speaker).expand(len(levels), -1),
            torch.tensor(levels, dtype=torch.float32, device=self.device),
        )


def _register(log_pitch: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """What the range widens round: a running median, so that turn-takers each keep their own."""
    if not len(places := np.flatnonzero(voiced)):
        return log_pitch
    padded = np.pad(log_pitch[places], _REGISTER_FRAMES, mode="symmetric")
    medians = np.median(sliding_window_view(padded, 2 * _REGISTER_FRAMES + 1), axis=1)
    return np.interp(np.arange(len(log_pitch)), places, medians)


def _settled_at_cuts(rise: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """A phrase that is cut in mid-voice meets its neighbour at its mean rise, without a jump."""
    cuts = [end for end, own in ((0, voiced[:3]), (len(rise) - 1, voiced[-3:])) if own.all()]
    if not cuts:
        return rise
    distance = np.abs(np.arange(len(rise))[:, None] - cuts).min(axis=1)
    mean = rise[voiced].mean()
    return mean + (rise - mean) * np.minimum(distance / _SETTLING_FRAMES, 1)


def _voiced_mean(values: np.ndarray, voiced: np.ndarray, frames: float) -> np.ndarray:
    """A running Gaussian mean in which unvoiced frames hardly count."""
    weights = voiced + 1e-4
    return gaussian_filter1d(values * weights, frames) / gaussian_filter1d(weights, frames)
