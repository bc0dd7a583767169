"""From two predictions, one for each level, to the change of pitch and timing between them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.converters.edit.network import Shares
from emoconv.converters.prosody import Parts, ProsodyNetwork
from emoconv.converters.request import Request
from emoconv.converters.time_map import TimeMap
from emoconv.encoders.pitch import log_pitch_of_frames
from emoconv.encoders.units import deduplicate

_TIMING_SMOOTHING_FRAMES = 2.0
_STRETCH_LIMITS = np.log([0.6, 1.7])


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

    def pitch_after(
        self, pitch: np.ndarray, time_map: TimeMap, frames: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log hertz and voicing of the result's `frames`, from the source's track."""
        log_pitch, voiced = log_pitch_of_frames(pitch, len(self.pitch_factor))
        nearest = self.origins(time_map, frames)
        return (log_pitch + np.log(self.pitch_factor))[nearest], voiced[nearest]


def predict_change(
    network: ProsodyNetwork, shares: Shares, parts: Parts, source: float, target: float
) -> ProsodyChange:
    slowing = network.log_durations(parts, source, target).diff(dim=0)[0]
    slowing = slowing.repeat_interleave(deduplicate(parts.units.cpu())[1]).double()
    smooth = gaussian_filter1d(shares.timing * slowing.numpy(), _TIMING_SMOOTHING_FRAMES)
    rise = network.pitch_rise(parts, shares, source, target)
    return ProsodyChange(np.exp(rise), np.exp(smooth.clip(*_STRETCH_LIMITS)))


def requested_change(
    network: ProsodyNetwork, shares: Shares, parts: Parts, request: Request
) -> ProsodyChange:
    def factors(level: float) -> np.ndarray:
        change = predict_change(network, shares, parts, request.source_arousal, level)
        return np.column_stack([change.pitch_factor, change.stretch])

    pitch_factor, stretch = request.blend(factors, lambda frames: frames * FRAME_SECONDS).T
    return ProsodyChange(pitch_factor, np.ones_like(stretch) if request.keep_duration else stretch)
