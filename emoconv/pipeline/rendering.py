"""A stretch at its target: each phrase through the converter, and its background round it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emoconv.audio.recording import Recording
from emoconv.dsp.background import retimed
from emoconv.dsp.focus import with_focus
from emoconv.dsp.knocks import without_knocks
from emoconv.dsp.loudness import limited, match_loudness
from emoconv.dsp.splicing import Piece, Rendered, playable
from emoconv.dsp.time_map import TimeMap
from emoconv.emotion.target import Target
from emoconv.pipeline.interface import PhraseConverter
from emoconv.pipeline.phrase_target import PhraseTarget
from emoconv.pipeline.pitch_and_rate import retimed_pause, with_pitch_and_rate
from emoconv.pipeline.stretches import Phrase, Stretch
from emoconv.util.progress import progress
from emoconv.util.threads import on_threads


class Outcome(NamedTuple):
    """What became of a phrase."""

    level: float  # that was asked for
    changed_seconds: float


def render_stretch(
    converter: PhraseConverter, stretch: Stretch, target: Target, outcomes: list[Outcome]
) -> Iterator[Piece]:
    """Its pieces in the recording's samples, one by one so that an hour's need no memory.

    It adds an outcome for each phrase to `outcomes`.
    """
    sound, rate = stretch.sound, stretch.sound.sample_rate
    origin = round(sound.origin * rate)
    first, last = (each - origin for each in stretch.limits.samples(rate))

    def render(phrase: Phrase) -> tuple[Phrase, float, Rendered, bool]:
        """With the level that it was asked for, and whether it changed."""
        in_recording = phrase.analysed.moved(sound.origin)
        asked = PhraseTarget.of(
            target, in_recording, phrase.prediction, converter.controls, stretch.cuts
        )
        source = playable(sound, *phrase.analysed.samples(rate))
        rendered = _on_voice_channels(converter, stretch, phrase, source, asked)
        return phrase, asked.arousal, rendered, rendered.samples is not source.samples

    done, changed_until = first, 0.0
    results = (on_threads if converter.is_thread_safe else map)(render, stretch.phrases)
    bar = progress(results, "converting", total=len(stretch.phrases), unit="phrase", leave=False)
    for phrase, level, rendered, changed in bar:
        start, stop = phrase.analysed.samples(rate)
        yield from (each.moved(origin) for each in retimed_pause(sound, done, start, target))
        changed_seconds = 0.0
        if changed:
            changed_seconds = phrase.segment.end - max(phrase.segment.start, changed_until)
            changed_until = phrase.segment.end
        outcomes.append(Outcome(level, changed_seconds))
        piece = Piece(start, stop, rendered).cut_to(first, last, rate)
        meets_start = bool(origin + first) and piece.start == first
        meets_end = stretch.limits.end in stretch.cuts and piece.stop == last
        yield piece._replace(cut_before=meets_start, cut_after=meets_end).moved(origin)
        done = stop
    yield from (each.moved(origin) for each in retimed_pause(sound, done, last, target))


def _on_voice_channels(
    converter: PhraseConverter,
    stretch: Stretch,
    phrase: Phrase,
    source: Recording,
    target: PhraseTarget,
) -> Rendered:
    """A channel without the voice, such as a film's music, only follows the new timing."""
    if (channels := stretch.voice_channels) is None:
        return _round_knocks(converter, phrase, source, target)
    voice = replace(source, samples=np.ascontiguousarray(source.samples[:, channels]))
    converted, time_map = _round_knocks(converter, phrase, voice, target)
    if converted is voice.samples:
        return Rendered.unchanged(source)
    others = [each for each in range(source.samples.shape[1]) if each not in channels]
    samples = np.empty((len(converted), source.samples.shape[1]), np.float32)
    samples[:, channels] = converted
    samples[:, others] = retimed(
        source.samples[:, others], source.sample_rate, time_map, len(converted)
    )
    return Rendered(samples, time_map)


def _round_knocks(
    converter: PhraseConverter, phrase: Phrase, source: Recording, target: PhraseTarget
) -> Rendered:
    """A knock goes round the converter, or it would set the speech's loudness."""
    speech = replace(source, samples=without_knocks(source.samples, source.sample_rate))
    samples, time_map = _at_its_loudness(converter, phrase, speech, target)
    if samples is speech.samples:
        return Rendered.unchanged(source)
    if speech.samples is not source.samples:
        rate = source.sample_rate
        knocks = retimed(source.samples - speech.samples, rate, time_map, len(samples))
        samples = limited(samples + knocks, rate)
    return Rendered(samples, time_map)


def _at_its_loudness(
    converter: PhraseConverter, phrase: Phrase, source: Recording, target: PhraseTarget
) -> Rendered:
    def render(voice: Recording) -> Rendered:
        rendered = convert(voice)
        return _stressed(rendered, voice.sample_rate, target) if target.focus else rendered

    def convert(voice: Recording) -> Rendered:
        if target.whole.focus and target.asks_for_no_change and not target.whole.has_pitch_or_rate:
            return Rendered.unchanged(voice)  # a generator would speak it anew for nothing
        if converter.applies_pitch_and_rate or not target.whole.has_pitch_or_rate:
            return converter.render(voice, phrase.features, target)
        rendered = Rendered.unchanged(voice)
        if not target.asks_for_no_change:
            rendered = converter.render(voice, phrase.features, target)
        return with_pitch_and_rate(rendered, voice.sample_rate, target)

    background, decibels = phrase.background, target.decibels
    rendered = background.around(render, source, decibels) if background else render(source)
    if rendered.samples is source.samples:
        return rendered
    if background and decibels:
        return rendered._replace(samples=limited(rendered.samples, source.sample_rate))
    return rendered._replace(samples=match_loudness(rendered.samples, source, decibels))


def _stressed(rendered: Rendered, sample_rate: int, target: PhraseTarget) -> Rendered:
    """A second pass, after any converter."""
    before = rendered.time_map
    spans = before.to_result(np.array(target.focus).flatten()).reshape(-1, 2).tolist()
    cuts = before.to_result(np.array(target.cuts)).tolist()
    samples, after = with_focus(
        Recording(rendered.samples, sample_rate), spans, target.whole.keep_duration, cuts
    )
    return Rendered(samples, TimeMap(before.to_source(after.source), after.result))
