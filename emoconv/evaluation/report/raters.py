"""The files of `emoconv raters`: its summary and report, the raters, and the consensus."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emoconv.corpora.own_table import UNKNOWN_SCALE
from emoconv.emotion.scale import DIMENSIONS, HIGHEST, LOWEST
from emoconv.errors import EmoconvError
from emoconv.evaluation.report.figures import figure_address
from emoconv.evaluation.report.rendering import render
from emoconv.evaluation.statistics import finite
from emoconv.raters.agreement import krippendorff_alpha, pairwise_agreement
from emoconv.raters.answers import Answers, Question
from emoconv.raters.consensus import METHODS, consensus
from emoconv.raters.suspicion import rater_measures
from emoconv.raters.table import Scale
from emoconv.util.files import write_text
from emoconv.util.spreadsheet import csv_text
from emoconv.util.table import comparable

FORMAT_VERSION = 1
FILES = (
    "summary.json",
    "report.html",
    "raters.csv",
    *(f"consensus-{each}.csv" for each in METHODS),
)

_SHOWN_RATERS = 30
_USUAL_OTHER_TOP = 5  # of a scale


def write_rater_report(
    answers: Answers,
    folder: Path,
    audio: Path,
    drop: Sequence[str] = (),
    drop_above: float | None = None,
) -> dict[str, Any]:
    """`audio` is the folder that the clips' names start from. Gives the summary."""
    columns = rater_measures(answers)
    dropped = _dropped(answers, columns["suspicion"], drop, drop_above)
    questions = {
        name: each.without(np.flatnonzero(dropped)) for name, each in answers.questions.items()
    }
    if not (questions := {name: each for name, each in questions.items() if len(each.values)}):
        raise EmoconvError("every rater would be dropped")
    raters = [
        {"rater": answers.raters[place], "dropped": int(dropped[place])}
        | {name: _rounded(each[place]) for name, each in columns.items()}
        for place in np.argsort(-columns["suspicion"], kind="stable")
    ]
    summary = {
        "format_version": FORMAT_VERSION,
        "kind": "raters",
        "answers": int(answers.counts.sum()),
        "clips": len(answers.clips),
        "raters": len(answers.raters),
        "repeated_pairs": answers.repeated,
        "dropped": [each["rater"] for each in raters if each["dropped"]],
        "questions": {
            name: {
                "answers": len(each.values),
                "krippendorff_alpha": finite(krippendorff_alpha(each)),
            }
            | {measure: _rounded(value) for measure, value in pairwise_agreement(each).items()}
            for name, each in questions.items()
        },
    }
    context = {"worst": raters[:_SHOWN_RATERS], "figure": figure_address(_scatter(columns))}
    texts = [
        json.dumps(summary, indent=2) + "\n",
        render("raters", summary | context),
        csv_text([*raters[0]], raters),
    ]
    start = Path(os.path.relpath(audio.resolve(), folder.resolve())).as_posix()
    for method in METHODS:
        table = _item_columns(answers, start)
        for name, question in questions.items():
            table[name] = consensus(question, method, len(answers.clips))
            if name in DIMENSIONS and (scale := _scale_note(question, answers.scales.get(name))):
                table[f"{name}_scale"] = [scale] * len(answers.clips)
        rows = (dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True))
        texts.append(csv_text([*table], rows))
    for name, text in zip(FILES, texts, strict=True):
        write_text(folder / name, text)
    return summary


def _rounded(value: Any) -> float | None:
    if isinstance(value, int | np.integer):
        return int(value)
    return float(f"{value:.6g}") if np.isfinite(value) else None


def _dropped(
    answers: Answers, suspicion: np.ndarray, names: Sequence[str], above: float | None
) -> np.ndarray:
    known = [*map(comparable, answers.raters)]
    dropped = suspicion > (np.inf if above is None else above)
    for name in names:
        if comparable(name) not in known:
            raise EmoconvError(f"--drop: there is no rater {name}")
        dropped[known.index(comparable(name))] = True
    return dropped


def _item_columns(answers: Answers, folder: str) -> dict[str, Sequence[Any]]:
    names, starts, ends = zip(*answers.clips, strict=True)
    files = [name if PureWindowsPath(name).anchor else f"{folder}/{name}" for name in names]
    has_stretches = any(time is not None for time in (*starts, *ends))
    return {"file": files} | ({"start": starts, "end": ends} if has_stretches else {})


def _scale_note(question: Question, declared: Scale | None) -> str | None:
    """What `prepare` is to be told. Nothing for 1 to 7, which answers of 6 or 7 make likely."""
    if declared:
        return None if declared == (LOWEST, HIGHEST) else "from {:g} to {:g}".format(*declared)
    fits = question.values.min() >= LOWEST and _USUAL_OTHER_TOP < question.values.max() <= HIGHEST
    return None if fits else UNKNOWN_SCALE


def _scatter(columns: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure((6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.scatter(columns["answers"], columns["suspicion"], 14, alpha=0.5, linewidths=0)
    axes.set(xscale="log", xlabel="answers given", ylabel="suspicion", ylim=(-0.02, 1.02))
    return figure
