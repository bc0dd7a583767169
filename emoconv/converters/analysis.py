"""A recording that has been analysed once, and its conversions, phrase by phrase."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import Recording
from emoconv.converters.background import Background
from emoconv.converters.by_hand import adjusted, retime_pause
from emoconv.converters.conversion import Conversion
from emoconv.converters.features import PhraseDescription
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.dsp.loudness import limited, match_loudness
from emoconv.dsp.splicing import Rendered, Splicer, playable
from emoconv.emotion.scale import clamp_level
from emoconv.emotion.target import Target
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment
from emoconv.util.progress import progress
from emoconv.util.threads import numpy_on_one_thread

if TYPE_CHECKING:
    from emoconv.converters.base import Converter


class Phrase(NamedTuple):
    segment: Segment
    prediction: Recognition  # of its present emotion
    features: Any  # the converter's own
    background: Background | None


@dataclass(frozen=True)
class Analysis:
    converter: "Converter[Any]"
    buffer: AudioBuffer
    phrases: Sequence[Phrase]

    @property
    def arousal(self) -> float:
        """The recording's present level: the mean over its phrases."""
        return self._mean([clamp_level(phrase.prediction.arousal) for phrase in self.phrases])

    @property
    def spoken(self) -> list[Segment]:
        return [phrase.segment for phrase in self.phrases]

    def describe(self, phrase: Phrase) -> PhraseDescription:
        """The F0, units and embeddings of one of its `phrases`.

        >>> analysis = emoconv.load_converter().analyse("talk.wav")
        >>> described = analysis.describe(analysis.phrases[0])
        >>> described.f0.ndim, described.emotion.ndim
        (1, 1)
        """
        segment = phrase.segment
        own = self.buffer.view(*segment.samples(self.buffer.sample_rate), segment.channel)
        return self.converter.describe(own.read(), phrase.features)

    @numpy_on_one_thread()
    def convert(self, arousal: Target | float | None = None, **fields: Any) -> Conversion:
        """Convert it to one target. Arguments and errors are those of `Converter.convert`.

        >>> analysis = emoconv.load_converter().analyse("talk.wav")
        >>> analysis.convert(like="other.wav").sample_rate == analysis.buffer.sample_rate
        True
        """
        target, controls = self._settled(Target.of(arousal, fields)), self.converter.controls
        splicer, levels, rate = Splicer(self.buffer), [], self.buffer.sample_rate
        converted, done, origin = 0.0, 0.0, self.buffer.origin
        for phrase in progress(self.phrases, "converting", unit="phrase", leave=False):
            segment = phrase.segment
            own = PhraseTarget.of(target, segment.moved(origin), phrase.prediction, controls)
            start, stop = segment.samples(rate)
            if target.rate and target.changes_rate:
                retime_pause(splicer, self.buffer, round(done * rate), start, target.rate)
            source = playable(self.buffer, start, stop)
            rendered = self._rendered(phrase, source, own)
            if rendered.samples is not source.samples:
                converted, done = converted + segment.end - max(segment.start, done), segment.end
            splicer.add(start, stop, rendered)
            levels.append(own.arousal)
        if target.rate and target.changes_rate:
            retime_pause(splicer, self.buffer, round(done * rate), self.buffer.length, target.rate)
        return Conversion(
            *splicer.finish(), self.arousal, self._mean(levels), converted, self.buffer, self.spoken
        )

    def _settled(self, target: Target) -> Target:
        """Checked, with its reference rated, and in a picture's timing."""
        target = self.converter.settled(target, self.buffer.sample_rate)
        if self.buffer.properties.picture and not target.changes_rate:
            target = replace(target, keep_duration=True)
        return target

    def _rendered(self, phrase: Phrase, source: Recording, target: PhraseTarget) -> Rendered:
        def render(voice: Recording) -> Rendered:
            if self.converter.follows_hand or not target.whole.by_hand:
                return self.converter.render(voice, phrase.features, target)
            rendered = Rendered.unchanged(voice)
            if not target.asks_for_no_change:
                rendered = self.converter.render(voice, phrase.features, target)
            return adjusted(rendered, voice.sample_rate, target.whole)

        background, decibels = phrase.background, target.decibels
        rendered = background.around(render, source, decibels) if background else render(source)
        if rendered.samples is source.samples:
            return rendered
        if background and decibels:
            return rendered._replace(samples=limited(rendered.samples, source.sample_rate))
        return rendered._replace(samples=match_loudness(rendered.samples, source, decibels))

    def _mean(self, levels: Sequence[float]) -> float:
        return mean_level(levels, [phrase.segment.seconds for phrase in self.phrases])


def mean_level(levels: Sequence[float], seconds: Sequence[float]) -> float:
    """Exact where they are all the same."""
    return levels[0] if len(set(levels)) == 1 else clamp_level(np.average(levels, weights=seconds))
