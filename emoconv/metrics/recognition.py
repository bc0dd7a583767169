"""Scoring recognizers against the clips' labels."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from emoconv.corpora.manifest import TRACE_SECONDS, Clip
from emoconv.errors import EmoconvError
from emoconv.metrics.instruments.base import Reading
from emoconv.metrics.instruments.judge import Judge
from emoconv.metrics.panel import Panel
from emoconv.metrics.scores import RECOGNITION_SCORES, Row, Score, grouped, overall
from emoconv.metrics.sources import Source, source_columns
from emoconv.recognition.config import class_names
from emoconv.scale import DIMENSIONS

_LABELS = (*DIMENSIONS, "emotion")


def has_labels(source: Source) -> bool:
    return any(getattr(source.clip, name) for name in _LABELS)


def score_source(source: Source, judges: Mapping[str, Judge], cache: Path) -> list[Row]:
    """A row for each recognizer; where the clip is rated over time, one for each moment too."""
    clip, columns = source.clip, source_columns(source)
    panel = Panel(
        {name: partial(each.against_labels, clip) for name, each in judges.items()}, cache
    )
    try:
        readings = panel.read(clip.audio, None)
    except EmoconvError as error:
        return [{"system": name, **columns, "problem": str(error)} for name in judges]
    rows = []
    for name, reading in readings.items():
        config = judges[name].config
        for heard in reading["moments"]:
            labels = _labels(clip, heard)
            for dimension, edges in (config.classes if config else {}).items():
                if level := labels.get(f"label_{dimension}"):
                    labels[f"label_{dimension}_class"] = class_names(edges)[bisect(edges, level)]
            rows.append({"system": name, **columns, **labels, "problem": None, **heard})
    return rows


def _labels(clip: Clip, heard: Reading) -> Row:
    names = (*_LABELS, *(f"{name}_deviation" for name in DIMENSIONS))
    if not clip.traces:
        return {f"label_{name}": getattr(clip, name) for name in names}
    labels: Row = {f"label_{name}": None for name in names}
    steps = slice(*(round(heard[end] / TRACE_SECONDS) for end in ("start", "end")))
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


def category_scores(
    categories: Sequence[str], column: str = "emotion", title: str = ""
) -> tuple[Score, Score]:
    """UAR and macro F1, each a mean over the categories that occur among the labels."""
    numbers = {category: number for number, category in enumerate(categories)}

    def terms(heard: str, label: str) -> tuple[float, ...]:
        counts = np.zeros((3, len(categories)))  # hits, labelled, heard
        counts[:2, numbers[label]] = heard == label, 1
        counts[2, numbers[heard]] = 1
        return tuple(counts.flat)

    def formula(sums: np.ndarray, f1: bool) -> np.ndarray:
        hits, labelled, heard = np.split(sums, 3, axis=-1)
        each = hits / np.maximum((labelled + heard) / 2 if f1 else labelled, 0.5)
        return each.sum(-1) / (labelled > 0).sum(-1)

    columns, prefix = (column, f"label_{column}"), f"{column}_" if title else ""
    return (
        Score(f"{prefix}uar", f"{title}UAR", columns, terms, partial(formula, f1=False), 1, 3),
        Score(
            f"{prefix}f1", f"{title or 'Macro '}F1", columns, terms, partial(formula, f1=True), 1, 3
        ),
    )


def summarise(rows: Mapping[str, list[Row]], judges: Mapping[str, Judge]) -> dict[str, Any]:
    """`rows` are by recognizer."""
    systems = []
    for name, own in rows.items():
        heard_rows = [row for row in own if row.get("label_emotion") and row.get("emotion")]
        pairs = [(row["label_emotion"], row["emotion"]) for row in heard_rows]
        categories = sorted({category for pair in pairs for category in pair})
        counts = [[pairs.count((label, heard)) for heard in categories] for label in categories]
        scores = recognizer_scores(categories)
        systems.append(
            {"name": name, "version": judges[name].version}
            | overall(own, scores)
            | {"confusion": {"categories": categories, "counts": counts}}
            | {"by_corpus": grouped(own, "corpus", scores)}
        )
    return {"systems": systems, "judges": {}, "missing": {}}
