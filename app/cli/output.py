"""Records go to standard output; progress and remarks go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain, islice
from typing import Annotated, Any

import typer

from app.spreadsheets import cell_text, csv_lines

ROWS_MEASURED = 200  # a table's columns are as wide as these first rows need, so that the rest can stream
WIDEST_COLUMN = 70


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the records.")]


def print_records(
    records: Iterable[Mapping[str, Any]], format: Format, columns: Sequence[str], csv_columns: Sequence[str] = ()
) -> None:
    """JSON lines carry every field; a table shows `columns`, and so does CSV unless it is given its own."""
    if format is Format.jsonl:
        lines: Iterable[str] = (json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records)
    elif format is Format.csv:
        lines = csv_lines(records, csv_columns or columns)
    else:
        lines = _table_lines(records, columns)
    sys.stdout.writelines(lines)


def _table_lines(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    rows = ([_table_cell(record[column]) for column in columns] for record in records)
    first = [list(columns), *islice(rows, ROWS_MEASURED)]
    widths = [min(max(map(len, cells)), WIDEST_COLUMN) for cells in zip(*first, strict=True)]
    for row in chain(first, rows):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() + "\n"


def _table_cell(value: Any) -> str:
    return printable(f"{value:.4g}" if isinstance(value, float) and abs(value) < 1000 else cell_text(value))


def printable(text: str) -> str:
    """One line without control characters, with which a headline could otherwise drive the terminal."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def say(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields `progress(done, total)`. The total may be None."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=None, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
