"""Writing CSV that a spreadsheet shows and does not run."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    # Windows would turn the usual "\r\n" into "\r\r\n" on standard output.
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        cell = f"'{cell}"
    # Only a line's own ending gets a cell quoted.
    return re.sub("\r\n?", "\n", cell) if isinstance(cell, str) else cell
