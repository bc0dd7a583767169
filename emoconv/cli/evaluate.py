"""Score converters, another system's files or recognizers, and write a report."""

import argparse
import logging
from dataclasses import fields
from pathlib import Path
from typing import Any

from emoconv.cli.shared import (
    add_converted,
    add_device,
    add_split,
    emotions,
    levels,
    needing_extra,
    positive,
    print_table,
    printable,
)
from emoconv.emotion.names import emotion_name
from emoconv.evaluation.metrics import metric_names
from emoconv.evaluation.options import METRICS, Options

log = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 10


def _metrics(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in names if name not in metric_names()]:
        raise argparse.ArgumentTypeError(
            f"{unknown[0]!r} is not one of {', '.join(metric_names())}"
        )
    return names


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data", type=Path, metavar="DATA", help="a manifest, or a folder with an optional clips.csv"
    )
    add(
        "--model",
        dest="models",
        nargs="+",
        action="extend",
        metavar="M",
        help="converters, or recognizers",
    )
    add_converted(parser)
    add("-o", "--output", type=Path, required=True, metavar="REPORT_FOLDER")
    add_split(parser)
    add(
        "--source-emotion",
        type=emotion_name,
        metavar="E",
        help="convert only the clips that are labelled so",
    )
    add(
        "--clips",
        type=positive,
        metavar="N",
        help="convert at most this many, the same on every run",
    )
    add("--levels", type=levels, help="targets of arousal (default without others: 1,2,3,4,5,6,7)")
    add("--emotions", type=emotions, help="targets by name: angry,sad")
    add("--valences", type=levels, help="targets of valence: 1,7")
    add(
        "--take-level",
        nargs="?",
        const="with-emotion",
        choices=("with-emotion", "alone"),
        help="ask converters for the level of each real take",
    )
    add("--metrics", type=_metrics, help=f"some of {','.join(METRICS)} (default: all)")
    add("--judge", default=Options.judge, help="a recognizer, or audeering (default: %(default)s)")
    add("--emotion-judge", metavar="M", help="a recognizer of emotions (default: the judge)")
    add("--whisper", default=Options.whisper, help="what hears the words (default: %(default)s)")
    add(
        "--speaker-model", default=Options.speaker_model, help="ge2e (default) or an x-vector model"
    )
    add("--ratings", type=Path, metavar="TEST_FOLDER", help="add a listening test's results")
    add("--wvmos", type=Path, metavar="FILE", help="WVMOS's published wav2vec2.ckpt")
    add(
        "--cache", type=Path, metavar="FOLDER", help="to share between reports (default: inside it)"
    )
    add_device(parser, None)
    add("--seed", type=int, help="for converters that draw at random")
    add("--overwrite", action="store_true", help="replace a report on other data or systems")


def run(options: argparse.Namespace) -> int:
    with needing_extra("evaluate"):
        from emoconv.evaluation.harness import evaluate
        from emoconv.evaluation.report.files import PAGE

    given = {field.name: getattr(options, field.name) for field in fields(Options)}
    summary = evaluate(
        Options(**{name: value for name, value in given.items() if value is not None})
    )
    if summary is None:  # on a process other than the main one
        return 0
    _print_tables(summary)
    _log_cautions(summary)
    _log_problems(summary)
    log.info(f"wrote {options.output / PAGE}")
    return 1 if summary["problems"] else 0


def _print_tables(summary: dict[str, Any]) -> None:
    from emoconv.evaluation.report import tables

    print_table(tables.headline_table(summary))
    listening = summary.get("listening", {})
    if listening.get("systems"):
        print()
        print_table(tables.listener_table(listening))
    if listening.get("pairs"):
        print()
        print_table(tables.pair_table(listening))
        for pair in listening["pairs"]:
            print(printable(tables.pair_verdict(pair)))


def _log_cautions(summary: dict[str, Any]) -> None:
    for system in summary["systems"]:
        for caution in system.get("cautions", ()):
            log.warning(f"{system['name']}: {caution}")
    for caution in summary["cautions"]:
        log.warning(caution)


def _log_problems(summary: dict[str, Any]) -> None:
    if not summary["problems"]:
        return
    if len(summary["systems"]) > 1 and "shared" in summary:
        log.warning(f"the means are over the {summary['shared']} conversions that every system has")
    distinct = list(dict.fromkeys(each["problem"] for each in summary["problems"]))
    for problem in distinct[:_PROBLEMS_SHOWN]:
        log.error(problem)
    log.error(f"{len(summary['problems'])} rows are not scored; the report lists them all")
