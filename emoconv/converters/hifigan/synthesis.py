"""From a recording's features to speech at another level: new durations, then the generator."""

import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.converters.features import Features
from emoconv.converters.hifigan.network import HifiganNetwork
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.resynthesis import frames_of, in_pieces, new_pitch, source_hops
from emoconv.converters.source_filter import SourceFilterSettings, source_inputs


@torch.no_grad()
def synthesise(network: HifiganNetwork, features: Features, target: PhraseTarget) -> torch.Tensor:
    """(time,) at 16 kHz."""
    prosody, synthesizer = network.prosody, network.synthesizer
    hops, source = source_hops(network, features, target), {}
    if isinstance(settings := network.config.generator, SourceFilterSettings):
        pitch = new_pitch(prosody, network.config.shares, features, target, hops)
        source = source_inputs(*pitch, target.random(), settings)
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
