"""Who speaks when within each window of 10 s, by pyannote's segmentation model (Plaquet and
Bredin, 2023). It hears up to three people, two at once, and numbers them anew in each window.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.dsp.power import true_runs
from emoconv.encoders.pretrained import hub_file
from emoconv.util.onnx import onnx_session
from emoconv.util.progress import progress

MODEL = "onnx-community/pyannote-segmentation-3.0@733a93b6473d019a773298e08cefa686894b1854"

_WINDOW, _STEP, _SHORT_STEP, _CHANGE_FRAMES = 500, 125, 50, 9  # frames of 20 ms
_SHORT_SECONDS = 90  # such a talk has few windows, and so takes the short step
_OUTPUT_HOP, _FIRST_OUTPUT = 270, 495  # samples
_WORKING_RMS = 0.05
_LEAST_OVERLAP, _LEAST_OVERLAP_SHARE = 15, 0.005  # frames, and of all
# Who speaks in each of the model's seven classes.
_CLASSES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])


class Window(NamedTuple):
    first: int  # frame of the recording
    active: np.ndarray  # (frames, 3) flags

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + len(self.active))

    def frames_as(self, voices: np.ndarray) -> np.ndarray:
        """From the recording's (frames, voices) flags to (3, voices): how long each of the
        window's speakers is alone, and is that voice.
        """
        alone = self.active & (self.active.sum(1, keepdims=True) == 1)
        return alone.T.astype(float) @ voices[self.span]


def local_speakers(buffer: AudioBuffer) -> list[Window]:
    frames = int(buffer.seconds / FRAME_SECONDS)
    step = _SHORT_STEP if buffer.seconds < _SHORT_SECONDS else _STEP
    beyond = max(frames - _WINDOW, 0)
    firsts = np.linspace(0, beyond, math.ceil(beyond / step) + 1).round().astype(int).tolist()
    windows = []
    for first in progress(firsts, "finding turns", leave=False):
        speech = buffer.between(first * FRAME_SECONDS, (first + _WINDOW) * FRAME_SECONDS).speech
        windows.append(Window(first, _activity(speech)[: frames - first]))
    return windows


def speaker_counts(windows: Sequence[Window]) -> np.ndarray:
    """(frames,): how many speak, on the windows' average."""
    return _frame_means(windows, [window.active.sum(1) for window in windows]).round()


def has_overlaps(windows: Sequence[Window]) -> bool:
    """If so, there are two people at least."""
    counts = speaker_counts(windows)
    return bool((counts > 1).sum() >= max(_LEAST_OVERLAP, _LEAST_OVERLAP_SHARE * len(counts)))


def speaker_changes(windows: Sequence[Window]) -> np.ndarray:
    """(frames,) flags: where most windows hear one voice give way to another."""
    shares = _frame_means(windows, [_changes(window.active) for window in windows])
    nearby = ndimage.uniform_filter1d(shares, _CHANGE_FRAMES) * _CHANGE_FRAMES
    changes = np.zeros(len(shares), bool)
    changes[true_runs(nearby > 0.5).mean(1).astype(int)] = True
    return changes


def _changes(active: np.ndarray) -> np.ndarray:
    alone = np.flatnonzero(active.sum(1) == 1)
    changes = np.zeros(len(active))
    changes[alone[1:]] = np.diff(active[alone].argmax(1)) != 0
    return changes


def _frame_means(windows: Sequence[Window], values: Sequence[np.ndarray]) -> np.ndarray:
    sums, covered = np.zeros((2, windows[-1].span.stop))
    for window, each in zip(windows, values, strict=True):
        sums[window.span] += each
        covered[window.span] += 1
    return sums / covered


@cache
def _session() -> Any:
    return onnx_session(hub_file(MODEL, "onnx/model.onnx"))


def _activity(speech: np.ndarray) -> np.ndarray:
    """(time,) at 16 kHz -> (a window's frames, 3) flags."""
    padded = np.zeros((1, 1, _WINDOW * FRAME_SAMPLES), np.float32)
    padded[0, 0, : len(speech)] = speech[: padded.size] * _WORKING_RMS / (speech.std() + 1e-9)
    (scores,) = _session().run(None, {"input_values": padded})
    middles = (np.arange(_WINDOW) + 0.5) * FRAME_SAMPLES
    nearest = ((middles - _FIRST_OUTPUT) / _OUTPUT_HOP).round().astype(int)
    return _CLASSES[scores[0].argmax(1).take(nearest, mode="clip")] > 0
