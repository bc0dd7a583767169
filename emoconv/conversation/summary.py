"""`conversation.json`: all that is measured of a conversation."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from emoconv.conversation.signals import STEP_SECONDS, Signals
from emoconv.conversation.speakers import Talk
from emoconv.conversation.synchrony import MEASURES, against_chance, with_shuffled
from emoconv.conversation.turns import talk_statistics
from emoconv.conversation.windows import (
    AGGREGATES,
    WINDOW_SECONDS,
    describe_windows,
    regular_windows,
)
from emoconv.errors import EmoconvError
from emoconv.util.files import read_text

FORMAT_VERSION = 1
SUMMARY = "conversation.json"

_LEAST_STEPS = 3  # of each speaker, within the time that a pair shares


def summarise(talk: Talk, signals: Signals, recognizer: str) -> dict[str, Any]:
    names = list(talk.tracks)
    statistics = talk_statistics(talk.turns, names, talk.seconds)
    pairs = list(_pairs(names, signals))
    return {
        "format_version": FORMAT_VERSION,
        "seconds": talk.seconds,
        "speakers_from": talk.method,
        "recognizer": recognizer,
        "step_seconds": STEP_SECONDS,
        "notes": list(_notes(names, pairs, talk)),
        "speakers": [
            {"name": name, **statistics[number]}
            | {each: _mean(signals[each][number]) for each in ("arousal", "valence")}
            | {"signals": {each: signal[number] for each, signal in signals.items()}}
            for number, name in enumerate(names)
        ],
        "turns": [
            {"speaker": each.speaker, "start": each.start, "end": each.end} for each in talk.turns
        ],
        "pairs": pairs,
        "windows": list(_windows(signals, talk.seconds)),
    }


def _mean(signal: np.ndarray) -> float | None:
    return float(np.nanmean(signal)) if np.isfinite(signal).any() else None


def _notes(names: Sequence[str], pairs: Sequence[dict[str, Any]], talk: Talk) -> Iterator[str]:
    if len(names) == 1:
        yield "There is one speaker, and so no pair to compare."
    if talk.seconds < WINDOW_SECONDS:
        yield f"The talk is shorter than a window of {WINDOW_SECONDS:g} s, and is taken as one."
    for pair in pairs:
        if not pair["features"]:
            yield f"{' and '.join(pair['speakers'])} share too little of the talk to be compared."


def _pairs(names: Sequence[str], signals: Signals) -> Iterator[dict[str, Any]]:
    random = np.random.default_rng(0)
    features: dict[tuple[int, int], dict[str, Any]] = {
        pair: {} for pair in combinations(range(len(names)), 2)
    }
    for name, signal in signals.items():
        partners = [with_shuffled(heard, random) for heard in signal] if features else []
        for (first, second), measured in features.items():
            if span := shared_span(np.isfinite(signal[[first, second]])):
                measured[name] = against_chance(partners[first][:, span], partners[second][:, span])
    for pair, measured in features.items():
        yield {"speakers": [names[each] for each in pair], "features": measured}


def shared_span(heard: np.ndarray) -> slice | None:
    """Of (2, steps) flags: from when both have spoken to when the first is done."""
    if not heard.any(1).all():
        return None
    span = slice(heard.argmax(1).max(), heard.shape[1] - heard[:, ::-1].argmax(1).max())
    enough = (span.stop - span.start) * STEP_SECONDS >= WINDOW_SECONDS / 2
    return span if enough and heard[:, span].sum(1).min() >= _LEAST_STEPS else None


def _windows(signals: Signals, seconds: float) -> Iterator[dict[str, Any]]:
    spans = regular_windows(seconds)
    described = describe_windows(np.stack([*signals.values()], 1), spans)
    for (start, end), basic, synchrony in zip(
        spans, described.basic, described.synchrony, strict=True
    ):
        yield {
            "start": start,
            "end": end,
            "members": _named(basic, signals, AGGREGATES),
            "pairs": _named(synchrony, signals, MEASURES, AGGREGATES),
        }


def _named(values: np.ndarray, *axes: Iterable[str]) -> Any:
    """Nested by each axis's names, without what is not known."""
    if not axes:
        return float(values)
    return {
        name: _named(each, *axes[1:])
        for name, each in zip(axes[0], values, strict=True)
        if np.isfinite(each).any()
    }


def summary_text(summary: dict[str, Any]) -> str:
    return json.dumps(_plain(summary)) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | np.ndarray):
        return [*map(_plain, value.tolist() if isinstance(value, np.ndarray) else value)]
    if isinstance(value, float):
        return round(value, 3) if math.isfinite(value) else None
    return value


def read_signals(path: Path) -> Signals:
    """Those that a `conversation.json` holds."""
    try:
        summary = json.loads(read_text(path))
        if (version := summary["format_version"]) != FORMAT_VERSION:
            raise EmoconvError(f"{path}: has format version {version}; upgrade emoconv to read it")
        by_speaker = [each["signals"] for each in summary["speakers"]]
        return {
            name: np.array([each[name] for each in by_speaker], float) for name in by_speaker[0]
        }
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise EmoconvError(f"{path}: is not what `emoconv conversation` writes") from error
