"""Writing the three files of a report."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from emoconv.errors import EmoconvError
from emoconv.evaluation.report.page import render_page
from emoconv.evaluation.scores import Row
from emoconv.util.files import refuse_existing, write_bytes
from emoconv.util.spreadsheet import csv_text

FORMAT_VERSION = 1
SUMMARY, SCORES, PAGE = REPORT_FILES = ("summary.json", "scores.csv", "report.html")
RATINGS = "ratings.csv"

_UNLISTED = {"voice", "audio", "source_audio", "take_audio", "kept_valence", "checks_left"}


def claim_folder(
    folder: Path, subject: Mapping[str, Any], metrics: Collection[str], rated: bool, overwrite: bool
) -> None:
    """A report on the same data and systems is brought up to date, unless it is fuller."""
    if folder.exists() and not folder.is_dir():
        raise EmoconvError(f"{folder}: is a file, and a report is a folder")
    with suppress(json.JSONDecodeError, KeyError, TypeError, OSError, UnicodeDecodeError):
        earlier = json.loads((folder / SUMMARY).read_bytes())
        if earlier["subject"] == json.loads(json.dumps(subject)):
            lost = [name for name in earlier["judges"] if name not in metrics]
            if "listening" in earlier and not rated:
                lost.append("listeners' ratings")
            if lost and not overwrite:
                raise EmoconvError(
                    f"{folder / SUMMARY}: also has {', '.join(lost)}, which would be lost; "
                    "choose another folder or pass --overwrite"
                )
            return
    for name in (*REPORT_FILES, RATINGS) if rated else REPORT_FILES:
        refuse_existing(folder / name, overwrite)


def write_report(
    folder: Path,
    summary: dict[str, Any],
    rows: Mapping[str, list[Row]],
    ratings: Sequence[Row] | None,
) -> None:
    flat = [row for of_system in rows.values() for row in of_system]
    earlier = (folder / SUMMARY).read_bytes() if (folder / SUMMARY).is_file() else b""
    had_ratings = b'"listening": {' in earlier
    # The summary first: it is what marks the other two as this evaluation's own.
    versioned = {"format_version": FORMAT_VERSION} | summary
    _write(folder / SUMMARY, json.dumps(versioned, indent=2) + "\n")
    _write(folder / SCORES, csv_text(_listed_columns(flat), flat))
    _write(folder / PAGE, render_page(summary, rows))
    if ratings is not None:
        _write(folder / RATINGS, csv_text(_listed_columns(ratings) or ["listener"], ratings))
    elif had_ratings:
        (folder / RATINGS).unlink(missing_ok=True)


def _listed_columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row if name not in _UNLISTED))


def _write(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))  # a file's name may not be Unicode
