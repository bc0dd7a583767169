"""Writing the three files of a report."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from emoconv.files import write_bytes
from emoconv.metrics.report.page import render_page
from emoconv.metrics.scores import Row
from emoconv.spreadsheet import csv_text

FORMAT_VERSION = 1
SUMMARY, SCORES, PAGE = REPORT_FILES = ("summary.json", "scores.csv", "report.html")
RATINGS = "ratings.csv"

_UNLISTED = {"voice", "audio", "source_audio"}


def write_report(folder: Path, summary: dict[str, Any], rows: Mapping[str, list[Row]]) -> None:
    flat = [row for own in rows.values() for row in own]
    columns = [name for name in {name: 0 for row in flat for name in row} if name not in _UNLISTED]
    # The summary first: it is what marks the other two as this evaluation's own.
    _write(
        folder / SUMMARY, json.dumps({"format_version": FORMAT_VERSION} | summary, indent=2) + "\n"
    )
    _write(folder / SCORES, csv_text(columns, flat))
    _write(folder / PAGE, render_page(summary, rows))


def write_ratings(folder: Path, ratings: Sequence[Row]) -> None:
    columns = [name for name in next(iter(ratings), ["listener"]) if name not in _UNLISTED]
    _write(folder / RATINGS, csv_text(columns, ratings))


def _write(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))  # a file's name may not be Unicode
