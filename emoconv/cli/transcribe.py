"""Write down the words of recordings, with their times and how prominent each is."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import emoconv
from emoconv.cli.shared import Failures, add_transcript, find_inputs, print_table
from emoconv.errors import EmoconvError
from emoconv.store import DEFAULT_PROMINENCE
from emoconv.util.files import read_text
from emoconv.util.spreadsheet import csv_text

if TYPE_CHECKING:
    from emoconv.words.word import Word

_COLUMNS = ("file", "word", "start", "end", "prominence", "focus")
_OF_ONE_FILE = ("srt", "textgrid")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a file or a folder")
    add_transcript(parser)
    add("--format", choices=("table", "json", "csv", *_OF_ONE_FILE), default="table")
    add("--model", default=DEFAULT_PROMINENCE, help="of prominence (default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    from emoconv.audio.reading import read_buffer
    from emoconv.words.formats import as_srt, as_textgrid

    failures = Failures()
    results = dict[Path, list[dict[str, Any]]]()
    inputs = find_inputs(options.inputs, failures)
    if len(inputs) > 1 and (options.text or options.format in _OF_ONE_FILE):
        option = "--text" if options.text else f"--format {options.format}"
        raise EmoconvError(f"{option}: is for one recording, and there are {len(inputs)}")
    text = read_text(options.text) if options.text else None
    for path, _ in inputs:
        with failures.noted():
            buffer = read_buffer(path)
            words = emoconv.transcribe(buffer, text, language=options.language, model=options.model)
            results[path] = _rows(words)
            if options.format in _OF_ONE_FILE:
                is_srt = options.format == "srt"
                print(as_srt(words) if is_srt else as_textgrid(words, buffer.seconds), end="")
    rows = [{"file": str(path)} | row for path, of_file in results.items() for row in of_file]
    if options.format == "json":
        files = [{"file": str(path), "words": of_file} for path, of_file in results.items()]
        print(json.dumps(files, indent=2))
    elif options.format == "csv":
        print(csv_text(_COLUMNS, rows), end="")
    elif options.format == "table" and rows:
        print_table([_COLUMNS, *([_cell(row[name]) for name in _COLUMNS] for row in rows)])
    return failures.exit_status


def _rows(words: list["Word"]) -> list[dict[str, Any]]:
    from emoconv.words.formats import utterances
    from emoconv.words.prominence import focus_of

    focused = {focus_of(utterance) for utterance in utterances(words)}
    return [
        {"word": word.text, "start": word.start, "end": word.end}
        | {"prominence": round(word.prominence, 3), "focus": word in focused}
        for word in words
    ]


def _cell(value: str | float | bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    return value if isinstance(value, str) else f"{value:.2f}"
