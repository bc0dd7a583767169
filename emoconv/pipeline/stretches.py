"""The stretches of a recording that are converted, and their phrases. A whole file is one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import SHORTEST_SECONDS, check_audible
from emoconv.dsp.knocks import without_knocks
from emoconv.dsp.splicing import CUT_FADE_SECONDS, playable
from emoconv.errors import NoSpeech
from emoconv.pipeline.background import Background
from emoconv.pipeline.interface import PhraseConverter
from emoconv.recognition.result import Recognition
from emoconv.segmentation.channels import channel_use, speakers_channels
from emoconv.segmentation.phrases import find_phrases
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.selection import Pick, Selection, without_overlaps
from emoconv.segmentation.speech import find_speech
from emoconv.util.progress import progress
from emoconv.util.threads import on_threads

# A word alone tells too little of its voice and its level, so its surroundings are analysed too.
_ENOUGH_SECONDS, _LEAST_CONTEXT_SECONDS = 3.0, 0.3
_TOUCHING_SECONDS = 0.03  # two picks that lie closer meet, with no source between them


class Phrase(NamedTuple):
    segment: Segment  # the part of it that is picked, in the recording's seconds
    prediction: Recognition  # of its present emotion
    features: Any  # the converter's own
    background: Background | None
    analysed: Segment  # all of it, in the seconds of its stretch's `sound`


class Stretch(NamedTuple):
    pick: Pick
    limits: Segment  # the pick, and a fade's length of a pick that it touches
    cuts: tuple[float, ...]  # the seconds at which it meets sound that stays as it is
    sound: AudioBuffer  # with its surroundings
    voice_channels: list[int] | None  # of `sound`; None is all of them
    phrases: Sequence[Phrase] = ()

    def voice(self, phrase: Phrase) -> AudioBuffer:
        """All of that phrase, on the channels that hold the voice."""
        start, stop = phrase.analysed.samples(self.sound.sample_rate)
        return self.sound.view(start, stop, self.voice_channels)


def analyse_stretches(
    converter: PhraseConverter, buffer: AudioBuffer, selection: Selection
) -> list[Stretch]:
    """Those that hold speech, channel by channel and in order of time."""
    stretches, analysed = _find_stretches(buffer, selection), []
    for stretch in progress(
        stretches, "listening", unit="segment", leave=False, disable=len(stretches) == 1
    ):
        try:
            if phrases := _analyse_phrases(converter, stretch):
                analysed.append(stretch._replace(phrases=phrases))
        except NoSpeech:
            if stretch.sound is buffer:
                raise
    if not analysed:
        name = buffer.name or "the samples"
        raise NoSpeech(f"{name}: no speech was found in what is to be converted")
    return analysed


def _analyse_phrases(converter: PhraseConverter, stretch: Stretch) -> list[Phrase]:
    sound, picked = stretch.sound, stretch.pick.segment
    voice = sound.view(0, sound.length, stretch.voice_channels)
    check_audible((voice.highest - voice.lowest).max(), voice.name)
    activity = find_speech(voice)

    def analyse(analysed: Segment) -> Phrase:
        recording = playable(voice, *analysed.samples(voice.sample_rate))
        samples = without_knocks(recording.samples, recording.sample_rate)
        prediction, features = converter.extract(replace(recording, samples=samples))
        background = Background.of(voice, activity, analysed)
        return Phrase(picked_part(analysed), prediction, features, background, analysed)

    def picked_part(analysed: Segment) -> Segment:
        return picked.within(analysed.moved(sound.origin))

    found = [each for each in find_phrases(voice, activity) if picked_part(each).seconds > 0]
    phrases = (on_threads if converter.is_thread_safe else map)(analyse, found)
    return list(progress(phrases, "listening", total=len(found), unit="phrase", leave=False))


def _find_stretches(buffer: AudioBuffer, selection: Selection) -> list[Stretch]:
    """Where speakers have channels of their own, each channel has its own stretches."""
    everyone = [*(pick.segment for pick in selection.picks), *selection.others]
    channel_of = speakers_channels(buffer, everyone)

    def on_its_channel(segment: Segment) -> Segment:
        given = segment.channel is not None
        return segment if given else segment._replace(channel=channel_of.get(segment.speaker))

    picks = [pick._replace(segment=on_its_channel(pick.segment)) for pick in selection.picks]
    everyone = [*map(on_its_channel, everyone)]
    if all(pick.segment.channel is None for pick in picks):
        uses = {pick.segment: channel_use(buffer, pick.segment) for pick in picks}
        if not any(use.has_speakers_apart for use in uses.values()):
            voices = {segment[:2]: use.voice_channels for segment, use in uses.items()}
            return [
                stretch._replace(voice_channels=voices.get(stretch.pick.segment[:2]))
                for stretch in _stretches_of(picks, buffer, everyone)
            ]
    stretches = []
    for channel in range(buffer.channels):
        on_channel = [
            pick._replace(segment=pick.segment._replace(channel=channel))
            for pick in picks
            if pick.segment.channel in (None, channel)
        ]
        stretches += _stretches_of(on_channel, buffer, everyone)
    return stretches


def _stretches_of(
    picks: Sequence[Pick], buffer: AudioBuffer, everyone: Sequence[Segment]
) -> list[Stretch]:
    """Of one channel, or of all together."""
    picks = without_overlaps(picks)
    stretches = []
    touches_last = False
    for pick, following in zip_longest(picks, picks[1:]):
        limits, cuts = pick.segment, []
        if not touches_last and limits.start > 0:
            cuts.append(limits.start)
        touches_last = bool(following) and following.segment.start - limits.end < _TOUCHING_SECONDS
        if touches_last:
            seam = min(CUT_FADE_SECONDS, following.segment.seconds)
            limits = limits._replace(end=following.segment.start + seam)
        elif limits.end < buffer.seconds:
            cuts.append(limits.end)
        around = _with_context(limits, everyone, buffer.seconds)
        if around.seconds >= SHORTEST_SECONDS:
            sound = buffer.view(*around.samples(buffer.sample_rate), around.channel)
            stretches.append(Stretch(pick, limits, tuple(cuts), sound, None))
    return stretches


def _with_context(segment: Segment, everyone: Sequence[Segment], seconds: float) -> Segment:
    """Never into another speaker's turn."""
    reach = max((_ENOUGH_SECONDS - segment.seconds) / 2, _LEAST_CONTEXT_SECONDS)
    start = max(segment.start - reach, 0)
    end = min(segment.end + reach, seconds)
    for other in everyone:
        if other.speaker != segment.speaker and other.channel in (None, segment.channel):
            if other.start < segment.start:
                start = min(max(start, other.end), segment.start)
            if other.end > segment.end:
                end = max(min(end, other.start), segment.end)
    return segment._replace(start=start, end=end)
