"""A recording that has been listened to once, and its conversions, phrase by phrase."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emoconv.audio.loudness import match_loudness
from emoconv.audio.recording import Recording
from emoconv.audio.tape import Tape
from emoconv.audio.writing import write_audio
from emoconv.converters.request import Renderer, Request
from emoconv.converters.splicing import Splicer, playable
from emoconv.converters.target import Points, Target
from emoconv.converters.time_map import TimeMap
from emoconv.emotions import Controls, Tone
from emoconv.encoders.phrases import Span
from emoconv.errors import EmoconvError
from emoconv.files import same_file
from emoconv.progress import progress
from emoconv.scale import MIDDLE, clamp_level

ALTERED = "Altered by emoconv: the emotion in this speech was changed by a machine"


@dataclass(frozen=True)
class Conversion:
    tape: Tape
    time_map: TimeMap
    source_arousal: float  # both are means over the phrases
    target_arousal: float
    source_path: Path | None = None

    @cached_property
    def recording(self) -> Recording:
        """All of it in memory, which `save` does without."""
        return self.tape.read()

    @property
    def samples(self) -> np.ndarray:
        """float32: (time,) if mono, else (time, channels)."""
        samples = self.recording.samples
        return samples[:, 0] if samples.shape[1] == 1 else samples

    @property
    def sample_rate(self) -> int:
        return self.tape.sample_rate

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """The extension picks the format. The file's comment says that it was altered."""
        path = Path(path)
        if self.source_path and same_file(path, self.source_path):
            raise EmoconvError(f"{path}: is the input, which is never overwritten")
        if path.exists() and not overwrite:
            raise EmoconvError(f"{path}: already exists; choose another name or overwrite=True")
        write_audio(path, self.tape, ALTERED)


class Phrase(NamedTuple):
    span: Span
    arousal: float
    renderer: Renderer
    valence: float = MIDDLE


@dataclass(frozen=True)
class Analysis:
    tape: Tape
    phrases: Sequence[Phrase]
    path: Path | None = None
    controls: Controls = field(default_factory=Controls)

    @property
    def arousal(self) -> float:
        return self._mean([phrase.arousal for phrase in self.phrases])

    def convert(
        self,
        arousal: float | None = None,
        keep_duration: bool = False,
        seed: int = 0,
        like: Recording | None = None,
        *,
        shift: float | None = None,
        curve: Points | None = None,
        valence: float | None = None,
        emotion: str | None = None,
        strength: float | None = None,
    ) -> Conversion:
        """`like` is the recording that `arousal` was heard in, if any."""
        target = Target.checked(arousal, shift, curve, Tone.checked(valence, emotion, strength))
        self.controls.require(target.tone)
        splicer, levels, rate = Splicer(self.tape), [], self.tape.sample_rate
        for span, level, renderer, own_valence in progress(
            self.phrases, "converting", unit="phrase", leave=False
        ):
            plain = Request(level, level, keep_duration, seed, like, source_valence=own_valence)
            request = target.request(plain, span.start / rate, span.stop / rate, self.controls)
            source = playable(self.tape, *span)
            rendered = renderer(source, request)
            if rendered.samples is not source.samples:
                rendered = rendered._replace(samples=match_loudness(rendered.samples, source))
            splicer.add(span, rendered)
            levels.append(request.target_arousal)
        return Conversion(
            *splicer.finish(), self.arousal, target.level or self._mean(levels), self.path
        )

    def _mean(self, levels: Sequence[float]) -> float:
        lengths = [phrase.span.stop - phrase.span.start for phrase in self.phrases]
        return clamp_level(np.average(levels, weights=lengths))
