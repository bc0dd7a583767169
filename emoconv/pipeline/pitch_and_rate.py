"""A pitch and a rate that were asked for in numbers."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, Recording
from emoconv.dsp.background import retimed
from emoconv.dsp.f0 import track_f0
from emoconv.dsp.pitch_marks import place_marks
from emoconv.dsp.psola import ProsodyChange, with_prosody
from emoconv.dsp.splicing import Piece, Rendered, playable
from emoconv.dsp.time_map import TimeMap
from emoconv.emotion.target import Target
from emoconv.pipeline.phrase_target import PhraseTarget

_PIECE_SECONDS, _SHORTEST_SECONDS = 20, 0.02


def with_pitch_and_rate(rendered: Rendered, sample_rate: int, target: PhraseTarget) -> Rendered:
    """A second pass, after any converter."""
    recording = Recording(rendered.samples, sample_rate)
    time_map = rendered.time_map
    frames = len(recording.speech) // FRAME_SAMPLES
    rate = target.whole.rate or 1
    semitones = target.semitones(time_map.to_source(np.arange(frames) * FRAME_SECONDS))
    change = ProsodyChange(np.ones(frames), np.ones(frames)).plus(semitones, rate)
    marks = place_marks(recording.speech, track_f0(recording.speech))
    return Rendered(
        with_prosody(recording, marks, change).samples,
        TimeMap(time_map.source, time_map.result / rate),
    )


def retimed_pause(buffer: AudioBuffer, start: int, stop: int, target: Target) -> Iterator[Piece]:
    """What lies between two phrases, from sample to sample, if the target has a rate."""
    sample_rate, rate = buffer.sample_rate, target.rate or 1
    if rate == 1 or stop - start < _SHORTEST_SECONDS * sample_rate:
        return
    edges = np.linspace(start, stop, (stop - start) // (_PIECE_SECONDS * sample_rate) + 2)
    for first, last in pairwise(edges.round().astype(int).tolist()):
        pause = playable(buffer, first, last)
        time_map = TimeMap(np.array([0, pause.seconds]), np.array([0, pause.seconds / rate]))
        samples = retimed(pause.samples, sample_rate, time_map, round((last - first) / rate))
        yield Piece(first, last, Rendered(samples, time_map))
