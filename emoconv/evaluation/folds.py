"""The scores of a cross-validation: of each fold, and over all of them."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emoconv.corpora.folds import speakers_labels
from emoconv.evaluation.harness import evaluate
from emoconv.evaluation.options import Options
from emoconv.evaluation.report.files import SCORES
from emoconv.evaluation.report.numbers import interval, number
from emoconv.evaluation.report.tables import Table, measured_scores
from emoconv.evaluation.statistics import estimate, ratio
from emoconv.util.table import read_table

_REPORT = "report"  # in a fold's model


class Hit(NamedTuple):
    is_right: bool
    voice: str


def recognizer_scores(manifest: Path, model: Path, device: str | None) -> dict[str, float]:
    """Empty on a process other than the main one."""
    summary = evaluate(Options(manifest, model / _REPORT, [str(model.absolute())], device=device))
    if not summary:
        return {}
    return {each.name: summary["systems"][0][each.name] for each in measured_scores(summary)}


def mean_table(names: Sequence[str], folds: Sequence[Mapping[str, float]]) -> Table:
    table = [["score", "mean", "deviation", "folds"]]
    for name in names:
        values = [fold[name] for fold in folds if name in fold]
        mean = statistics.fmean(values)
        deviation = statistics.stdev(values) if len(values) > 1 else None
        table.append([name, number(mean, 3), number(deviation, 3), str(len(values))])
    return table


def pooled_accuracy(hits: Sequence[Hit]) -> str:
    terms = np.array([(hit.is_right, 1) for hit in hits], float)
    value, bounds = estimate(terms, [hit.voice for hit in hits], ratio)
    return f"{number(value, 3)} (95%: {interval(bounds, 3)})"


def speakers_accuracy(models: Sequence[Path]) -> str | None:
    """Where each speaker has one label, they get the one that most of their clips got."""
    labelled, votes = [], defaultdict(list)
    for model in models:
        for row in read_table(model / _REPORT / SCORES, "system"):
            voice = f"{row.text('corpus')}/{row.text('speaker')}"
            labelled.append((voice, row.text("label_emotion")))
            votes[voice].append(row.text("emotion"))
    if not (labels := speakers_labels(labelled)):
        return None
    hits = defaultdict(list)
    for voice, label in labels.items():
        hits[label].append(statistics.multimode(votes[voice]) == [label])
    accuracy = statistics.fmean(hit for of_label in hits.values() for hit in of_label)
    balanced = statistics.fmean(statistics.fmean(of_label) for of_label in hits.values())
    return f"accuracy over {len(labels)} speakers: {accuracy:.3f}; unweighted: {balanced:.3f}"
