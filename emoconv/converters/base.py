"""The interface that every converter has, so that its users know none of them by name."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from emoconv.audio.reading import as_buffer
from emoconv.audio.recording import Recording
from emoconv.converters.analysis import Analysis, Phrase
from emoconv.converters.background import Background
from emoconv.converters.conversion import Conversion
from emoconv.converters.phrase_target import PhraseTarget, Reference
from emoconv.dsp.splicing import Rendered, playable
from emoconv.emotion.target import Controls, Target
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.phrases import find_phrases
from emoconv.segmentation.speech import find_speech
from emoconv.util.progress import progress

PhraseFeatures = TypeVar("PhraseFeatures")


class Converter(ABC, Generic[PhraseFeatures]):
    recognizer: Recognizer  # the one that it was trained with, and that rates its sources
    version: str = ""  # changes with its weights

    def convert(
        self,
        source: Any,
        arousal: Target | float | None = None,
        *,
        sample_rate: int | None = None,
        **fields: Any,
    ) -> Conversion:
        """Convert a recording, phrase by phrase.

        Args:
            source: A path, or an array or tensor of floats, `int16` or `int32`, shaped
                `(time,)`, `(time, channels)` or `(channels, time)`.
            arousal: A level from 1 (calm) to 7 (excited), or a whole `Target`.
            sample_rate: Of the samples, in hertz.
            **fields: Any other fields of a `Target`, such as `shift=1` or `emotion="sad"`.

        Raises:
            EmoconvError: The source cannot be read or holds no speech, or the target is not one
                that this model can take.

        >>> result = emoconv.load_converter().convert("talk.wav", arousal=6)
        >>> result.target_arousal
        6.0
        """
        target = Target.of(arousal, fields)
        self.controls.require(target)  # before the slow part
        return self.analyse(source, sample_rate).convert(target)

    def analyse(self, source: Any, sample_rate: int | None = None) -> Analysis:
        """Do the work that all targets share. Arguments and errors are those of `convert`.

        >>> analysis = emoconv.load_converter().analyse("talk.wav")
        >>> calm, excited = analysis.convert(2), analysis.convert(6)
        >>> len(calm.samples) > len(excited.samples)
        True
        """
        buffer, phrases = as_buffer(source, sample_rate), []
        activity = find_speech(buffer)
        for segment in progress(
            find_phrases(buffer, activity), "listening", unit="phrase", leave=False
        ):
            phrase = playable(buffer, *segment.samples(buffer.sample_rate))
            phrases.append(
                Phrase(segment, *self.extract(phrase), Background.of(buffer, activity, segment))
            )
        return Analysis(self, buffer, phrases)

    def reference(self, recording: Recording) -> Reference:
        """A `like` that has been rated once, for any number of conversions."""
        return Reference(self.recognizer.recognize(recording))

    @property
    def controls(self) -> Controls:
        """What it can change beside arousal."""
        return Controls()

    @property
    @abstractmethod
    def encoder_names(self) -> set[str]:
        """The pretrained models that trained or steer it, and so cannot judge it fairly."""

    @abstractmethod
    def extract(self, phrase: Recording) -> tuple[Recognition, PhraseFeatures]:
        """The phrase's present emotion, and what `render` needs of it. An hour's are kept."""

    @abstractmethod
    def render(self, phrase: Recording, features: PhraseFeatures, target: PhraseTarget) -> Rendered:
        """The phrase at its target, at any loudness."""
