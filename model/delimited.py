"""Splits CSV and its relatives into rows, so that a broken quotation mark costs one row and not the rest."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator

LONGEST_ROW = 20_000_000  # characters
csv.field_size_limit(LONGEST_ROW)


class Unbalanced(list[str]):
    """The cells of one line whose quotation marks break the rules."""


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def supply() -> Iterator[str]:
        while line := (again.popleft() if again else next(source, "")):
            taken.append(line)
            yield line

    while True:
        try:
            for row in csv.reader(supply(), delimiter=separator, strict=True, skipinitialspace=separator != "\t"):
                taken.clear()
                yield row
            return
        except csv.Error:
            # Either the marks are part of the text, as in a headline that opens with a quotation, or the row is
            # broken, which its number of cells will show. The lines after it get their own chance.
            first, *rest = taken
            taken.clear()
            again.extendleft(reversed(rest))
            yield Unbalanced(map(_unquoted, first.rstrip("\r\n").split(separator)))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
