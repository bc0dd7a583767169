"""Analyse a phrase, predict the change, and render it."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from emoconv.audio.bands import apply_band_gains
from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.converters.edit.filter_network import filter_inputs
from emoconv.converters.edit.marks import Marks, place_marks
from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.converters.edit.overlap_add import overlap_add
from emoconv.converters.edit.prosody import ProsodyChange, requested_change
from emoconv.converters.parts import PartsConverter
from emoconv.converters.prosody import Parts
from emoconv.converters.request import Rendered, Renderer, Request
from emoconv.store import StoredModel

_STRENGTH = 1.1  # of the filter, whose penalties make it fall short; more costs the voice


class EditConverter(PartsConverter[EditNetwork]):
    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "EditConverter":
        return cls.filled(EditNetwork(stored.config(EditConfig)), stored, device)

    def renderer(self, phrase: Recording) -> Renderer:
        parts = self.parts(phrase.speech)
        return partial(self._render, parts, place_marks(phrase.speech, parts.pitch))

    @torch.no_grad()
    def _render(self, parts: Parts, marks: Marks, phrase: Recording, request: Request) -> Rendered:
        if request.asks_for_no_change:
            return Rendered.unchanged(phrase)
        network = self.network
        change = requested_change(network.prosody, network.config.shares, parts, request)
        retimed, inputs = apply_prosody(phrase, parts.pitch, marks, change)
        time_map = change.time_map(phrase.seconds)

        def gains_for(level: float) -> np.ndarray:
            levels = torch.tensor([[request.source_arousal], [level]], device=self.device)
            return network.filter(inputs[None].to(self.device), *levels)[0].cpu().numpy()

        gains = request.blend(gains_for, lambda frames: time_map.to_source(frames * FRAME_SECONDS))
        return Rendered(
            filtered(retimed, _STRENGTH * torch.from_numpy(gains)[None]).samples, time_map
        )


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
