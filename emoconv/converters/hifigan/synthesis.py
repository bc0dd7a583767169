"""From a recording's parts to speech at another level: new durations, then the generator."""

from functools import partial

import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.converters.hifigan.network import HifiganNetwork
from emoconv.converters.hifigan.source_filter import source_inputs
from emoconv.converters.prosody import Parts
from emoconv.converters.request import Request
from emoconv.converters.resynthesis import HOPS_A_FRAME, frames_of, in_pieces, source_hops
from emoconv.encoders.pitch import bridged_log_pitch


@torch.no_grad()
def synthesise(
    network: HifiganNetwork, parts: Parts, embedded: torch.Tensor, request: Request
) -> torch.Tensor:
    """`embedded` is the (frames, width) of the units. Gives (time,) at 16 kHz."""
    prosody, synthesizer = network.prosody, network.synthesizer
    hops, source = source_hops(prosody, parts, request), {}
    if prosody.pitch:
        rise_for = partial(prosody.pitch_rise, parts, network.config.shares, request.source_arousal)
        rise = request.blend(rise_for, lambda frames: frames * FRAME_SECONDS)
        log_pitch, voiced = bridged_log_pitch(parts.pitch)
        log_pitch = log_pitch[hops] + rise[hops // HOPS_A_FRAME]
        source = source_inputs(log_pitch, voiced[hops], request.random())
    embedded, speaker = embedded[frames_of(hops)], prosody.standard_speaker(parts.speaker)
    levels = torch.tensor(
        request.targets(frames_of(hops) * FRAME_SECONDS), dtype=torch.float32, device=prosody.device
    )

    def piece(span: slice) -> torch.Tensor:
        extra = {name: each[None, span].to(prosody.device) for name, each in source.items()}
        return synthesizer(embedded[None, span], speaker[None], levels[None, span], **extra)

    return in_pieces(piece, len(embedded), synthesizer.generator.reach, FRAME_SAMPLES)[0]
