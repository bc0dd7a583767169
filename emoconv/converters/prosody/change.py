"""From two predictions, one for each level, to the change of pitch and timing between them."""

import numpy as np
import torch
from pydantic import Field

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.features import Features
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.prosody.network import PitchShares, ProsodyNetwork
from emoconv.dsp.envelope import filter_inputs
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.psola import ProsodyChange, with_prosody


class Shares(PitchShares):
    timing: float = Field(default=1.0, ge=0, le=2)


def predict_change(
    network: ProsodyNetwork, shares: Shares, features: Features, source: float, target: float
) -> ProsodyChange:
    rise = network.pitch_rise(features, shares, source, target)
    return ProsodyChange(np.exp(rise), network.stretch(features, shares.timing, source, target))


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
    result = with_prosody(recording, marks, change)
    frames = len(result.speech) // FRAME_SAMPLES
    return result, filter_inputs(result.speech, *change.f0_after(f0, time_map, frames))
