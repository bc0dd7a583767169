"""Who speaks when in one mixed recording.

The segmentation model finds the speech, its changes of voice and its overlaps. The speech between
them is cut into pieces, which are clustered by their voiceprints: the model's own speakers hold
only for 10 s, and often mix up people who share a room.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SECONDS
from emoconv.conversation.local_speakers import (
    Window,
    has_overlaps,
    local_speakers,
    speaker_changes,
    speaker_counts,
)
from emoconv.conversation.pieces import PIECE_FRAMES, SHORTEST_FRAMES, cut_pieces
from emoconv.conversation.voices import label_pieces
from emoconv.dsp.power import true_runs
from emoconv.segmentation.segment import Segment


def diarize(buffer: AudioBuffer, speakers: int | None) -> list[Segment]:
    """Turns may overlap. The speakers are numbered as they first appear."""
    windows = local_speakers(buffer)
    pieces = cut_pieces(speaker_counts(windows) == 1, speaker_changes(windows))
    if not len(pieces.heard):
        return []
    labels = label_pieces(buffer, windows, pieces, speakers)
    active = pieces.activity(labels, windows[-1].span.stop)
    if active.shape[1] == 1 and speakers != 1 and has_overlaps(windows):
        active = np.pad(active, ((0, 0), (0, 1)))  # someone who only ever speaks over the other
    return _turns_of(_with_overlaps(windows, active))


def _turns_of(active: np.ndarray) -> list[Segment]:
    """From (frames, voices) flags."""
    runs = sorted(
        (first, last, voice)
        for voice, flags in enumerate(active.T)
        for first, last in true_runs(flags).tolist()
        if last - first >= SHORTEST_FRAMES
    )
    order = list(dict.fromkeys(voice for _, _, voice in runs))
    return [
        Segment(first * FRAME_SECONDS, last * FRAME_SECONDS, f"speaker{order.index(voice) + 1}")
        for first, last, voice in runs
    ]


def _with_overlaps(windows: Sequence[Window], active: np.ndarray) -> np.ndarray:
    """Where two speak, the voices that the windows hear there, or else the nearest in time."""
    votes = ndimage.gaussian_filter1d(active.astype(np.float32), PIECE_FRAMES, axis=0) / 10
    for window in windows:
        shared = window.frames_as(active)
        votes[window.span] += window.active @ (
            shared / (shared.sum(1, keepdims=True) + SHORTEST_FRAMES)
        )
    ranks = (-votes).argsort(1).argsort(1)
    counts = speaker_counts(windows)[:, None]
    is_settled = active.any(1, keepdims=True) & (counts < 2)
    return np.where(is_settled, active, ranks < counts)
