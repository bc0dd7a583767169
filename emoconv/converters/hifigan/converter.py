"""Split a recording into its parts, and rebuild it at another level."""

import logging
from functools import partial

import numpy as np
import torch

from emoconv.audio.recording import Recording
from emoconv.converters.hifigan.network import HifiganConfig, HifiganNetwork
from emoconv.converters.hifigan.synthesis import synthesise
from emoconv.converters.parts import PartsConverter
from emoconv.converters.prosody import Parts
from emoconv.converters.request import Rendered, Renderer, Request
from emoconv.converters.resynthesis import shaped_like, source_hops
from emoconv.store import StoredModel

log = logging.getLogger(__name__)


class HifiganConverter(PartsConverter[HifiganNetwork]):
    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "HifiganConverter":
        config = stored.config(HifiganConfig)
        if not config.inputs.arousal:
            log.warning(f"{stored.folder}: its generator was trained without arousal")
        return cls.filled(HifiganNetwork(config), stored, device)

    @torch.no_grad()
    def split(self, speech: np.ndarray) -> tuple[Parts, torch.Tensor]:
        """(time,) at 16 kHz -> its parts, and its embedded units (frames, width)."""
        synthesizer = self.network.synthesizer
        if synthesizer.aligner:
            content = synthesizer.align(torch.cat([*self._units.frames(speech)])[None])
        else:
            content = synthesizer.embed(self._units(speech, self.network.codebook)[None])
        return self.parts(speech, content.units[0]), content.embedded[0]

    def renderer(self, phrase: Recording) -> Renderer:
        parts, embedded = self.split(phrase.speech)
        # Without an aligner, the units alone are kept: an hour's embeddings would be 90 MB.
        return partial(self._render, parts, embedded if self.network.synthesizer.aligner else None)

    @torch.no_grad()
    def _render(
        self, parts: Parts, embedded: torch.Tensor | None, phrase: Recording, request: Request
    ) -> Rendered:
        network = self.network
        embedded = network.synthesizer.units(parts.units) if embedded is None else embedded
        same_length = request.keep_duration or not network.config.durations
        hops = None if same_length else source_hops(network.prosody, parts, request)
        return shaped_like(phrase, synthesise(network, parts, embedded, request), hops)
