"""Sample the recording's units with the target's emotion embedding, and make that audible."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE, Recording
from emoconv.converters.diffusion.difference import render_difference
from emoconv.converters.diffusion.network import DiffusionConfig, DiffusionNetwork
from emoconv.converters.diffusion.sampling import sample_mels
from emoconv.converters.diffusion.targets import straightened, target_at
from emoconv.converters.diffusion.vocoders import SpeechT5Vocoder, griffin_lim
from emoconv.converters.edit.marks import Marks, place_marks
from emoconv.converters.edit.prosody import requested_change
from emoconv.converters.parts import PartsConverter
from emoconv.converters.prosody import Parts
from emoconv.converters.request import Rendered, Renderer, Request
from emoconv.converters.resynthesis import frames_of, hop_map, shaped_like, source_hops
from emoconv.store import StoredModel

_FEWEST_FRAMES = 5  # a window's worth
_SAME_EMOTION = 0.999  # the cosine of two embeddings


class DiffusionConverter(PartsConverter[DiffusionNetwork]):
    def __init__(self, network: DiffusionNetwork, device: torch.device) -> None:
        super().__init__(network, device)
        self._targets = straightened(network.targets.cpu(), network.config.sampling.straightening)
        self._embeddings = WeakKeyDictionary[Recording, torch.Tensor]()
        output, mel = network.config.output, network.config.mel
        self._vocode: Callable[[torch.Tensor], torch.Tensor] = (
            SpeechT5Vocoder(output.vocoder, mel, device)
            if output.kind == "speecht5"
            else partial(griffin_lim, mel=mel)
        )

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "DiffusionConverter":
        return cls.filled(DiffusionNetwork(stored.config(DiffusionConfig)), stored, device)

    def renderer(self, phrase: Recording) -> Renderer:
        parts = self.parts(phrase.speech)
        if self.network.config.output.kind == "difference":
            return partial(self._edit, parts, place_marks(phrase.speech, parts.pitch))
        return partial(self._resynthesise, parts)

    def _emotion(self, level: float, recording: Recording | None) -> torch.Tensor:
        if not recording:
            return target_at(self._targets, level)
        if recording not in self._embeddings:
            self._embeddings[recording] = self.recognizer.embed(recording.speech)
        return self._embeddings[recording]

    def _resynthesise(self, parts: Parts, phrase: Recording, request: Request) -> Rendered:
        network = self.network
        hops = source_hops(network.prosody, parts, request)
        frames = frames_of(hops)
        units = parts.units[np.pad(frames, (0, max(_FEWEST_FRAMES - len(frames), 0)), mode="edge")]

        def mels_for(level: float) -> np.ndarray:
            emotion = self._emotion(level, request.like)[None]
            return (
                sample_mels(network, units, parts.speaker, emotion, request.random())[0]
                .cpu()
                .numpy()
            )

        hop_seconds = network.config.mel.hop / SPEECH_RATE
        mels = request.blend(mels_for, lambda rows: hop_map(hops).to_source(rows * hop_seconds))
        speech = self._vocode(torch.from_numpy(mels).to(self.device))
        same_length = request.keep_duration or not network.config.durations
        return shaped_like(phrase, speech, None if same_length else hops)

    def _edit(self, parts: Parts, marks: Marks, phrase: Recording, request: Request) -> Rendered:
        network, mel = self.network, self.network.config.mel
        # Like with like: a level's mean against a level's mean, or a clip against a clip.
        own = self._emotion(request.source_arousal, request.like and phrase)
        if request.asks_for_no_change and (
            not request.like
            or torch.cosine_similarity(own, self._emotion(0, request.like), 0) > _SAME_EMOTION
        ):
            return Rendered.unchanged(phrase)

        def difference_for(level: float) -> np.ndarray:
            emotions = torch.stack([own, self._emotion(level, request.like)])
            before, after = sample_mels(
                network, parts.units, parts.speaker, emotions, request.random()
            )
            return (after - before).cpu().numpy()

        difference = request.blend(difference_for, lambda rows: rows * mel.hop / SPEECH_RATE)
        change = requested_change(network.prosody, network.config.output.shares, parts, request)
        samples = render_difference(
            phrase, parts.pitch, marks, change, torch.from_numpy(difference), mel
        )
        return Rendered(samples, change.time_map(phrase.seconds))
