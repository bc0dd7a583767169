"""Analyse a phrase, predict the change, and render it."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from emoconv.audio.bands import apply_band_gains
from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.edit.aims import Aim, arousal_aim, tone_aim
from emoconv.converters.edit.filter_network import FilterNetwork, filter_inputs
from emoconv.converters.edit.marks import Marks, place_marks
from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.converters.edit.overlap_add import overlap_add
from emoconv.converters.edit.prosody import ProsodyChange, requested_change
from emoconv.converters.parts import PartsConverter
from emoconv.converters.prosody import Parts
from emoconv.converters.request import Rendered, Renderer, Request
from emoconv.emotions import Controls, Tone
from emoconv.encoders.speech import sharing_passes
from emoconv.scale import MIDDLE, clamp_level
from emoconv.store import StoredModel

Contents = dict[FilterNetwork, torch.Tensor]  # what each has heard of a phrase: (frames, content)


class EditConverter(PartsConverter[EditNetwork]):
    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "EditConverter":
        return cls.filled(EditNetwork(stored.config(EditConfig)), stored, device)

    @property
    def controls(self) -> Controls:
        return self.network.config.controls

    @torch.no_grad()
    def renderer(self, phrase: Recording) -> Renderer:
        network, parts, contents = self.network, self.parts(phrase.speech), Contents()
        if network.config.filter.content:
            frames = torch.cat([*self._units.frames(phrase.speech)])
            for each in filter(None, (network.filter, network.tone_filter)):
                contents[each] = each.listen(frames).half()
        return partial(self._render, parts, place_marks(phrase.speech, parts.pitch), contents)

    @torch.no_grad()
    def _render(
        self, parts: Parts, marks: Marks, contents: Contents, phrase: Recording, request: Request
    ) -> Rendered:
        if request.asks_for_no_change:
            return Rendered.unchanged(phrase)
        if request.tone.valence and request.changes_arousal:
            moved = self._render(parts, marks, contents, phrase, replace(request, tone=Tone()))
            samples = self._at_valence(replace(phrase, samples=moved.samples), request.tone)
            return moved._replace(samples=samples)
        network, strengths = self.network, self.network.config.strengths
        change = requested_change(network.prosody, network.config.shares, parts, request)
        retimed, inputs = apply_prosody(phrase, parts.pitch, marks, change)
        time_map, source = change.time_map(phrase.seconds), request.source_arousal
        origins = change.origins(time_map, len(inputs))

        def gains_of(predictor: FilterNetwork, aim: Aim) -> np.ndarray:
            content = contents[predictor][origins][None] if contents else None
            return predictor(inputs[None].to(self.device), content, aim)[0].cpu().numpy()

        def gains_for(level: float) -> np.ndarray:
            strength = strengths.calming if level < source else strengths.exciting
            return strength * gains_of(network.filter, arousal_aim(source, level))

        if network.tone_filter and request.changes_tone:
            aim = tone_aim(source, request.source_valence, request.tone)
            gains = strengths.tones * gains_of(network.tone_filter, aim)
        else:
            gains = request.blend(gains_for, lambda rows: time_map.to_source(rows * FRAME_SECONDS))
        return Rendered(filtered(retimed, torch.from_numpy(gains)[None]).samples, time_map)

    def _at_valence(self, phrase: Recording, tone: Tone) -> np.ndarray:
        """Listens anew, as a change of arousal moves the valence too."""
        with sharing_passes():
            heard, renderer = self.recognizer.hear(phrase.speech), self.renderer(phrase)
        level, valence = clamp_level(heard.arousal), heard.valence or MIDDLE
        request = Request(level, level, True, 0, source_valence=valence, tone=tone)
        return renderer(phrase, request).samples


def apply_prosody(
    recording: Recording, pitch: np.ndarray, marks: Marks, change: ProsodyChange
) -> tuple[Recording, torch.Tensor]:
    """The recording with its new pitch and timing, and what the filter network sees of it."""
    time_map = change.time_map(recording.seconds)
    centred = recording.samples - recording.samples.mean(axis=0)  # grains would chop an offset up
    samples = overlap_add(centred, recording.sample_rate, marks, change.pitch_factor, time_map)
    result = replace(recording, samples=samples)
    frames = len(result.speech) // FRAME_SAMPLES
    return result, filter_inputs(result.speech, *change.pitch_after(pitch, time_map, frames))


def filtered(recording: Recording, gains: torch.Tensor) -> Recording:
    """`gains` is (1, frames, bands) in dB."""
    channels = torch.from_numpy(recording.samples).T
    filtered = apply_band_gains(channels, recording.sample_rate, gains)
    return replace(recording, samples=filtered.T.contiguous().numpy())
