"""A conversation's speech in short pieces, each of one voice."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from emoconv.dsp.power import true_runs

# In frames of 20 ms.
PIECE_FRAMES, SHORTEST_FRAMES = 80, 6
_STEP_FRAMES, _PAUSE_FRAMES = 32, 8


class Pieces(NamedTuple):
    """Neighbours overlap. Each is (pieces, 2): first and last frames."""

    heard: np.ndarray
    owned: np.ndarray  # the part that no other is nearer to

    def activity(self, labels: np.ndarray, frames: int) -> np.ndarray:
        """From each piece's voice to (frames, voices) flags."""
        active = np.zeros((frames, labels.max() + 1), bool)
        for (first, last), label in zip(self.owned, labels, strict=True):
            active[first:last, label] = True
        return active


def cut_pieces(alone: np.ndarray, changes: np.ndarray) -> Pieces:
    """From (frames,) flags. No piece crosses a pause, an overlap or a change of voice."""
    heard, owned = [], list[tuple[float, float]]()
    unbroken = alone | ndimage.binary_closing(alone, np.ones(_PAUSE_FRAMES, bool))
    for first, last in true_runs(unbroken & ~changes).tolist():
        if last - first >= SHORTEST_FRAMES:
            size = min(PIECE_FRAMES, last - first)
            count = math.ceil((last - first - size) / _STEP_FRAMES) + 1
            starts = np.linspace(first, last - size, count)
            heard += [(start, start + size) for start in starts]
            owned += pairwise([first, *(starts[1:] + starts[:-1] + size) / 2, last])
    return Pieces(np.round(heard).astype(int), np.round(owned).astype(int))
