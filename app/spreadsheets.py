"""Records as spreadsheet rows in which text stays text."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any


def cell_text(value: Any) -> str:
    """A value as one cell: nothing for None, a list with semicolons, and a heading by its name."""
    if isinstance(value, list | tuple):
        return "; ".join(map(cell_text, value))
    if isinstance(value, Mapping):
        return str(value["name"]) + ("*" if value.get("major") else "")
    return "" if value is None else str(value)


def csv_lines(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    for row in chain([columns], ([record[column] for column in columns] for record in records)):
        line = io.StringIO()
        csv.writer(line).writerow(map(_csv_cell, row))
        yield line.getvalue()


def csv_file(records: Sequence[Mapping[str, Any]]) -> bytes:
    """With the mark at its start without which Excel garbles accents."""
    return "".join(csv_lines(records, list(records[0]) if records else [])).encode("utf-8-sig")


def _csv_cell(value: Any) -> str:
    text = cell_text(value)
    # A spreadsheet runs a cell that starts like a formula, and reads it as text after an apostrophe.
    is_formula = not isinstance(value, int | float) and text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if is_formula else text
