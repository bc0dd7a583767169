"""Where the phrases of a recording lie. All lengths here are in frames of 20 ms."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SECONDS
from emoconv.dsp.power import MARGIN_FRAMES, SILENCE_DB, active_power, true_runs, within_range
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.speech import SHORT_PAUSE, SHORTEST_WORD, Activity, find_speech

LONGEST_FRAMES = 400

_LONG_PAUSE = 25  # always ends a phrase
_ENOUGH_TO_RATE = 60  # a short pause ends a phrase if both sides have this much speech
_LEAD = 24  # less than a long pause, so that no other phrase lies in it
_CLIP_LEAD = 80  # where there is only one phrase
_LEAST_MARGIN = 4  # speech is noticed about this late
_LOUD_NEIGHBOUR = 0.3  # of the phrase's power
_SEAM = 2  # phrases that meet without a pause overlap by this, to be faded across


def find_phrases(buffer: AudioBuffer, activity: Activity | None = None) -> list[Segment]:
    """At least one; a recording without speech raises `EmoconvError`."""
    speech, power = activity or find_speech(buffer)
    frames = phrase_frames(speech, power)
    return [
        Segment(start * FRAME_SECONDS, buffer.seconds if end == len(power) else end * FRAME_SECONDS)
        for start, end in frames
    ]


def phrase_frames(speech: np.ndarray, power: np.ndarray) -> list[tuple[int, int]]:
    """From which frames are speech, and their power, to each phrase's first and after-last one."""
    runs, phrases = true_runs(speech), list[tuple[int, int]]()
    breaks = np.flatnonzero(runs[1:, 0] - runs[:-1, 1] >= _LONG_PAUSE) + 1
    groups = np.split(runs, breaks)
    groups = [each for each in groups if np.ptp(each) >= SHORTEST_WORD] or groups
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
    cuts = [int(pause.mean()) for pause in pauses if pause[1] - pause[0] >= SHORT_PAUSE]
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
