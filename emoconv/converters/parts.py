"""Parts of a recording, each converted on its own. All else stays sample for sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import SHORTEST_SECONDS, check_audible
from emoconv.converters.analysis import Analysis, Phrase, mean_level
from emoconv.converters.conversion import Conversion
from emoconv.dsp.patching import Patch, interleaved, patched
from emoconv.emotion.target import EMOTION_FIELDS, LEVEL_FIELDS, Target, target_fields
from emoconv.errors import EmoconvError, NoSpeech
from emoconv.segmentation.channels import has_two_speakers, speakers_channels
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.selection import Pick, Selection, refuse_overlaps
from emoconv.util.progress import progress

if TYPE_CHECKING:
    from emoconv.converters.base import Converter

# A word alone tells too little of its voice and its level, so its surroundings are analysed too.
_ENOUGH_SECONDS, _LEAST_CONTEXT_SECONDS = 3.0, 0.3


class Part(NamedTuple):
    pick: Pick
    analysis: Analysis  # with its surroundings


def by_channel(buffer: AudioBuffer, selection: Selection | None) -> Selection | None:
    """With a channel for every pick, where speakers have their own; else as it was."""
    picks, others = selection or ([Pick(Segment(0, buffer.seconds), {}, buffer.name)], [])
    channels = speakers_channels(buffer, [*(each.segment for each in picks), *others])

    def placed(segment: Segment) -> Segment:
        own = channels.get(segment.speaker) if segment.channel is None else segment.channel
        return segment._replace(channel=own)

    picks = [each._replace(segment=placed(each.segment)) for each in picks]
    if all(each.segment.channel is None for each in picks) and not any(
        has_two_speakers(buffer, each.segment) for each in picks
    ):
        return selection
    return Selection(
        [
            each._replace(segment=each.segment._replace(channel=channel))
            for each in picks
            for channel in range(buffer.channels)
            if each.segment.channel in (None, channel)
        ],
        [*map(placed, others)],
    )


@dataclass(frozen=True)
class PartialAnalysis(Analysis):
    parts: Sequence[Part]

    @classmethod
    def of(
        cls, converter: "Converter[Any]", buffer: AudioBuffer, selection: Selection
    ) -> "PartialAnalysis":
        """A part without speech stays as it is."""
        picks, parts = selection.picks, []
        for channel in {each.segment.channel for each in picks}:
            refuse_overlaps(each for each in picks if each.segment.channel == channel)
        everyone = [*(each.segment for each in picks), *selection.others]
        for pick in progress(picks, "listening", unit="segment", leave=False):
            around = _with_context(pick.segment, everyone, buffer.seconds)
            if around.seconds < SHORTEST_SECONDS:
                continue
            view = buffer.view(*around.samples(buffer.sample_rate), around.channel)
            try:
                check_audible((view.highest - view.lowest).max(), view.name)
                whole = converter.analyse_whole(view)
            except NoSpeech:
                continue
            own = [each for each in whole.phrases if _inside(each, pick.segment, view).seconds > 0]
            if own:
                parts.append(Part(pick, replace(whole, phrases=own)))
        if not parts:
            raise NoSpeech(
                f"{buffer.name or 'the samples'}: no speech was found in what is to be converted"
            )
        phrases = [
            each._replace(segment=_inside(each, pick.segment, analysis.buffer))
            for pick, analysis in parts
            for each in analysis.phrases
        ]
        return cls(converter, buffer, phrases, parts)

    def convert(self, arousal: Target | float | None = None, **fields: Any) -> Conversion:
        common = target_fields(arousal, fields)
        if common.get("like") is not None:  # rated once
            common["like"] = self._settled(Target(like=common["like"])).like
        jobs = [(part, self._target(part.pick, common)) for part in self.parts]
        levels, converted = [], []

        def patch(part: Part, target: Target) -> Patch:
            result, segment = part.analysis.convert(target), part.pick.segment
            spoken = [
                _inside(each, segment, result.source).seconds for each in part.analysis.phrases
            ]
            levels.append((result.target_arousal, sum(spoken)))
            converted.append(min(sum(spoken), segment.seconds) * bool(result.converted_seconds))
            return Patch(segment[:2], result.source.origin, result.buffer, result.time_map)

        separate = self.parts[0].pick.segment.channel is not None
        tracks = [
            patched(
                self.buffer.view(0, self.buffer.length, channel) if separate else self.buffer,
                (patch(*each) for each in jobs if each[0].pick.segment.channel == channel),
            )
            for channel in (range(self.buffer.channels) if separate else [None])
        ]
        result, time_map = tracks[0]
        if separate:
            result = interleaved([each[0] for each in tracks], self.buffer)
        asked, lengths = zip(*levels, strict=True)
        level, seconds = mean_level(asked, lengths), min(sum(converted), self.buffer.seconds)
        return Conversion(result, time_map, self.arousal, level, seconds, self.buffer, self.spoken)

    def _target(self, pick: Pick, common: dict[str, Any]) -> Target:
        """A row's own level or emotion takes the place of the call's."""
        fields = dict(common)
        for group in (LEVEL_FIELDS, (*EMOTION_FIELDS, "strength")):
            if set(group) - {"strength"} & pick.fields.keys():
                fields |= dict.fromkeys(group)
        try:
            target = self._settled(Target(**fields | dict(pick.fields)))
            if pick.segment.channel is not None and target.changes_rate:
                raise EmoconvError("a rate would part a speaker's own channel from the other")
        except EmoconvError as error:
            raise EmoconvError(f"{pick.where or 'the samples'}: {error}") from error
        return target if pick.segment.channel is None else replace(target, keep_duration=True)


def _inside(phrase: Phrase, picked: Segment, view: AudioBuffer) -> Segment:
    """How much of the phrase was picked, in the recording's own seconds."""
    start, end, *_ = phrase.segment.moved(view.origin)
    return picked._replace(start=max(start, picked.start), end=min(end, picked.end))


def _with_context(segment: Segment, everyone: Sequence[Segment], seconds: float) -> Segment:
    """Never into another speaker's turn."""
    reach = max((_ENOUGH_SECONDS - segment.seconds) / 2, _LEAST_CONTEXT_SECONDS)
    start, end = max(segment.start - reach, 0), min(segment.end + reach, seconds)
    for other in everyone:
        if other.speaker != segment.speaker and other.channel in (None, segment.channel):
            if other.start < segment.start:
                start = min(max(start, other.end), segment.start)
            if other.end > segment.end:
                end = max(min(end, other.start), segment.end)
    return segment._replace(start=start, end=end)
