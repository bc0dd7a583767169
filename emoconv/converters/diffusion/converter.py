"""Sample the recording's units with the target's emotion embedding, and make that audible."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE, Recording
from emoconv.converters.diffusion.difference import render_difference
from emoconv.converters.diffusion.network import DiffusionConfig, DiffusionNetwork
from emoconv.converters.diffusion.sampling import own_prior, prior_of, sample_mels
from emoconv.converters.diffusion.targets import straightened, target_at
from emoconv.converters.diffusion.vocoders import (
    SourceFilterVocoder,
    vocoder_for,
)
from emoconv.converters.features import Features
from emoconv.converters.phrase_target import PhraseTarget, Reference
from emoconv.converters.prosody.change import requested_change
from emoconv.converters.resynthesis import (
    frames_of,
    hop_map,
    new_pitch,
    own_target,
    shaped_like,
    source_hops,
)
from emoconv.converters.unit_based import UnitConverter
from emoconv.dsp.pitch_marks import PitchMarks, place_marks
from emoconv.dsp.splicing import Rendered
from emoconv.dsp.timbre import timbre_gap, with_timbre
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.store import StoredModel

_SAME_EMOTION = 0.999  # the cosine of two embeddings


@dataclass(frozen=True)
class DiffusionFeatures(Features):
    marks: PitchMarks | None  # for the output `difference`


class DiffusionConverter(UnitConverter[DiffusionNetwork, DiffusionFeatures]):
    def __init__(self, network: DiffusionNetwork, device: torch.device) -> None:
        super().__init__(network, device)
        self._targets = straightened(network.targets.cpu(), network.config.sampling.straightening)
        self._vocode = vocoder_for(network.config.output, network.config.mel, device)

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "DiffusionConverter":
        return cls.filled(DiffusionNetwork(stored.config(DiffusionConfig)), stored, device)

    def extended(self, features: Features, speech: EncoderPass, level: float) -> DiffusionFeatures:
        config, marks = self.network.config, None
        if config.output.kind == "difference":
            marks = place_marks(speech.samples, features.f0)
        elif config.matches_timbre:
            rebuilt = self._speak(features, own_target(level))[0]
            features = replace(features, timbre=timbre_gap(speech.speech[0], rebuilt))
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
        speech, hops = self._speak(features, target)
        same_length = target.whole.keep_duration or not self.network.config.durations
        return shaped_like(
            phrase,
            with_timbre(speech, features.timbre, frames_of(hops)),
            None if same_length else hops,
        )

    def _emotion(self, level: float, reference: Reference | None) -> torch.Tensor:
        embedding = reference.embedding if reference else None
        return target_at(self._targets, level) if embedding is None else embedding

    def _speak(self, features: Features, target: PhraseTarget) -> tuple[torch.Tensor, np.ndarray]:
        """(time,) at 16 kHz, and its `source_hops`."""
        network, config = self.network, self.network.config
        hops, pitch = source_hops(network, features, target), None
        if config.prior.harmonics:
            pitch = new_pitch(network.prosody, config.output.shares, features, target, hops)
        prior = prior_of(network, features, frames_of(hops), pitch)

        def mels_for(level: float) -> np.ndarray:
            emotion = self._emotion(level, target.whole.like)[None]
            return (
                sample_mels(network, prior, features.speaker, emotion, target.random())[0]
                .cpu()
                .numpy()
            )

        hop_seconds = config.mel.hop / SPEECH_RATE
        blended = target.blend(mels_for, lambda rows: hop_map(hops).to_source(rows * hop_seconds))
        mels = torch.from_numpy(blended).to(self.device)
        if not isinstance(self._vocode, SourceFilterVocoder):
            return self._vocode(mels), hops
        assert pitch
        return self._vocode(mels, pitch, target.random()), hops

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

        prior = own_prior(network, features)

        def difference_for(level: float) -> np.ndarray:
            emotions = torch.stack([own, self._emotion(level, target.whole.like)])
            before, after = sample_mels(network, prior, features.speaker, emotions, target.random())
            return (after - before).cpu().numpy()

        difference = target.blend(difference_for, lambda rows: rows * mel.hop / SPEECH_RATE)
        change = requested_change(network.prosody, network.config.output.shares, features, target)
        samples = render_difference(
            phrase, features.f0, marks, change, torch.from_numpy(difference), mel
        )
        return Rendered(samples, change.time_map(phrase.seconds))
