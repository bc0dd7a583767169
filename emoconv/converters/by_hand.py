"""A pitch and a rate that were asked for in numbers."""

from itertools import pairwise

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SAMPLES, Recording
from emoconv.dsp.background import retimed
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.psola import ProsodyChange, with_prosody
from emoconv.dsp.splicing import Rendered, Splicer, playable
from emoconv.dsp.time_map import TimeMap
from emoconv.emotion.target import Target

_PIECE_SECONDS, _SHORTEST_SECONDS = 20, 0.02


def adjusted(rendered: Rendered, sample_rate: int, target: Target) -> Rendered:
    """A second pass, after any converter."""
    recording = Recording(rendered.samples, sample_rate)
    ones = np.ones(len(recording.speech) // FRAME_SAMPLES)
    change = ProsodyChange(ones, ones).by_hand(target.pitch, target.rate)
    marks = place_marks(recording.speech, track_f0(recording.speech))
    first = rendered.time_map
    return Rendered(
        with_prosody(recording, marks, change, bright=True).samples,
        TimeMap(first.source, first.result / (target.rate or 1)),
    )


def retime_pause(splicer: Splicer, buffer: AudioBuffer, start: int, stop: int, rate: float) -> None:
    """What lies between two phrases, from sample to sample, `rate` times as fast."""
    sample_rate = buffer.sample_rate
    if stop - start < _SHORTEST_SECONDS * sample_rate:
        return
    edges = np.linspace(start, stop, (stop - start) // (_PIECE_SECONDS * sample_rate) + 2)
    for first, last in pairwise(edges.round().astype(int).tolist()):
        pause = playable(buffer, first, last)
        time_map = TimeMap(np.array([0, pause.seconds]), np.array([0, pause.seconds / rate]))
        samples = retimed(pause.samples, sample_rate, time_map, round((last - first) / rate))
        splicer.add(first, last, Rendered(samples, time_map))
