"""Rate the arousal, valence, dominance and emotion of recordings."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import emoconv
from emoconv.cli.shared import Failures, add_device, find_inputs, print_table
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.store import DEFAULT_RECOGNIZER
from emoconv.util.files import refuse_existing
from emoconv.util.progress import progress
from emoconv.util.spreadsheet import csv_text

if TYPE_CHECKING:
    from emoconv.recognition.result import Moment, Recognition

_PLOT_FORMATS = (".png", ".svg", ".pdf")
_MOST_PLOTTED = 12

Fields = dict[str, Any]


class Result(NamedTuple):
    path: Path
    whole: "Recognition"
    moments: list["Moment"]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a file or a folder")
    add("--model", default=DEFAULT_RECOGNIZER, help="a name, a folder or a hub id")
    add("--format", choices=("table", "json", "csv", "emotionml"), default="table")
    add("--timeline", action="store_true", help="rate each second that has speech")
    add("--plot", type=Path, metavar="FILE", help="draw the timeline, as PNG, SVG or PDF")
    add("--overwrite", action="store_true", help="replace an existing plot")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    from emoconv.audio.reading import read_buffer

    failures, recognizer, results = Failures(), None, list[Result]()
    inputs = find_inputs(options.inputs, failures)
    if options.plot:
        _check_plot(options, len(inputs))
    try:
        for path, _ in progress(inputs, "recognizing", disable=len(inputs) == 1):
            try:
                buffer = read_buffer(path)
            except EmoconvError as error:
                failures.add(error)
                continue
            recognizer = recognizer or emoconv.load_recognizer(options.model, options.device)
            with failures.noted():
                moments = recognizer.timeline(buffer) if options.timeline or options.plot else []
                results.append(Result(path, recognizer.recognize(buffer), moments))
    finally:  # after Ctrl-C too
        shown = results if options.timeline else [each._replace(moments=[]) for each in results]
        _print(shown, options.format)
    if options.plot and results:
        from emoconv.dsp.plots import save_figure
        from emoconv.recognition.plots import timeline_plot

        save_figure(options.plot, timeline_plot({str(each.path): each.moments for each in results}))
    return failures.exit_status


def _check_plot(options: argparse.Namespace, files: int) -> None:
    if options.plot.suffix.lower() not in _PLOT_FORMATS:
        raise EmoconvError(f"{options.plot}: a plot must end in one of {', '.join(_PLOT_FORMATS)}")
    if files > _MOST_PLOTTED:
        raise EmoconvError(f"--plot: draws at most {_MOST_PLOTTED} files, and these are {files}")
    refuse_existing(options.plot, options.overwrite)


def _print(results: list[Result], form: str) -> None:
    if form == "emotionml":
        from emoconv.recognition.emotionml import emotionml

        print(emotionml(results))
    elif form == "json":
        print(json.dumps([_nested(result) for result in results], indent=2))
    else:
        rows = [row for result in results for row in _flat(result)]
        columns = list(rows[0]) if rows else ["file", *DIMENSIONS, "emotion"]
        if form == "csv":
            print(csv_text(columns, rows), end="")
        elif rows:
            print_table([columns] + [[_cell(value) for value in row.values()] for row in rows])


def _fields(prediction: "Recognition") -> Fields:
    return _rounded(prediction.columns()) | {"categories": _rounded(prediction.categories)}


def _rounded(values: Fields) -> Fields:
    return {
        name: round(each, 3) if isinstance(each, float) else each for name, each in values.items()
    }


def _times(moment: "Moment") -> Fields:
    return {"start": round(float(moment.start), 3), "end": round(float(moment.end), 3)}


def _nested(result: Result) -> Fields:
    path, prediction, moments = result
    timeline = [_times(moment) | _fields(moment.prediction) for moment in moments]
    return {"file": str(path), **_fields(prediction)} | ({"timeline": timeline} if timeline else {})


def _flat(result: Result) -> Iterator[Fields]:
    """A row for the file, or for each of its moments."""
    whole = _nested(result)
    for fields in whole.get("timeline", [whole]):
        yield {"file": whole["file"]} | {key: fields[key] for key in fields if key != "categories"}


def _cell(value: str | float | None) -> str:
    return f"{value:.2f}" if isinstance(value, float) else value or "-"
