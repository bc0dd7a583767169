"""What the papers' converters share: the new timing and pitch, and the result's final shape."""

from functools import partial

import numpy as np
import torch

from emoconv.audio.recording import (
    FRAME_SECONDS,
    SPEECH_RATE,
    Recording,
    channel_means,
    mix_down,
    resample,
)
from emoconv.dsp.f0 import HOP_SECONDS, HOPS_A_FRAME, Pitch, bridged_log_f0
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.psola import ProsodyChange, psola
from emoconv.dsp.splicing import Rendered
from emoconv.dsp.time_map import TimeMap
from emoconv.emotion.scale import clamp_level
from emoconv.emotion.target import Target
from emoconv.encoders.units import deduplicate
from emoconv.models.features import Features
from emoconv.models.prosody.duration import whole_frames
from emoconv.models.prosody.network import PitchShares, ProsodyNetwork, Shares
from emoconv.models.unit_network import UnitModel
from emoconv.pipeline.phrase_target import PhraseTarget

_MAP_HOPS = 5


def source_hops(network: UnitModel, features: Features, target: PhraseTarget) -> np.ndarray:
    """For each 10 ms of the result, the 10 ms of the source at the same place in the same unit."""
    durations, new_durations = _durations(network, features, target)
    edges, new_edges = (
        HOPS_A_FRAME * np.cumsum([0, *each.tolist()]) for each in (durations, new_durations)
    )
    hops = np.interp(np.arange(round(new_edges[-1])) + 0.5, new_edges, edges).astype(int)
    # One frame more, for the samples that the recording has after its last whole one.
    return np.pad(hops, (0, HOPS_A_FRAME), mode="edge")


def _durations(
    network: UnitModel, features: Features, target: PhraseTarget
) -> tuple[torch.Tensor, torch.Tensor]:
    """The frames of each piece of the source, and of the result."""
    prosody = network.prosody
    durations = deduplicate(features.units.cpu())[1]
    if not prosody.durations or target.whole.keep_duration:
        return durations, durations
    if network.config.timing == "relative":
        stretch_for = partial(prosody.stretch, features, 1.0, target.source_arousal)
        edges = target.blend(stretch_for, lambda frames: frames * FRAME_SECONDS).cumsum()
        edges *= max(round(edges[-1]), 1) / edges[-1]
        return torch.ones(len(edges)), torch.from_numpy(np.diff(edges, prepend=0))
    middles = (durations.cumsum(0) - durations / 2).numpy() * FRAME_SECONDS
    predicted = target.blend(
        lambda level: prosody.log_durations(features, level)[0].numpy(), middles.take
    )
    return durations, whole_frames(prosody.durations.frames(torch.from_numpy(predicted)))


def new_pitch(
    prosody: ProsodyNetwork,
    shares: PitchShares,
    features: Features,
    target: PhraseTarget,
    hops: np.ndarray,
) -> Pitch:
    """Of each 10 ms of the result."""
    rise_for = partial(prosody.pitch_rise, features, shares, target.source_arousal)
    rise = target.blend(rise_for, lambda frames: frames * FRAME_SECONDS)
    log_f0, voiced = bridged_log_f0(features.f0)
    return Pitch(log_f0[hops] + rise[hops // HOPS_A_FRAME], voiced[hops])


def predicted_change(
    prosody: ProsodyNetwork, shares: Shares, features: Features, target: PhraseTarget
) -> ProsodyChange:
    """The same pitch and timing as factors, for a converter that edits the real recording."""

    def factors(level: float) -> np.ndarray:
        rise = prosody.pitch_rise(features, shares, target.source_arousal, level)
        stretch = prosody.stretch(features, shares.timing, target.source_arousal, level)
        return np.column_stack([np.exp(rise), stretch])

    pitch_factor, stretch = target.blend(factors, lambda frames: frames * FRAME_SECONDS).T
    if target.whole.keep_duration:
        stretch = np.ones_like(stretch)
    return ProsodyChange(pitch_factor, stretch)


def rebuilding_target(present_level: float) -> PhraseTarget:
    """The one that gives a phrase back as it is."""
    level = clamp_level(present_level)
    return PhraseTarget(Target(level, keep_duration=True), level, level)


def frames_of(hops: np.ndarray) -> np.ndarray:
    return hops[::HOPS_A_FRAME] // HOPS_A_FRAME


def hop_map(hops: np.ndarray) -> TimeMap:
    places = np.arange(0, len(hops) - HOPS_A_FRAME, _MAP_HOPS)
    return TimeMap(hops[places] * HOP_SECONDS, places * HOP_SECONDS)


def shaped_like(source: Recording, speech: torch.Tensor, hops: np.ndarray | None) -> Rendered:
    """From (time,) at 16 kHz to the source's rate and channels; without `hops`, its length too."""
    rate, length = source.sample_rate, len(source.samples)
    mono = resample(speech.cpu().numpy(), SPEECH_RATE, rate)
    time_map = TimeMap.unchanged(source.seconds)
    if hops is None:
        mono = np.pad(mono[:length], (0, max(length - len(mono), 0)))
    else:
        inner = hop_map(hops)
        time_map = TimeMap(
            np.append(inner.source, source.seconds), np.append(inner.result, len(mono) / rate)
        )
    # Each channel gets as much of the voice as it had, so that a dead or inverted one stays so.
    centred = source.samples - channel_means(source.samples)
    mixed = mix_down(centred)
    shares = mixed @ centred / (mixed @ mixed + 1e-20)
    samples = mono[:, None] * shares * (source.speech.std() / (mono.std() + 1e-20))
    if rate > SPEECH_RATE:
        samples += _highs(source, centred, time_map)
    return Rendered(samples, time_map)


def _highs(source: Recording, centred: np.ndarray, time_map: TimeMap) -> np.ndarray:
    """What the source has above 8 kHz, which no generator here makes, in the new timing."""
    rate = source.sample_rate
    lows = resample(
        resample(np.pad(centred, ((0, 16), (0, 0))), rate, SPEECH_RATE), SPEECH_RATE, rate
    )
    marks = place_marks(source.speech, np.zeros(0))
    return psola(centred - lows[: len(centred)], rate, marks, np.ones(1), time_map)
