"""The interface that every converter has, so that its users know none of them by name."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from emoconv.audio.loudness import match_loudness
from emoconv.audio.reading import as_recording
from emoconv.audio.recording import Recording
from emoconv.audio.writing import write_audio
from emoconv.errors import EmoconvError
from emoconv.files import same_file
from emoconv.recognition.recognizer import BaseRecognizer
from emoconv.scale import check_level, clamp_level

ALTERED = "Altered by emoconv: the emotion in this speech was changed by a machine"


@dataclass(frozen=True)
class Request:
    source_arousal: float
    target_arousal: float
    keep_duration: bool
    seed: int
    like: Recording | None = None  # where the target is this recording's arousal

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed % 2**64)


# Gives (time, channels) at the source's rate and at any loudness.
Renderer = Callable[[Request], np.ndarray]


@dataclass(frozen=True)
class Conversion:
    recording: Recording
    source_arousal: float
    target_arousal: float
    source_path: Path | None = None

    @property
    def samples(self) -> np.ndarray:
        """float32: (time,) if mono, else (time, channels)."""
        samples = self.recording.samples
        return samples[:, 0] if samples.shape[1] == 1 else samples

    @property
    def sample_rate(self) -> int:
        return self.recording.sample_rate

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """The extension picks the format. The file's comment says that it was altered."""
        path = Path(path)
        if self.source_path and same_file(path, self.source_path):
            raise EmoconvError(f"{path}: is the input, which is never overwritten")
        if path.exists() and not overwrite:
            raise EmoconvError(f"{path}: already exists; choose another name or overwrite=True")
        write_audio(path, self.recording, ALTERED)


@dataclass(frozen=True)
class Analysis:
    """A recording that has been listened to once, and converts to any level from there."""

    recording: Recording
    arousal: float
    renderer: Renderer
    path: Path | None = None

    def convert(
        self,
        arousal: float,
        keep_duration: bool = False,
        seed: int = 0,
        like: Recording | None = None,
    ) -> Conversion:
        """`like` is the recording that `arousal` was heard in, if any."""
        request = Request(self.arousal, check_level(arousal), keep_duration, seed, like)
        samples = match_loudness(self.renderer(request), self.recording)
        result = replace(self.recording, samples=samples)
        return Conversion(result, self.arousal, request.target_arousal, self.path)

    def shifted(self, shift: float) -> float:
        """The level that lies `shift` away, or the end of the scale."""
        if not math.isfinite(shift):
            raise EmoconvError(f"a shift of {shift} is not a number of levels")
        return clamp_level(self.arousal + shift)


class Converter(ABC):
    recognizer: BaseRecognizer  # the one that it was trained with, and that hears its sources

    @property
    @abstractmethod
    def encoder_names(self) -> set[str]:
        """The pretrained models that trained or steer it, and so cannot judge it fairly."""

    @abstractmethod
    def renderer(self, recording: Recording) -> Renderer:
        """Do the work that all targets share."""

    def analyse(self, source: Any, sample_rate: int | None = None) -> Analysis:
        """`source` is a path, or samples with their rate."""
        recording = as_recording(source, sample_rate)
        path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        arousal = clamp_level(self.recognizer.hear(recording.speech).arousal)
        return Analysis(recording, arousal, self.renderer(recording), path)

    def convert(
        self,
        source: Any,
        arousal: float | None = None,
        *,
        shift: float | None = None,
        like: Any = None,
        sample_rate: int | None = None,
        keep_duration: bool = False,
        seed: int = 0,
    ) -> Conversion:
        """To a level from 1 to 7, by a `shift` from its own, or to that of the recording `like`."""
        if sum(target is not None for target in (arousal, shift, like)) != 1:
            raise EmoconvError("give exactly one of arousal, shift and like")
        if like is not None:
            like = as_recording(like, sample_rate)
            arousal = clamp_level(self.recognizer.recognize(like).arousal)
        if arousal is not None:
            check_level(arousal)  # before the slow part
        analysis = self.analyse(source, sample_rate)
        target = analysis.shifted(shift or 0) if arousal is None else arousal
        return analysis.convert(target, keep_duration, seed, like)
