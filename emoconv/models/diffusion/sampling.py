"""From units, a speaker and emotion embeddings to mel spectrograms."""

import numpy as np
import torch

from emoconv.dsp.f0 import HOPS_A_FRAME, Pitch, pitch_of
from emoconv.models.diffusion.network import DiffusionNetwork, ripple_of
from emoconv.models.diffusion.samplers import SAMPLERS
from emoconv.models.features import Features
from emoconv.models.pieces import in_pieces

# The U-Net hears all of a piece, so no context makes the joins exact. Later steps blend them.
_CONTEXT_FRAMES = 64
_FEWEST_FRAMES = 5  # a window's worth


@torch.no_grad()
def prior_of(
    network: DiffusionNetwork, features: Features, frames: np.ndarray, pitch: Pitch | None
) -> torch.Tensor:
    """(1, mel frames, bands) for those frames of the source. Harmonics need `pitch`."""
    embedded, device, ripple = features.embedded, network.prosody.device, None
    if embedded is None:
        embedded = network.prior.embed(features.units.to(device))
    missing = max(_FEWEST_FRAMES - len(frames), 0)
    if pitch:
        log_f0, voiced = (np.pad(each, (0, HOPS_A_FRAME * missing), mode="edge") for each in pitch)
        ripple = ripple_of(log_f0, voiced, network.config.mel)[None].to(device)
    return network.prior(embedded[None, np.pad(frames, (0, missing), mode="edge")], ripple)


def source_prior(network: DiffusionNetwork, features: Features) -> torch.Tensor:
    """In the source's timing, and with its pitch."""
    frames = np.arange(len(features.units))
    pitch = pitch_of(features.f0, frames) if network.config.prior.harmonics else None
    return prior_of(network, features, frames, pitch)


def sample_mels(
    network: DiffusionNetwork,
    prior: torch.Tensor,
    speaker: torch.Tensor,
    emotions: torch.Tensor,
    random: np.random.Generator,
) -> torch.Tensor:
    """`prior_of`, (width,) and (count, width) -> (count, mel frames, bands), all of one noise.

    With `count` priors and speakers, each sample has a noise of its own.
    """
    settings, device = network.config.sampling, network.prosody.device
    speakers = network.prosody.standard_speaker(speaker).expand(len(emotions), -1)
    conditional, unconditional = (
        network.score.condition(
            speakers, emotions.to(device), torch.full_like(speakers[:, 0], flag)
        )
        for flag in (1, 0)
    )
    conditions = conditional if settings.guidance == 1 else torch.cat([conditional, unconditional])

    def noise() -> torch.Tensor:
        drawn = torch.from_numpy(random.standard_normal(prior.shape, dtype=np.float32))
        return settings.temperature * drawn.to(device).expand(len(emotions), -1, -1)

    def score(offsets: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        count = len(conditions)
        inputs = [each.repeat(count // len(each), 1, 1) for each in (offsets, prior)]
        times = time.to(device).expand(count)
        scores = in_pieces(
            lambda span: network.score(*(each[:, span] for each in inputs), times, conditions),
            prior.shape[1],
            _CONTEXT_FRAMES,
        )
        # Classifier-free guidance (Ho and Salimans, 2022); without it, both ends are the same.
        return torch.lerp(scores[-len(offsets) :], scores[: len(offsets)], settings.guidance)

    return prior + SAMPLERS[settings.sampler](score, noise, settings.steps)
