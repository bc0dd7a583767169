"""Scoring recognizers against the clips' labels."""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.manifest import TRACE_SECONDS, Clip
from emoconv.corpora.sources import Source, source_columns
from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.evaluation.metrics.base import Metric, Result
from emoconv.evaluation.scores import (
    RECOGNITION_SCORES,
    Row,
    Score,
    category_scores,
    confusion,
    grouped,
    overall,
)
from emoconv.evaluation.suite import Suite
from emoconv.recognition.base import Recognizer
from emoconv.recognition.config import class_names

_LABELS = (*DIMENSIONS, "emotion")


def has_labels(source: Source) -> bool:
    return any(getattr(source.clip, name) for name in _LABELS)


class _Rating(Metric):
    """Of the whole clip or along it, and with its transcript where the model takes one."""

    def __init__(self, recognizer: Recognizer, clip: Clip) -> None:
        text = recognizer.config and recognizer.config.text
        self._text = clip.text if text and text.transcripts == "manifest" else None
        self._recognizer = recognizer
        self._over_time = bool(clip.traces)
        self.version = f"{recognizer.version} {self._over_time} {self._text}"

    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        if not self._over_time:
            return {"moments": [self._recognizer.predict(speech, self._text).columns()]}
        moments = self._recognizer.timeline(speech, SPEECH_RATE)
        return {
            "moments": [
                {"start": start, "end": end} | rated.columns() for start, end, rated in moments
            ]
        }


def score_source(source: Source, recognizers: Mapping[str, Recognizer], cache: Path) -> list[Row]:
    """A row for each recognizer; where the clip is rated over time, one for each moment too."""
    clip, columns = source.clip, source_columns(source)
    suite = Suite({name: _Rating(each, clip) for name, each in recognizers.items()}, cache)
    try:
        results = suite.results(source.file(cache / ".clips"), None)
    except EmoconvError as error:
        return [{"system": name, **columns, "problem": str(error)} for name in recognizers]
    rows = []
    for name, result in results.items():
        config = recognizers[name].config
        for prediction in result["moments"]:
            labels = _labels(clip, prediction)
            for dimension, edges in (config.classes if config else {}).items():
                if level := labels.get(f"label_{dimension}"):
                    labels[f"label_{dimension}_class"] = class_names(edges)[bisect(edges, level)]
            emotion = prediction["emotion"] and emotion_name(prediction["emotion"])
            rated = prediction | {"emotion": emotion}
            rows.append({"system": name, **columns, **labels, "problem": None, **rated})
    return rows


def _labels(clip: Clip, prediction: Result) -> Row:
    names = (*_LABELS, *(f"{name}_deviation" for name in DIMENSIONS))
    if not clip.traces:
        return {f"label_{name}": getattr(clip, name) for name in names}
    labels: Row = {f"label_{name}": None for name in names}
    steps = slice(*(round(prediction[end] / TRACE_SECONDS) for end in ("start", "end")))
    for name, trace in clip.traces.items():
        for column, values in ((name, trace.mean), (f"{name}_deviation", trace.deviation)):
            if known := [value for value in values[steps] if value is not None]:
                labels[f"label_{column}"] = fmean(known)
    return labels


def recognizer_scores(categories: Sequence[str] = ()) -> tuple[Score, ...]:
    classes = [
        category_scores(("low", "middle", "high"), f"{name}_class", f"{name.title()} class ")
        for name in DIMENSIONS
    ]
    return *RECOGNITION_SCORES, *category_scores(categories), *chain(*classes)


def summarise(
    rows: Mapping[str, list[Row]], recognizers: Mapping[str, Recognizer]
) -> dict[str, Any]:
    """`rows` are by recognizer."""
    systems = [_entry(name, recognizers[name], of_system) for name, of_system in rows.items()]
    return {"systems": systems, "judges": {}, "missing": {}, "cautions": []}


def _entry(name: str, recognizer: Recognizer, rows: Sequence[Row]) -> dict[str, Any]:
    known, labels = recognizer.categories, [row.get("label_emotion") for row in rows]
    lacking = Counter(label for label in labels if known and label and label not in known)
    counted = [
        row | {"label_emotion": None} if label in lacking else row
        for row, label in zip(rows, labels, strict=True)
    ]
    cautions = []
    if lacking:
        listed = ", ".join(f"{label} ({count})" for label, count in sorted(lacking.items()))
        cautions.append(f"It cannot give the labels {listed}, which are left out of UAR and F1.")
    scores = recognizer_scores(sorted(set(known)))
    return {
        "name": name,
        "version": recognizer.version,
        **overall(counted, scores),
        "confusion": confusion(rows, "label_emotion"),
        "by_corpus": grouped(counted, "corpus", scores),
        "cautions": cautions,
    }
