"""A recording that has been analysed once, and its conversions, phrase by phrase."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import as_recording
from emoconv.converters.background import Background
from emoconv.converters.conversion import Conversion
from emoconv.converters.phrase_target import PhraseTarget, Reference
from emoconv.dsp.loudness import match_loudness
from emoconv.dsp.splicing import Splicer, playable
from emoconv.emotion.scale import clamp_level
from emoconv.emotion.target import Target
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment
from emoconv.util.progress import progress

if TYPE_CHECKING:
    from emoconv.converters.base import Converter


class Phrase(NamedTuple):
    segment: Segment
    prediction: Recognition  # of its present emotion
    features: Any  # the converter's: for the bundled ones, `Features` and more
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

    def convert(self, arousal: Target | float | None = None, **fields: Any) -> Conversion:
        """Convert it to one target. Arguments and errors are those of `Converter.convert`.

        >>> analysis = emoconv.load_converter().analyse("talk.wav")
        >>> analysis.convert(like="other.wav").sample_rate == analysis.buffer.sample_rate
        True
        """
        target, controls = Target.of(arousal, fields), self.converter.controls
        controls.require(target)
        splicer, levels, rate = Splicer(self.buffer), [], self.buffer.sample_rate
        if target.like is not None and not isinstance(target.like, Reference):
            target = replace(target, like=self.converter.reference(as_recording(target.like, rate)))
        converted, done = 0.0, 0.0
        for segment, prediction, features, background in progress(
            self.phrases, "converting", unit="phrase", leave=False
        ):
            own = PhraseTarget.of(target, segment, prediction, controls)
            start, stop = segment.samples(rate)
            source = playable(self.buffer, start, stop)
            render = partial(self.converter.render, features=features, target=own)
            rendered = background.around(render, source) if background else render(source)
            if rendered.samples is not source.samples:
                rendered = rendered._replace(samples=match_loudness(rendered.samples, source))
                converted, done = converted + segment.end - max(segment.start, done), segment.end
            splicer.add(start, stop, rendered)
            levels.append(own.arousal)
        asked = levels[0] if len(set(levels)) == 1 else self._mean(levels)
        return Conversion(*splicer.finish(), self.arousal, asked, converted, self.buffer.path)

    def _mean(self, levels: Sequence[float]) -> float:
        lengths = [phrase.segment.seconds for phrase in self.phrases]
        return clamp_level(np.average(levels, weights=lengths))
