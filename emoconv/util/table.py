"""Reading tables as people and spreadsheets save them."""

import csv
import difflib
import io
import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, islice, zip_longest
from pathlib import Path

from emoconv.errors import EmoconvError
from emoconv.util.files import open_text, read_text

log = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS, _HEAD_ROWS = 2**20, 1000  # within which a header is looked for
_MISSPELLING = 0.78  # how like a known name another must be, by difflib's ratio
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NO_NAME = {*_NO_NUMBER, "unknown", "unk", "n.a.", "?", "--", "xxx"}


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]  # by lower-case column name
    where: str  # the file and line, for messages

    def text(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def required(self, column: str) -> str:
        if not (text := self.text(column)):
            raise EmoconvError(f"{self.where}: has no {column}")
        return text

    def name(self, column: str) -> str | None:
        """A speaker or a label; None where the cell only says that there is none."""
        cell = " ".join(self.cells.get(column, "").split())
        return None if cell.lower() in _NO_NAME else cell

    def seconds(self, column: str) -> float | None:
        """From 75.5, 1:15.5 or 00:01:15,500."""
        if not (
            clock := re.fullmatch(
                r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)", self.cells.get(column, "")
            )
        ):
            return self.number(column)
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))

    def number(self, column: str) -> float | None:
        cell = self.cells.get(column, "")
        if cell.lower() in _NO_NUMBER:
            return None
        try:
            value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise EmoconvError(f"{self.where}: {column} {cell!r} is not a number")
        return value


def read_table(
    path: Path, key: str, aliases: Mapping[str, Collection[str]] | None = None
) -> list[Row]:
    """The rows below the header, which is the first line that has the column `key`."""
    return list(table_rows(path, key, aliases))


def table_rows(
    path: Path,
    key: str,
    aliases: Mapping[str, Collection[str]] | None = None,
    plain_name: Callable[[str], str] = str,
) -> Iterator[Row]:
    """The same one by one, in memory that does not grow. `plain_name` is applied to each header."""
    names = {alias: name for name, known in (aliases or {}).items() for alias in known}

    def column_name(cell: str) -> str:
        name = re.sub(r"[\s_-]+", "_", plain_name(cell).lower())
        return names.get(name, name)

    with open_text(path) as file:
        head = file.read(_HEAD_CHARACTERS) + file.readline()
        separator, header_line, header = _find_header(head, path, key, column_name)
        for number, cells in _split(chain(io.StringIO(head), file), separator, strict_for=path):
            where = f"{path}, line {number}"
            repeats_header = len(cells) == len(header) and all(
                column_name(cell) == name for cell, name in zip(cells, header, strict=True)
            )
            if number <= header_line or repeats_header:
                continue
            if any(cells[len(header) :]):
                raise EmoconvError(
                    f"{where}: has more cells than the header; quote cells that hold {separator!r}"
                )
            yield Row(dict(zip_longest(header, cells[: len(header)], fillvalue="")), where)


def _find_header(
    head: str, path: Path, key: str, column_name: Callable[[str], str]
) -> tuple[str, int, list[str]]:
    """The separator that gives the most columns, the header's line, and its columns."""
    found = []
    for separator in _SEPARATORS:
        for number, cells in islice(_split(io.StringIO(head), separator), _HEAD_ROWS):
            if key in (header := [*map(column_name, cells)]):
                found.append((separator, number, header))
                break
    if not found:
        raise EmoconvError(f"{path}: no header row has a column named {key!r}")
    separator, number, header = max(found, key=lambda each: len(each[2]))
    for name, count in Counter(header).items():
        if name and count > 1:
            raise EmoconvError(f"{path}, line {number}: two columns stand for {name!r}")
    return separator, number, header


def check_columns(
    table: object, columns: Collection[str], important: Collection[str], other: Collection[str]
) -> None:
    """Name the columns that are not used, and refuse one that looks like an `important` one."""
    unused = sorted({*columns} - {*important, *other, ""})
    for column in unused:
        words = re.split(r"[\W_]+", column)
        meant = [name for name in important if name in words]
        meant += difflib.get_close_matches(column, important, cutoff=_MISSPELLING)
        if meant and meant[0] not in columns:
            raise EmoconvError(
                f"{table}: name the column {column!r} just {meant[0]!r}, or leave it out"
            )
    if unused:
        log.warning(f"{table}: columns not used: {', '.join(unused)}")


def one_spelling(rows: Sequence[Row], column: str) -> list[Row]:
    """Names that are `comparable` alike all get their commonest spelling."""
    counts = Counter(row.name(column) or "" for row in rows)
    usual = dict[str, str]()
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(comparable(name), name)
    return [
        Row(row.cells | {column: usual[comparable(row.name(column) or "")]}, row.where)
        for row in rows
    ]


def comparable(name: str) -> str:
    """Typing, and copying between systems, change a name's case and how its accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def read_headless(path: Path, columns: Sequence[str], first_cell: str) -> list[Row]:
    """The rows of a table without column names, from the first that begins like `first_cell`."""
    lines = read_text(path).splitlines(keepends=True)

    def fits(cells: list[str]) -> bool:
        return len(cells) >= len(columns) and bool(
            re.fullmatch(first_cell, cells[0], re.IGNORECASE)
        )

    # Commas last, as they may be decimal ones.
    separator = next(
        (each for each in ";\t|," if any(fits(cells) for _, cells in _split(lines, each))), None
    )
    if not separator:
        raise EmoconvError(f"{path}: has no rows of {', '.join(columns)}")
    rows = []
    for number, cells in dropwhile(lambda row: not fits(row[1]), _split(lines, separator)):
        where = f"{path}, line {number}"
        if not fits(cells) or any(cells[len(columns) :]):
            raise EmoconvError(f"{where}: is not a row of {', '.join(columns)}")
        rows.append(Row(dict(zip(columns, cells, strict=False)), where))
    return rows


def _split(
    lines: Iterable[str], separator: str, strict_for: Path | None = None
) -> Iterator[tuple[int, list[str]]]:
    """(line number, cells) of the rows that are not blank."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(strict_for))
    last = 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield (last := reader.line_num), cells
    except csv.Error as error:
        if strict_for:
            raise EmoconvError(
                f"{strict_for}, line {last + 1}: check its quotes ({error})"
            ) from error
