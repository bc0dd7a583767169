"""Reading tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from emoconv.errors import EmoconvError
from emoconv.files import read_text

_SEPARATORS = ",;\t|"
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]  # by lower-case column name
    where: str  # the file and line, for messages

    def text(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def number(self, column: str) -> float | None:
        cell = self.cells.get(column, "")
        if cell.lower() in _NO_NUMBER:
            return None
        try:
            return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise EmoconvError(f"{self.where}: {column} {cell!r} is not a number") from None


def read_table(
    path: Path, key: str, aliases: Mapping[str, Collection[str]] | None = None
) -> list[Row]:
    """The rows below the header, which is the first line that has the column `key`."""
    text = read_text(path)
    names = {alias: name for name, known in (aliases or {}).items() for alias in known}
    readings = []
    for separator in _SEPARATORS:
        lines = _split(text, separator)
        try:
            number, header = next(
                (number, header)
                for number, cells in lines
                if key in (header := [_column_name(cell, names) for cell in cells])
            )
        except StopIteration:
            continue
        readings.append((len(header), separator, number, header))
    if not readings:
        raise EmoconvError(f"{path}: no header row has a column named {key!r}")
    _, separator, header_line, header = max(readings, key=lambda reading: reading[0])
    for name in filter(None, header):
        if header.count(name) > 1:
            raise EmoconvError(f"{path}, line {header_line}: two columns stand for {name!r}")

    rows = []
    for number, cells in _split(text, separator, strict_for=path):
        where = f"{path}, line {number}"
        if number <= header_line or [_column_name(cell, names) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise EmoconvError(
                f"{where}: has more cells than the header; quote cells that hold {separator!r}"
            )
        rows.append(Row(dict(zip(header, cells, strict=False)), where))
    return rows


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
) -> list[tuple[int, list[str]]]:
    """(line number, cells) of the rows that are not blank."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=bool(strict_for)
    )
    rows = []
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        if strict_for:
            line = rows[-1][0] + 1 if rows else 1
            raise EmoconvError(f"{strict_for}, line {line}: check its quotes ({error})") from error
    return rows
