"""What a filter learns from: a piece of a clip whose pitch and timing are already the target's."""

import copy

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.converters.edit.converter import apply_prosody
from emoconv.converters.edit.marks import place_marks
from emoconv.converters.edit.network import EditNetwork
from emoconv.converters.edit.prosody import predict_change
from emoconv.converters.prosody import Parts
from emoconv.corpora.manifest import Clip
from emoconv.training.parts import CachedParts
from emoconv.training.sampling import random_span
from emoconv.training.task import Batch


class Segments:
    """Not a module: its predictors are not trained, and stay on the CPU for the batch workers."""

    def __init__(self, network: EditNetwork, parts: CachedParts, seconds: float) -> None:
        self._prosody, self._config = copy.deepcopy(network.prosody).cpu().eval(), network.config
        self._parts, self._frames = parts, int(seconds / FRAME_SECONDS)

    def at_level(self, clip: Clip, level: float, random: np.random.Generator) -> Batch:
        """Its `speech`, the filter's `inputs`, and the encoder's `frames` of the source."""
        parts = self._parts
        units = parts.units(clip)
        span = random_span(len(units), 2 * self._frames, random)
        speech = parts.speech(clip, span).numpy()
        pitch = parts.pitch(clip)[2 * span.start : 2 * span.stop]
        own = Parts(units[span], parts.speaker(clip), pitch)
        change = predict_change(
            self._prosody, self._config.shares, own, parts.heard_level(clip), level
        )
        recording = Recording(speech[:, None], SPEECH_RATE)
        retimed, inputs = apply_prosody(recording, pitch, place_marks(speech, pitch), change)
        samples = torch.from_numpy(retimed.speech).unfold(0, FRAME_SAMPLES, FRAME_SAMPLES)
        kept = self._most_spoken(samples.square().mean(1))
        segment = {"speech": samples[kept].flatten(), "inputs": inputs[kept]}
        if self._config.filter.content:
            origins = change.origins(change.time_map(recording.seconds), len(inputs))
            segment["frames"] = parts.frames(clip)[span][origins[kept.numpy()]].float()
        return segment

    def _most_spoken(self, power: torch.Tensor) -> torch.Tensor:
        """The numbers of a segment's frames. A short clip is repeated."""
        if len(power) <= self._frames:
            return torch.arange(self._frames) % len(power)
        start = power.sqrt().unfold(0, self._frames, 1).sum(1).argmax()
        return start + torch.arange(self._frames)
