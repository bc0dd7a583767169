"""Predict how a phrase changes, and apply that to the real recording."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SECONDS, Recording
from emoconv.converters.band_edit.conditioning import (
    Conditioning,
    arousal_conditioning,
    emotion_conditioning,
)
from emoconv.converters.band_edit.filter_network import FilterNetwork
from emoconv.converters.band_edit.network import BandEditConfig, BandEditNetwork
from emoconv.converters.features import Features
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.converters.prosody.change import apply_prosody, requested_change
from emoconv.converters.unit_based import UnitConverter
from emoconv.dsp.bands import filtered
from emoconv.dsp.pitch_marks import PitchMarks, place_marks
from emoconv.dsp.splicing import Rendered
from emoconv.emotion.target import Controls, Target
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.segmentation.segment import Segment
from emoconv.store import StoredModel


@dataclass(frozen=True)
class BandEditFeatures(Features):
    marks: PitchMarks
    content: dict[FilterNetwork, torch.Tensor]  # each one's projection of the encoder's frames


class BandEditConverter(UnitConverter[BandEditNetwork, BandEditFeatures]):
    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "BandEditConverter":
        return cls.filled(BandEditNetwork(stored.config(BandEditConfig)), stored, device)

    @property
    def controls(self) -> Controls:
        return self.network.config.controls

    def extended(self, features: Features, speech: EncoderPass, level: float) -> BandEditFeatures:
        frames = torch.cat([*self.encoders.units.frames(speech)])
        filters = self.network.filter, self.network.emotion_filter
        content = {each: each.project(frames).half() for each in filters if each}
        marks = place_marks(speech.samples, features.f0)
        return BandEditFeatures(**vars(features), marks=marks, content=content)

    @torch.no_grad()
    def render(
        self, phrase: Recording, features: BandEditFeatures, target: PhraseTarget
    ) -> Rendered:
        if target.asks_for_no_change:
            return Rendered.unchanged(phrase)
        if (valence := target.whole.valence) and target.changes_arousal:
            arousal_alone = replace(target, whole=replace(target.whole, valence=None))
            moved = self.render(phrase, features, arousal_alone)
            samples = self._at_valence(replace(phrase, samples=moved.samples), valence)
            return moved._replace(samples=samples)
        network, strengths = self.network, self.network.config.strengths
        change = requested_change(network.prosody, network.config.shares, features, target)
        retimed, inputs = apply_prosody(phrase, features.f0, features.marks, change)
        time_map, source = change.time_map(phrase.seconds), target.source_arousal
        origins = change.origins(time_map, len(inputs))

        def gains_of(predictor: FilterNetwork, conditioning: Conditioning) -> np.ndarray:
            content = features.content[predictor][origins][None]
            return predictor(inputs[None].to(self.device), content, conditioning)[0].cpu().numpy()

        def gains_for(level: float) -> np.ndarray:
            strength = strengths.calming if level < source else strengths.exciting
            return strength * gains_of(network.filter, arousal_conditioning(source, level))

        if network.emotion_filter and target.changes_emotion:
            conditioning = emotion_conditioning(source, target.source_valence, target.whole)
            gains = strengths.tones * gains_of(network.emotion_filter, conditioning)
        else:
            gains = target.blend(gains_for, lambda rows: time_map.to_source(rows * FRAME_SECONDS))
        return Rendered(filtered(retimed, torch.from_numpy(gains)[None]).samples, time_map)

    def _at_valence(self, phrase: Recording, valence: float) -> np.ndarray:
        """Analyses it anew, as a change of arousal moves the valence too."""
        prediction, features = self.extract(phrase)
        target, whole = Target(valence=valence, keep_duration=True), Segment(0, phrase.seconds)
        own = PhraseTarget.of(target, whole, prediction, self.controls)
        return self.render(phrase, features, own).samples
