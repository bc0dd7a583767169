"""From two predictions, one for each level, to the change of pitch and timing between them."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from pydantic import Field
from scipy.ndimage import gaussian_filter1d

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.features import Features
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.prosody.network import PitchShares, ProsodyNetwork
from emoconv.dsp.envelope import filter_inputs
from emoconv.dsp.f0 import log_f0_of_frames
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.psola import psola
from emoconv.dsp.time_map import TimeMap
from emoconv.encoders.units import deduplicate

_TIMING_SMOOTHING_FRAMES = 2.0
_STRETCH_LIMITS = np.log([0.6, 1.7])


class Shares(PitchShares):
    timing: float = Field(default=1.0, ge=0, le=2)


@dataclass(frozen=True)
class ProsodyChange:
    pitch_factor: np.ndarray  # (frames,) of the source
    stretch: np.ndarray

    def time_map(self, seconds: float) -> TimeMap:
        return TimeMap.stretched(self.stretch, seconds)

    def origins(self, time_map: TimeMap, frames: int) -> np.ndarray:
        """The source's frame that each of the result's `frames` comes from."""
        places = time_map.to_source(np.arange(frames) * FRAME_SECONDS) / FRAME_SECONDS
        return np.minimum(places.round().astype(int), len(self.stretch) - 1)

    def f0_after(
        self, f0: np.ndarray, time_map: TimeMap, frames: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log hertz and voicing of the result's `frames`, from the source's track."""
        log_f0, voiced = log_f0_of_frames(f0, len(self.pitch_factor))
        nearest = self.origins(time_map, frames)
        return (log_f0 + np.log(self.pitch_factor))[nearest], voiced[nearest]


def predict_change(
    network: ProsodyNetwork, shares: Shares, features: Features, source: float, target: float
) -> ProsodyChange:
    slowing = network.log_durations(features, source, target).diff(dim=0)[0]
    slowing = slowing.repeat_interleave(deduplicate(features.units.cpu())[1]).double()
    smooth = gaussian_filter1d(shares.timing * slowing.numpy(), _TIMING_SMOOTHING_FRAMES)
    rise = network.pitch_rise(features, shares, source, target)
    return ProsodyChange(np.exp(rise), np.exp(smooth.clip(*_STRETCH_LIMITS)))


def requested_change(
    network: ProsodyNetwork, shares: Shares, features: Features, target: PhraseTarget
) -> ProsodyChange:
    def factors(level: float) -> np.ndarray:
        change = predict_change(network, shares, features, target.source_arousal, level)
        return np.column_stack([change.pitch_factor, change.stretch])

    pitch_factor, stretch = target.blend(factors, lambda frames: frames * FRAME_SECONDS).T
    return ProsodyChange(
        pitch_factor, np.ones_like(stretch) if target.whole.keep_duration else stretch
    )


def apply_prosody(
    recording: Recording, f0: np.ndarray, marks: PitchMarks, change: ProsodyChange
) -> tuple[Recording, torch.Tensor]:
    """The recording with its new pitch and timing, and what the filter network sees of it."""
    time_map = change.time_map(recording.seconds)
    centred = recording.samples - recording.samples.mean(axis=0)  # grains would chop an offset up
    samples = psola(centred, recording.sample_rate, marks, change.pitch_factor, time_map)
    result = replace(recording, samples=samples)
    frames = len(result.speech) // FRAME_SAMPLES
    return result, filter_inputs(result.speech, *change.f0_after(f0, time_map, frames))
