"""Reading tables as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

from emoconv.errors import EmoconvError
from emoconv.util.files import read_text

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS, _HEAD_ROWS = 2**20, 1000  # within which a header is looked for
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
    path: Path, key: str, aliases: Mapping[str, Collection[str]] | None = None
) -> Iterator[Row]:
    """The same one by one, for a table of millions."""
    text = read_text(path)
    names = {alias: name for name, known in (aliases or {}).items() for alias in known}
    results = []
    for separator in _SEPARATORS:
        for number, cells in islice(_split(text[:_HEAD_CHARACTERS], separator), _HEAD_ROWS):
            if key in (header := [_column_name(cell, names) for cell in cells]):
                results.append((len(header), separator, number, header))
                break
    if not results:
        raise EmoconvError(f"{path}: no header row has a column named {key!r}")
    _, separator, header_line, header = max(results, key=lambda result: result[0])
    for name in filter(None, header):
        if header.count(name) > 1:
            raise EmoconvError(f"{path}, line {header_line}: two columns stand for {name!r}")

    for number, cells in _split(text, separator, strict_for=path):
        where = f"{path}, line {number}"
        repeats_header = len(cells) == len(header) and all(
            _column_name(cell, names) == name for cell, name in zip(cells, header, strict=True)
        )
        if number <= header_line or repeats_header:
            continue
        if any(cells[len(header) :]):
            raise EmoconvError(
                f"{where}: has more cells than the header; quote cells that hold {separator!r}"
            )
        yield Row(dict(zip(header, cells, strict=False)), where)


def one_spelling(rows: Sequence[Row], column: str) -> list[Row]:
    """Names that are `comparable` alike all get their commonest spelling."""
    counts, usual = Counter(row.name(column) or "" for row in rows), dict[str, str]()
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
    text = read_text(path)

    def fits(cells: list[str]) -> bool:
        return len(cells) >= len(columns) and bool(
            re.fullmatch(first_cell, cells[0], re.IGNORECASE)
        )

    # Commas last, as they may be decimal ones.
    separator = next(
        (each for each in ";\t|," if any(fits(cells) for _, cells in _split(text, each))), None
    )
    if not separator:
        raise EmoconvError(f"{path}: has no rows of {', '.join(columns)}")
    rows = []
    for number, cells in dropwhile(lambda row: not fits(row[1]), _split(text, separator)):
        where = f"{path}, line {number}"
        if not fits(cells) or any(cells[len(columns) :]):
            raise EmoconvError(f"{where}: is not a row of {', '.join(columns)}")
        rows.append(Row(dict(zip(columns, cells, strict=False)), where))
    return rows


def _column_name(cell: str, names: Mapping[str, str]) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.lower())
    return names.get(name, name)


def _split(
    text: str, separator: str, strict_for: Path | None = None
) -> Iterator[tuple[int, list[str]]]:
    """(line number, cells) of the rows that are not blank."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=bool(strict_for)
    )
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
