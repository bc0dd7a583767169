"""From a recording's features to speech at another level: new durations, then the generator."""

from dataclasses import dataclass
from functools import partial

import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.converters.features import Features
from emoconv.converters.hifigan.network import HifiganNetwork
from emoconv.converters.hifigan.source_filter import source_inputs
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.resynthesis import frames_of, in_pieces, source_hops
from emoconv.dsp.f0 import HOPS_A_FRAME, bridged_log_f0


@dataclass(frozen=True)
class HifiganFeatures(Features):
    # The aligner's (frames, width). Without one they follow from the units: an hour's are 90 MB.
    embedded: torch.Tensor | None = None


@torch.no_grad()
def synthesise(
    network: HifiganNetwork, features: HifiganFeatures, target: PhraseTarget
) -> torch.Tensor:
    """(time,) at 16 kHz."""
    prosody, synthesizer = network.prosody, network.synthesizer
    hops, source = source_hops(prosody, features, target), {}
    if prosody.pitch:
        rise_for = partial(
            prosody.pitch_rise, features, network.config.shares, target.source_arousal
        )
        rise = target.blend(rise_for, lambda frames: frames * FRAME_SECONDS)
        log_f0, voiced = bridged_log_f0(features.f0)
        log_f0 = log_f0[hops] + rise[hops // HOPS_A_FRAME]
        source = source_inputs(log_f0, voiced[hops], target.random())
    embedded = features.embedded
    if embedded is None:
        embedded = synthesizer.units(features.units.to(prosody.device))
    embedded, speaker = embedded[frames_of(hops)], prosody.standard_speaker(features.speaker)
    levels = torch.tensor(
        target.levels(frames_of(hops) * FRAME_SECONDS), dtype=torch.float32, device=prosody.device
    )

    def piece(span: slice) -> torch.Tensor:
        extra = {name: each[None, span].to(prosody.device) for name, each in source.items()}
        return synthesizer(embedded[None, span], speaker[None], levels[None, span], **extra)

    return in_pieces(piece, len(embedded), synthesizer.generator.reach, FRAME_SAMPLES)[0]
