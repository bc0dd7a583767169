"""The interface that every converter has, so that its users know none of them by name."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from emoconv.audio.reading import as_buffer, as_recording
from emoconv.audio.recording import Recording
from emoconv.dsp.splicing import Rendered
from emoconv.emotion.target import Controls, Target
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.errors import EmoconvError
from emoconv.pipeline.analysis import Analysis
from emoconv.pipeline.batch import batch_rows
from emoconv.pipeline.conversion import Conversion
from emoconv.pipeline.interface import PhraseDescription
from emoconv.pipeline.phrase_target import PhraseTarget, Reference
from emoconv.pipeline.stream import Stream
from emoconv.pipeline.stretches import analyse_stretches
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.selection import select
from emoconv.util.threads import numpy_on_one_thread

PhraseFeatures = TypeVar("PhraseFeatures")


class Converter(ABC, Generic[PhraseFeatures]):
    recognizer: Recognizer  # the one that it was trained with, and that rates its sources
    version: str = ""  # changes with its weights
    applies_pitch_and_rate = False  # a target's, in `render`; else a second pass does
    is_thread_safe = False  # whether `extract` and `render` may take several phrases at once

    def convert(
        self,
        source: Any,
        arousal: Target | float | None = None,
        *,
        sample_rate: int | None = None,
        start: float | None = None,
        end: float | None = None,
        segments: Any = None,
        speaker: str | None = None,
        words: str | None = None,
        stress: str | Sequence[str] | None = None,
        script: str | os.PathLike[str] | None = None,
        text: str | None = None,
        language: str | None = None,
        **fields: Any,
    ) -> Conversion:
        """Convert a recording, phrase by phrase.

        Args:
            source: A path; a file's bytes, or a binary file object; an audio value of Hugging
                Face's `datasets`; or an array or tensor of floats, `int16` or `int32`, shaped
                `(time,)`, `(time, channels)` or `(channels, time)`.
            arousal: A level from 1 (calm) to 7 (excited), or a whole `Target`.
            sample_rate: Of the samples, in hertz.
            start: Seconds from which it is converted.
            end: Seconds up to which it is. All else stays sample for sample.
            segments: The stretches to convert: the path of an RTTM or a table, a list of
                `(start, end)` or `(start, end, speaker)`, or of dicts with a table's columns.
            speaker: Only this speaker's `segments`.
            words: Only the stretch where these are said. `the train#2` is the second such place.
            stress: A word, or a list of words, to make the focus, alone or on top of a target.
            script: The path of a transcript with directions, in place of a target.
            text: For `words` and `stress`, all that is said. Else Whisper writes it down.
            language: For those three. By default, the one that Whisper hears.
            **fields: Any other fields of a `Target`, such as `shift=1` or `emotion="sad"`.

        Raises:
            EmoconvError: The source cannot be read or holds no speech, or the target is not one
                that this model can take.

        >>> result = emoconv.load_converter().convert("talk.wav", arousal=6)
        >>> result.target_arousal
        6.0
        """
        if segments is None and stress is None and script is None:  # before the slow part
            self.controls.resolve(Target.of(arousal, fields))
        analysis = self.analyse(
            source,
            sample_rate,
            start=start,
            end=end,
            segments=segments,
            speaker=speaker,
            words=words,
            stress=stress,
            script=script,
            text=text,
            language=language,
        )
        return analysis.convert(arousal, **fields)

    def convert_batch(
        self, sources: Iterable[Any], arousal: Any = None, **fields: Any
    ) -> list[Conversion]:
        """Convert each source as `convert` would alone.

        Args:
            sources: A list, or an array or tensor shaped `(batch, time)`.
            arousal: A level or a `Target` for all, or a list with one for each source.
            **fields: The other keywords of `convert`. Each is one value for all or a list with
                one for each, but for `like`, `curve` and `segments`, which hold for all.

        Raises:
            EmoconvError: As `convert` does, with the number of the source from 0.

        >>> results = emoconv.load_converter().convert_batch(["talk.wav", "other.wav"], [2, 6])
        >>> [each.target_arousal for each in results]
        [2.0, 6.0]
        """
        results = []
        for index, (source, keywords) in enumerate(
            batch_rows(sources, {"arousal": arousal, **fields})
        ):
            try:
                results.append(self.convert(source, **keywords))
            except EmoconvError as error:
                raise EmoconvError(f"sources[{index}]: {error}") from error
        return results

    def stream(
        self, sample_rate: int, arousal: Target | float | None = None, **fields: Any
    ) -> Stream:
        """Convert live, block by block, in the source's timing.

        Args:
            sample_rate: Of the blocks, in hertz.
            arousal: A level or a `Target`, with `fields` as for `convert`.

        Raises:
            EmoconvError: The model cannot run live, or cannot take the target.

        >>> stream = emoconv.load_converter().stream(16000, shift=2)
        >>> stream.push([0.0] * 100).shape, stream.latency
        ((100,), 0.045)
        """
        raise EmoconvError("this model cannot run live; those of the kind edit can")

    @numpy_on_one_thread()
    def analyse(
        self,
        source: Any,
        sample_rate: int | None = None,
        *,
        start: float | None = None,
        end: float | None = None,
        segments: Any = None,
        speaker: str | None = None,
        words: str | None = None,
        stress: str | Sequence[str] | None = None,
        script: str | os.PathLike[str] | None = None,
        text: str | None = None,
        language: str | None = None,
    ) -> Analysis:
        """Do the work that all targets share. Arguments and errors are those of `convert`.

        >>> analysis = emoconv.load_converter().analyse("talk.wav")
        >>> calm, excited = analysis.convert(2), analysis.convert(6)
        >>> len(calm.samples) > len(excited.samples)
        True
        """
        buffer = as_buffer(source, sample_rate)
        selection = select(buffer, start, end, segments, speaker)
        by_time = any(each is not None for each in (start, end, segments))
        if by_time and (words, script) != (None, None):
            raise EmoconvError("pick what to convert by words or by times, and not by both")
        if by_words := (words, stress, script) != (None, None, None):
            from emoconv.words.directions import ByWords  # only they need Whisper

            named = ByWords(words, stress, script, text, language)
            selection = named.applied_to(selection, buffer, self.controls)
        stretches = analyse_stretches(self, buffer, selection)
        return Analysis(self, buffer, stretches, is_partial=by_time or by_words)

    def describe(self, phrase: Recording, features: PhraseFeatures) -> PhraseDescription:
        speech = EncoderPass(phrase.speech)
        return PhraseDescription(speech.f0, self.recognizer.embed(speech).numpy())

    def checked_target(self, target: Target, sample_rate: int) -> Target:
        """Checked, and with its `like` rated. Samples there are taken to have `sample_rate`."""
        target = self.controls.resolve(target)
        if target.like is None or isinstance(target.like, Reference):
            return target
        return replace(target, like=self.reference(as_recording(target.like, sample_rate)))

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
