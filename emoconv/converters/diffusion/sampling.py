"""From units, a speaker and emotion embeddings to mel spectrograms."""

import numpy as np
import torch

from emoconv.converters.diffusion.network import DiffusionNetwork
from emoconv.converters.diffusion.samplers import SAMPLERS
from emoconv.converters.resynthesis import in_pieces

# The U-Net hears all of a piece, so no context makes the joins exact. Later steps blend them.
_CONTEXT_FRAMES = 64


@torch.no_grad()
def sample_mels(
    network: DiffusionNetwork,
    units: torch.Tensor,
    speaker: torch.Tensor,
    emotions: torch.Tensor,
    random: np.random.Generator,
) -> torch.Tensor:
    """(frames,), (width,) and (count, width) -> (count, mel frames, bands), all of one noise."""
    settings, device = network.config.sampling, network.prosody.device
    prior = network.prior(units[None].to(device))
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
        return drawn.to(device).expand(len(emotions), -1, -1)

    def score(offsets: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        count = len(conditions)
        inputs = offsets.repeat(count // len(offsets), 1, 1), prior.expand(count, -1, -1)
        times = time.to(device).expand(count)
        scores = in_pieces(
            lambda span: network.score(*(each[:, span] for each in inputs), times, conditions),
            prior.shape[1],
            _CONTEXT_FRAMES,
        )
        # Classifier-free guidance (Ho and Salimans, 2022); without it, both ends are the same.
        return torch.lerp(scores[-len(offsets) :], scores[: len(offsets)], settings.guidance)

    return prior + SAMPLERS[settings.sampler](score, noise, settings.steps)
