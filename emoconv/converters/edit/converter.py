"""Analyse a phrase, predict how it changes, and apply that to the real recording."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.base import Converter
from emoconv.converters.edit.conditioning import LEVEL_TERMS
from emoconv.converters.edit.envelope import Voice, envelope_bands, frame_inputs
from emoconv.converters.edit.live import LiveEdit
from emoconv.converters.edit.melody import Melody, find_melody
from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.converters.edit.prosody import prosody_change
from emoconv.dsp.cepstrum import log_envelope
from emoconv.dsp.editing import edited
from emoconv.dsp.f0 import HOPS_A_FRAME
from emoconv.dsp.pitch_marks import PitchMarks, place_marks
from emoconv.dsp.splicing import Rendered
from emoconv.emotion.target import Controls, Target
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.models.carried_recognizer import carried_recognizer
from emoconv.pipeline.phrase_target import NO_STEP, PhraseTarget
from emoconv.pipeline.stream import Stream
from emoconv.recognition.result import Recognition
from emoconv.store import StoredModel
from emoconv.util.devices import placed

_NO_STEP = NO_STEP / 3


@dataclass(frozen=True)
class EditFeatures:
    prediction: Recognition
    f0: np.ndarray  # (hops,) hertz each 10 ms, 0 where unvoiced
    marks: PitchMarks
    melody: Melody
    frames: torch.Tensor  # (1, frames, ...) half floats: the envelope network's inputs


def envelope_frames(speech: np.ndarray, f0: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(time,) at 16 kHz and its track -> each frame's bands in dB, and its F0."""
    frame_f0 = f0[::HOPS_A_FRAME][: len(speech) // FRAME_SAMPLES]
    return envelope_bands(log_envelope(speech, frame_f0, FRAME_SAMPLES)), frame_f0


class EditConverter(Converter[EditFeatures]):
    applies_pitch_and_rate = is_thread_safe = True

    def __init__(self, network: EditNetwork, device: torch.device) -> None:
        self.network, self.device = placed(network, device), device
        self.recognizer = carried_recognizer(network.config.recognizer, network.recognizer, device)

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "EditConverter":
        return cls(stored.network(EditNetwork, EditConfig), device)

    @property
    def controls(self) -> Controls:
        return self.network.config.controls

    @property
    def encoder_names(self) -> set[str]:
        return set(filter(None, (self.network.config.steered_by, self.recognizer.pretrained)))

    def extract(self, phrase: Recording) -> tuple[Recognition, EditFeatures]:
        speech = EncoderPass(phrase.speech)
        bands, f0 = envelope_frames(phrase.speech, speech.f0)
        frames = torch.from_numpy(frame_inputs(bands, f0, Voice.of(bands, f0)))[None].half()
        marks = place_marks(phrase.speech, speech.f0)
        melody = find_melody(phrase.speech, speech.f0)
        prediction = self.recognizer.predict(speech)
        return prediction, EditFeatures(prediction, speech.f0, marks, melody, frames)

    def stream(
        self, sample_rate: int, arousal: Target | float | None = None, **fields: Any
    ) -> Stream:
        return Stream(
            self, LiveEdit(self.network, self.recognizer, sample_rate), Target.of(arousal, fields)
        )

    @torch.no_grad()
    def render(self, phrase: Recording, features: EditFeatures, target: PhraseTarget) -> Rendered:
        network, config = self.network, self.network.config
        seconds = np.arange(features.frames.shape[1] if target.varies else 1) * FRAME_SECONDS
        step = config.step(features.prediction, target.levels(seconds), target.whole)
        step[:, LEVEL_TERMS:] *= target.shares(seconds)[:, None]  # the levels glide already
        if np.abs(step).max() < _NO_STEP and not target.whole.has_pitch_or_rate:
            return Rendered.unchanged(phrase)
        style = network.style.change(step, config.strengths)
        highest_register = float(network.style.highest_register)
        change = prosody_change(
            features.melody, style, highest_register, target.whole.keep_duration
        )
        change = change.plus(target.semitones(seconds), target.whole.rate or 1)
        inputs = features.frames.float().to(self.device)
        hidden = network.envelope.describe(inputs)
        gains = network.envelope.gains(inputs, hidden, network.envelope_step(step))
        return edited(phrase, features.marks, change, gains)
