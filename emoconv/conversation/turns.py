"""Stretches of speech as turns: joined and counted."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.dsp.power import true_runs
from emoconv.segmentation.segment import Segment

_TURN_PAUSE_SECONDS = 1.0
_SHORTEST_OVERLAP = 5  # frames


def joined(segments: Iterable[Segment], pause: float) -> list[Segment]:
    """A speaker's stretches become one across a shorter pause in which nobody else begins."""
    result: list[Segment] = []
    latest: dict[str | None, int] = {}
    for each in sorted(segments, key=lambda each: each[:2]):
        place = latest.get(each.speaker)
        reach = pause if place == len(result) - 1 else 0
        if place is not None and each.start <= result[place].end + reach + 1e-6:
            result[place] = result[place]._replace(end=max(result[place].end, each.end))
        else:
            latest[each.speaker] = len(result)
            result.append(each)
    return result


def talking(turns: Iterable[Segment], speakers: Sequence[str], seconds: float) -> np.ndarray:
    """(speakers, frames) flags."""
    flags = np.zeros((len(speakers), math.ceil(seconds / FRAME_SECONDS)), bool)
    for each in turns:
        first, last = (round(time / FRAME_SECONDS) for time in each[:2])
        flags[speakers.index(str(each.speaker)), first:last] = True
    return flags


def talk_statistics(
    turns: Sequence[Segment], speakers: Sequence[str], seconds: float
) -> list[dict[str, Any]]:
    flags = talking(turns, speakers, seconds)
    whole = joined(turns, _TURN_PAUSE_SECONDS)
    shared = flags & (flags.sum(0) > 1)
    return [
        {
            "talk_seconds": float(speaking.sum() * FRAME_SECONDS),
            "talk_share": float(speaking.sum() / max(flags.sum(), 1)),
            "turns": sum(each.speaker == name for each in whole),
            "overlaps": int((np.diff(true_runs(overlap)) >= _SHORTEST_OVERLAP).sum()),
            "overlap_seconds": float(overlap.sum() * FRAME_SECONDS),
        }
        for name, speaking, overlap in zip(speakers, flags, shared, strict=True)
    ]
