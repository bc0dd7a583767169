"""Where the phrases of a recording lie. All lengths here are in frames of 20 ms."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage

from emoconv.audio.activity import MARGIN_FRAMES, SILENCE_DB, active_power, true_runs, within_range
from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.audio.tape import Tape
from emoconv.encoders.voice_activity import speech_chances

LONGEST_FRAMES = 400
BLOCK_FRAMES = 1500  # heard at a time

_WARM_UP_FRAMES = 100
_SURE, _POSSIBLE = 0.5, 0.2  # a stretch that is possibly speech counts if some of it surely is
_LEAST_SPEECH_FRAMES = 12
_SOUND_RANGE_DB = 30.0
_LONG_PAUSE = 25  # always ends a phrase
_SHORT_PAUSE = 10  # ends one if both sides are long enough to rate
_ENOUGH_TO_RATE = 60
_LEAD = 24  # less than a long pause, so that no other phrase lies in it
_CLIP_LEAD = 80  # where there is only one phrase
_SHORTEST_WORD = 6
_LONGEST_TAIL = 60
_TAIL_POWER = 0.1  # of the speech before it
_LEAST_MARGIN = 4  # speech is noticed about this late
_LOUD_NEIGHBOUR = 0.3  # of the phrase's power
_SEAM = 2


class Span(NamedTuple):
    """In samples. Two that meet without a pause overlap by 40 ms, to be faded across."""

    start: int
    stop: int


def find_phrases(tape: Tape) -> list[Span]:
    """At least one: where no speech is found, as in a whisper it may not be, all sound counts."""
    chances, power = _listen(tape)
    speech = _stretches(chances > _POSSIBLE, chances > _SURE)
    speech = _with_tails(speech, power) | _with_tails(speech[::-1], power[::-1])[::-1]
    if speech.sum() < _LEAST_SPEECH_FRAMES:
        speech = within_range(torch.from_numpy(power), _SOUND_RANGE_DB).numpy()
    frames = phrase_frames(speech, power)
    rate = FRAME_SECONDS * tape.sample_rate
    return [
        Span(round(start * rate), tape.frames if end == len(power) else round(end * rate))
        for start, end in frames
    ]


def _listen(tape: Tape) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's probability of speech, and its power."""
    count = int(tape.seconds / FRAME_SECONDS + 1e-6)
    chances, power = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for start in range(0, count, BLOCK_FRAMES):
        first, end = max(start - _WARM_UP_FRAMES, 0), start + BLOCK_FRAMES
        speech = tape.between(first * FRAME_SECONDS, (end + 1) * FRAME_SECONDS).speech
        for whole, own in ((chances, speech_chances(speech)), (power, _swing(speech))):
            kept = own[start - first :][: min(end, count) - start]
            whole[start : start + len(kept)] = kept
    return chances, power


def _swing(speech: np.ndarray) -> np.ndarray:
    """Each frame's power round its own mean: digital silence beside an offset is still silence."""
    frames = torch.from_numpy(speech).unfold(0, FRAME_SAMPLES, FRAME_SAMPLES)
    return frames.var(1, correction=0).numpy()


def _stretches(possible: np.ndarray, sure: np.ndarray) -> np.ndarray:
    speech = np.zeros_like(possible)
    for start, end in true_runs(possible):
        speech[start:end] = sure[start:end].any()
    return speech


def _with_tails(speech: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Add sound that follows speech closely and soon stops: the model misses shouts and sobs."""
    grown = speech.copy()
    for start, end in true_runs(speech):
        if end - start < _SHORTEST_WORD:
            continue
        after = slice(end, end + _LONGEST_TAIL + _SHORT_PAUSE)
        reference = float(active_power(torch.from_numpy(power[start:end].copy())))
        unheard = power[after] * ~np.logical_or.accumulate(speech[after])
        sounds = np.flatnonzero(np.append(True, unheard > _TAIL_POWER * reference))
        length = sounds[np.append(np.diff(sounds) > _SHORT_PAUSE, True).argmax()]
        if length <= _LONGEST_TAIL:
            grown[end : end + length] = True
    return grown


def phrase_frames(speech: np.ndarray, power: np.ndarray) -> list[tuple[int, int]]:
    """From which frames are speech, and their power, to each phrase's first and after-last one."""
    runs, phrases = true_runs(speech), list[tuple[int, int]]()
    breaks = np.flatnonzero(runs[1:, 0] - runs[:-1, 1] >= _LONG_PAUSE) + 1
    groups = np.split(runs, breaks)
    groups = [each for each in groups if np.ptp(each) >= _SHORTEST_WORD] or groups
    lead = _CLIP_LEAD if len(groups) == 1 else _LEAD
    for group in groups:
        first, last = int(group[0, 0]), int(group[-1, 1])
        loud = float(active_power(torch.from_numpy(power[first:last]))) * _LOUD_NEIGHBOUR
        start = first - _margin(power[:first][::-1], loud, lead)
        end = last + _margin(power[last:], loud, lead)
        for piece in _split(speech, power, start, end):
            start, end = _without_silent_ends(power, *piece)
            if phrases and phrases[-1][1] == start:
                phrases[-1] = phrases[-1][0], start + _SEAM
            phrases.append((start, end))
    return phrases


def _margin(power: np.ndarray, loud: float, lead: int) -> int:
    """How many frames a phrase takes in, of those from its edge to the recording's.

    All of a short lead-in or tail, whose background would else change at the first word. Never
    music that sets in at once.
    """
    if len(power) <= _LEAD or (len(power) <= lead and np.median(power) < loud):
        return len(power)
    return _LEAST_MARGIN + int((power[_LEAST_MARGIN:MARGIN_FRAMES] < loud).cumprod().sum())


def _split(
    speech: np.ndarray, power: np.ndarray, start: int, end: int
) -> Iterator[tuple[int, int]]:
    """At each short pause, and where there is none for too long, at the quietest moment."""
    pauses = start + true_runs(~speech[start:end])
    cuts = [int(pause.mean()) for pause in pauses if pause[1] - pause[0] >= _SHORT_PAUSE]
    for cut in [*cuts, end]:
        spoken = speech[start:cut].sum(), speech[cut : min(end, cut + LONGEST_FRAMES)].sum()
        if cut < end and min(spoken) < _ENOUGH_TO_RATE:
            continue
        while cut - start > LONGEST_FRAMES - _SEAM:
            first = start + LONGEST_FRAMES // 3
            choices = power[first : min(start + LONGEST_FRAMES - _SEAM, cut - _ENOUGH_TO_RATE)]
            quietest = first + int(ndimage.uniform_filter1d(np.sqrt(choices), 4).argmin())
            yield start, quietest
            start = quietest
        yield start, cut
        start = cut


def _without_silent_ends(power: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """As a recognizer trims them, so that one pass of an encoder can serve it and the units."""
    audible = start + np.flatnonzero(within_range(torch.from_numpy(power[start:end]), SILENCE_DB))
    return max(start, int(audible[0]) - MARGIN_FRAMES), min(
        end, int(audible[-1]) + 1 + MARGIN_FRAMES
    )
