"""Sample the recording's units with the target's emotion embedding, and make that audible."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE, Recording
from emoconv.converters.diffusion.difference import render_difference
from emoconv.converters.diffusion.network import DiffusionConfig, DiffusionNetwork
from emoconv.converters.diffusion.sampling import sample_mels
from emoconv.converters.diffusion.targets import straightened, target_at
from emoconv.converters.diffusion.vocoders import SpeechT5Vocoder, griffin_lim
from emoconv.converters.features import Features
from emoconv.converters.phrase_target import PhraseTarget, Reference
from emoconv.converters.prosody.change import requested_change
from emoconv.converters.resynthesis import frames_of, hop_map, shaped_like, source_hops
from emoconv.converters.unit_based import UnitConverter
from emoconv.dsp.pitch_marks import PitchMarks, place_marks
from emoconv.dsp.splicing import Rendered
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.store import StoredModel

_FEWEST_FRAMES = 5  # a window's worth
_SAME_EMOTION = 0.999  # the cosine of two embeddings


@dataclass(frozen=True)
class DiffusionFeatures(Features):
    marks: PitchMarks | None  # for the output `difference`


class DiffusionConverter(UnitConverter[DiffusionNetwork, DiffusionFeatures]):
    def __init__(self, network: DiffusionNetwork, device: torch.device) -> None:
        super().__init__(network, device)
        self._targets = straightened(network.targets.cpu(), network.config.sampling.straightening)
        output, mel = network.config.output, network.config.mel
        self._vocode: Callable[[torch.Tensor], torch.Tensor] = (
            SpeechT5Vocoder(output.vocoder, mel, device)
            if output.kind == "speecht5"
            else partial(griffin_lim, mel=mel)
        )

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "DiffusionConverter":
        return cls.filled(DiffusionNetwork(stored.config(DiffusionConfig)), stored, device)

    def extended(self, features: Features, speech: EncoderPass) -> DiffusionFeatures:
        edits = self.network.config.output.kind == "difference"
        marks = place_marks(speech.samples, features.f0) if edits else None
        return DiffusionFeatures(**vars(features), marks=marks)

    def reference(self, recording: Recording) -> Reference:
        return Reference(
            self.recognizer.recognize(recording), self.recognizer.embed(recording.speech)
        )

    def render(
        self, phrase: Recording, features: DiffusionFeatures, target: PhraseTarget
    ) -> Rendered:
        if features.marks:
            return self._edit(features, features.marks, phrase, target)
        return self._resynthesise(features, phrase, target)

    def _emotion(self, level: float, reference: Reference | None) -> torch.Tensor:
        embedding = reference.embedding if reference else None
        return target_at(self._targets, level) if embedding is None else embedding

    def _resynthesise(
        self, features: Features, phrase: Recording, target: PhraseTarget
    ) -> Rendered:
        network = self.network
        hops = source_hops(network.prosody, features, target)
        frames = frames_of(hops)
        units = features.units[
            np.pad(frames, (0, max(_FEWEST_FRAMES - len(frames), 0)), mode="edge")
        ]

        def mels_for(level: float) -> np.ndarray:
            emotion = self._emotion(level, target.whole.like)[None]
            return (
                sample_mels(network, units, features.speaker, emotion, target.random())[0]
                .cpu()
                .numpy()
            )

        hop_seconds = network.config.mel.hop / SPEECH_RATE
        mels = target.blend(mels_for, lambda rows: hop_map(hops).to_source(rows * hop_seconds))
        speech = self._vocode(torch.from_numpy(mels).to(self.device))
        same_length = target.whole.keep_duration or not network.config.durations
        return shaped_like(phrase, speech, None if same_length else hops)

    def _edit(
        self, features: Features, marks: PitchMarks, phrase: Recording, target: PhraseTarget
    ) -> Rendered:
        network, mel = self.network, self.network.config.mel
        # Like with like: a level's mean against a level's mean, or a clip against a clip.
        own = (
            self.recognizer.embed(phrase.speech)
            if target.whole.like
            else self._emotion(target.source_arousal, None)
        )
        if target.asks_for_no_change and (
            not target.whole.like
            or torch.cosine_similarity(own, self._emotion(0, target.whole.like), 0) > _SAME_EMOTION
        ):
            return Rendered.unchanged(phrase)

        def difference_for(level: float) -> np.ndarray:
            emotions = torch.stack([own, self._emotion(level, target.whole.like)])
            before, after = sample_mels(
                network, features.units, features.speaker, emotions, target.random()
            )
            return (after - before).cpu().numpy()

        difference = target.blend(difference_for, lambda rows: rows * mel.hop / SPEECH_RATE)
        change = requested_change(network.prosody, network.config.output.shares, features, target)
        samples = render_difference(
            phrase, features.f0, marks, change, torch.from_numpy(difference), mel
        )
        return Rendered(samples, change.time_map(phrase.seconds))
