"""Segments as the converter would speak them, with gradients through the sampler and a vocoder."""

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch.utils.data import default_collate

from emoconv.dsp.f0 import HOPS_A_FRAME, Pitch
from emoconv.models.diffusion.network import DiffusionNetwork, ripple_of
from emoconv.models.diffusion.sampling import sample_mels
from emoconv.models.diffusion.targets import straightened, target_at
from emoconv.models.features import Features
from emoconv.models.vocoders.source_filter import load_vocoder
from emoconv.training.engine.task import Batch
from emoconv.util.devices import placed


class Speaking:
    def __init__(self, network: DiffusionNetwork, device: torch.device) -> None:
        self._network, config = network, network.config
        self._targets = straightened(network.targets, config.sampling.straightening)
        # It stays in training mode, where it does not sharpen: the spectrogram would learn to
        # undo that.
        self._vocoder = placed(load_vocoder(config.output.model, config.mel), device).train()
        self._vocoder.requires_grad_(False)

    def __call__(self, batch: Batch, embedded: torch.Tensor, levels: torch.Tensor) -> torch.Tensor:
        """The embedded units (batch, frames, width) at `levels` (batch,) -> (batch, time).

        A batch has the same noise at any levels, so that they alone make the difference.
        """
        network, vocoder = self._network, self._vocoder
        random = np.random.default_rng(int(batch["seed"]))
        pitches = self._pitches(batch, levels)
        ripple = torch.stack([ripple_of(*each, network.config.mel) for each in pitches])
        prior = network.prior(embedded, ripple.to(embedded.device))
        emotions = torch.stack([target_at(self._targets, each) for each in levels.tolist()])
        mels = sample_mels(network, prior, batch["speaker"], emotions, random)
        excitation = default_collate(
            [vocoder.config.generator.excitation(each, random) for each in pitches]
        )
        at_hops = vocoder.at_hops(mels, HOPS_A_FRAME * embedded.shape[1])
        return vocoder(at_hops, **send_to_device(excitation, mels.device))

    def _pitches(self, batch: Batch, levels: torch.Tensor) -> list[Pitch]:
        """Each segment's own, moved as it would be in a conversion."""
        prosody, shares = self._network.prosody, self._network.config.output.shares
        training, pitches = prosody.training, []
        prosody.eval()  # dropout would drown the difference between two levels
        for row, level in enumerate(levels.tolist()):
            log_f0, voiced = (batch[name][row].cpu().numpy() for name in ("log_f0", "has_f0"))
            features = Features(batch["units"][row], batch["speaker"][row], np.exp(log_f0) * voiced)
            rise = prosody.pitch_rise(features, shares, float(batch["level"][row]), level)
            pitches.append(Pitch(log_f0 + rise.repeat(HOPS_A_FRAME), voiced))
        prosody.train(training)
        return pitches
