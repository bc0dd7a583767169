"""Predict how a phrase changes, and apply that to the real recording."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.base import Converter
from emoconv.converters.resynthesis import predicted_change
from emoconv.converters.unit_extractor import UnitExtractor, with_units
from emoconv.dsp.bands import filtered
from emoconv.dsp.f0 import log_f0_of_frames
from emoconv.dsp.pitch_marks import PitchMarks, place_marks
from emoconv.dsp.psola import with_prosody
from emoconv.dsp.splicing import Rendered
from emoconv.emotion.target import Controls, Target
from emoconv.models.features import Features
from emoconv.pipeline.interface import PhraseDescription
from emoconv.pipeline.phrase_target import PhraseTarget
from emoconv.recognition.result import Recognition
from emoconv.retired.conditioning import (
    Conditioning,
    arousal_conditioning,
    emotion_conditioning,
)
from emoconv.retired.filter_inputs import filter_inputs
from emoconv.retired.filter_network import FilterNetwork
from emoconv.retired.network import BandEditConfig, BandEditNetwork
from emoconv.segmentation.segment import Segment
from emoconv.store import StoredModel
from emoconv.util.devices import placed


@dataclass(frozen=True)
class BandEditFeatures(Features):
    marks: PitchMarks
    content: dict[FilterNetwork, torch.Tensor]  # each one's projection of the encoder's frames


class BandEditConverter(Converter[BandEditFeatures]):
    def __init__(self, network: BandEditNetwork, device: torch.device) -> None:
        self.network = placed(network, device)
        self._extractor = UnitExtractor(network, device)
        self.recognizer, self.device = self._extractor.recognizer, device

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "BandEditConverter":
        return cls(stored.network(BandEditNetwork, BandEditConfig), device)

    @property
    def controls(self) -> Controls:
        return self.network.config.controls

    @property
    def encoder_names(self) -> set[str]:
        return self._extractor.encoder_names

    def extract(self, phrase: Recording) -> tuple[Recognition, BandEditFeatures]:
        speech = self._extractor.encoders.over(phrase.speech)
        prediction, features = self._extractor.extract(speech)
        frames = torch.cat([*self._extractor.encoders.units.frames(speech)])
        filters = self.network.filter, self.network.emotion_filter
        content = {each: each.project(frames).half() for each in filters if each}
        marks = place_marks(phrase.speech, features.f0)
        return prediction, BandEditFeatures(**vars(features), marks=marks, content=content)

    def describe(self, phrase: Recording, features: BandEditFeatures) -> PhraseDescription:
        return with_units(super().describe(phrase, features), features)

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
        change = predicted_change(network.prosody, network.config.shares, features, target)
        time_map = change.time_map(phrase.seconds)
        source = target.source_arousal
        # Its filters learned after the dull overlap-add, and listen to that one's result.
        retimed = with_prosody(phrase, features.marks, change, bright=False)
        seconds = np.arange(len(retimed.speech) // FRAME_SAMPLES) * FRAME_SECONDS
        origins = (time_map.to_source(seconds) / FRAME_SECONDS).round().astype(int)
        origins = origins.clip(max=len(change.stretch) - 1)
        log_f0, voiced = log_f0_of_frames(features.f0, len(change.stretch))
        log_f0 = log_f0 + np.log(change.pitch_factor)
        inputs = filter_inputs(retimed.speech, log_f0[origins], voiced[origins])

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
        target = Target(valence=valence, keep_duration=True)
        whole = Segment(0, phrase.seconds)
        asked = PhraseTarget.of(target, whole, prediction, self.controls)
        return self.render(phrase, features, asked).samples
