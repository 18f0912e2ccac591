"""Reads tables as people save them, a row at a time: Parquet, JSON Lines, CSV and Excel."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from model.cells import as_date, as_flag, as_list, as_text, leading_numbers
from model.delimited import LONGEST_ROW, Unbalanced, split_rows
from model.errors import NewsmeshError

HEADER_WITHIN = 100  # rows
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets save, the surest first
SAMPLE_BYTES = 1 << 20
LARGEST_JSON_ARRAY = 50_000_000  # bytes; unlike JSON Lines, it has to be read whole


class TableError(NewsmeshError):
    """The file as a whole cannot be read."""


class AmbiguousDatesError(TableError):
    """Only the user can say whether the day or the month comes first."""


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    aliases: tuple[str, ...] = ()  # tried in order, in any letter case and with any spacing
    kind: Literal["text", "date", "flag", "list"] = "text"
    required: bool = False  # the column must be there; its cells may be empty


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet or an editor shows it
    values: dict[str, Any]  # by column name: str, datetime in UTC or None, bool or None, list of str
    sheet: str = ""  # named from a workbook's second table on

    def refused(self, reason: str) -> "BadRow":
        return BadRow(self.number, f"{reason} (sheet {self.sheet})" if self.sheet else reason)


@dataclass(frozen=True, slots=True)
class BadRow:
    number: int
    reason: str


def read_table(
    path: Path, columns: Sequence[Column], *, name: str | None = None, day_first: bool | None = None
) -> Iterator[Row | BadRow]:
    """The rows that are not empty. The format is told from the content, and `name` is the file's in messages."""
    table = _Table(path, tuple(columns), name or path.name)
    order = cache(table.day_first)
    for row in table.rows():
        if isinstance(row, BadRow):
            yield row
            continue
        values = {}
        try:
            for column in columns:
                value = row.values.get(column.name)
                if column.kind == "date":
                    open_order = day_first is None and leading_numbers(value)
                    values[column.name] = as_date(value, order(column.name) if open_order else day_first)
                else:
                    values[column.name] = _READERS[column.kind](value)
        except ValueError as error:
            yield row.refused(f"'{column.name}' {error}")
        else:
            yield Row(row.number, values, row.sheet)


_READERS: dict[str, Callable[[Any], Any]] = {"text": as_text, "flag": as_flag, "list": as_list}


@dataclass(frozen=True)
class _Table:
    path: Path
    columns: tuple[Column, ...]
    name: str

    def rows(self) -> Iterator[Row | BadRow]:
        """With the cells as the file holds them."""
        try:
            with self.path.open("rb") as file:
                sample = file.read(SAMPLE_BYTES)
        except OSError as error:
            raise TableError(f"Cannot open {self.name}: {error.strerror}.") from None
        if sample.startswith(b"PAR1"):
            return self._binary("Parquet", self._parquet())
        if sample.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return self._binary("Excel (.xlsx or .xls)", self._excel(zipped=sample.startswith(b"PK")))
        return self._text(sample)

    def day_first(self, column: str) -> bool | None:
        """The order that the column's values show, or None if no value depends on it."""
        orders, doubtful = set(), None
        for row in self.rows():
            if isinstance(row, Row) and (numbers := leading_numbers(row.values.get(column))):
                if max(numbers) <= 12 and numbers[0] != numbers[1]:
                    doubtful = doubtful or row
                elif min(numbers) <= 12 < max(numbers) <= 31:
                    orders.add(numbers[0] > 12)
        if len(orders) == 1:
            return orders.pop()
        if doubtful:
            raise AmbiguousDatesError(
                f"In row {doubtful.number} of {self.name}, the date {doubtful.values[column]!r} could have its day or "
                f"its month first, and the other dates {'disagree' if orders else 'do not settle it'}. Say which comes "
                "first (--day-first or --month-first), or write the dates like 2024-01-31."
            )
        return None

    def _binary(self, kind: str, rows: Iterator[Row | BadRow]) -> Iterator[Row | BadRow]:
        try:
            yield from rows
        except TableError:
            raise
        except Exception as error:  # on a damaged file, the libraries raise errors of every kind
            raise TableError(f"{self.name} is damaged, locked with a password, or not {kind}: {error}") from error

    def _parquet(self) -> Iterator[Row]:
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path, buffer_size=SAMPLE_BYTES, pre_buffer=False) as file:
            names = file.schema_arrow.names
            _, found = self._header([names])
            batches = file.iter_batches(256, columns=[names[at] for at in found.values()], use_threads=False)
            for number, record in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                if not _is_empty(record.values()):
                    yield Row(number, {column: record[names[at]] for column, at in found.items()})

    def _excel(self, zipped: bool) -> Iterator[Row | BadRow]:
        from model.workbooks import xls_sheets, xlsx_sheets

        read, others = 0, []
        for title, rows in (xlsx_sheets if zipped else xls_sheets)(self.path):
            top = list(islice(rows, HEADER_WITHIN))
            if not self._score(top):
                others += top
                continue
            read += 1
            for row in self._grid(top, rows, delimited=False):
                yield replace(row, sheet=title) if read > 1 and isinstance(row, Row) else row
        if not read:
            self._header(others)

    def _text(self, sample: bytes) -> Iterator[Row | BadRow]:
        start = "".join(islice(self._lines(encoding := self._encoding(sample)), HEADER_WITHIN)).lstrip()
        if re.match(r"\[\s*[{\]]", start):
            return self._objects(self._json_array(encoding))
        tops = {mark: list(islice(split_rows(start.splitlines(True), mark), HEADER_WITHIN)) for mark in SEPARATORS}
        separator = max(tops, key=lambda mark: self._score(tops[mark]))
        if start.startswith("{") or (not self._score(tops[separator]) and "\n{" in start):
            return self._objects(map(_json_line, self._lines(encoding)))
        if not self._score(tops[separator]):
            separator = max(tops, key=lambda mark: len(tops[mark][0]) if tops[mark] else 0)
        rows = split_rows(self._lines(encoding), separator)
        return self._grid(list(islice(rows, HEADER_WITHIN)), rows, delimited=True)

    def _encoding(self, sample: bytes) -> str:
        from charset_normalizer import from_bytes

        if len(sample) == SAMPLE_BYTES:  # it may end halfway through a character
            sample = sample.rstrip(bytes(range(128, 256)))
            sample += b"\0" * (len(sample) % 2)
        possible = {match.encoding for match in from_bytes(sample, cp_isolation=ENCODINGS, threshold=math.inf)}
        if not possible:
            raise TableError(f"{self.name} is not Parquet, Excel, or CSV or JSON Lines in UTF-8.")
        return min(possible, key=ENCODINGS.index)

    def _lines(self, encoding: str) -> Iterator[str]:
        with self.path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            while line := file.readline(LONGEST_ROW):
                if len(line) == LONGEST_ROW:
                    raise TableError(f"{self.name} has a line of more than {LONGEST_ROW:,} characters.")
                yield line.lstrip("\ufeff") or "\n"

    def _json_array(self, encoding: str) -> list[Any]:
        if self.path.stat().st_size > LARGEST_JSON_ARRAY:
            raise TableError(f"{self.name} is one JSON array of over 50 MB. Save it as JSON Lines, one object a line.")
        try:
            return json.loads("".join(self._lines(encoding)), strict=False)
        except (ValueError, RecursionError) as error:
            raise TableError(f"{self.name} is not valid JSON: {error}.") from None

    def _objects(self, objects: Iterable[Any]) -> Iterator[Row | BadRow]:
        rest = iter(objects)
        top = list(islice(rest, HEADER_WITHIN))
        self._header([list({key: None for record in top if isinstance(record, dict) for key in record})])
        for number, record in enumerate(chain(top, rest), 1):
            if not isinstance(record, dict):
                yield BadRow(number, "it is not a JSON object")
            elif not _is_empty(cells := list(record.values())):
                yield Row(number, {column: cells[at] for column, at in _find(self.columns, tuple(record)).items()})

    def _grid(self, top: list[Any], rest: Iterator[Sequence[Any]], delimited: bool) -> Iterator[Row | BadRow]:
        start, found = self._header(top)
        header = top[start]
        needed = max((found[column.name] + 1 for column in self.columns if column.required), default=0)
        for number, cells in enumerate(chain(top[start + 1 :], rest), start + 2):
            if _is_empty(cells) or cells == header:
                continue
            if isinstance(cells, Unbalanced) and len(cells) != len(header):
                yield BadRow(number, "a quotation mark in it is not closed")
            elif delimited and (len(cells) < needed or not _is_empty(cells[len(header) :])):
                yield BadRow(number, f"it has {len(cells)} cells, and the header has {len(header)}")
            else:
                yield Row(number, {column: cells[at] for column, at in found.items() if at < len(cells)})

    def _score(self, rows: Sequence[Sequence[Any]]) -> int:
        return max(map(self._matches, rows), default=0)

    def _matches(self, cells: Sequence[Any]) -> int:
        """How many columns the cells name, or 0 if a required one is not among them."""
        found = _find(self.columns, _names(cells))
        return len(found) * all(column.name in found for column in self.columns if column.required)

    def _header(self, rows: Sequence[Sequence[Any]]) -> tuple[int, dict[str, int]]:
        """Which row is the header, and where each column is in it."""
        if self._score(rows):
            at = max(range(len(rows)), key=lambda index: self._matches(rows[index]))
            return at, _find(self.columns, _names(rows[at]))
        filled = [_names(row) for row in rows if not _is_empty(row)]
        if not filled:
            raise TableError(f"{self.name} is empty.")
        closest = max(filled, key=lambda names: len(_find(self.columns, names)))
        missing = [column for column in self.columns if column.name not in _find(self.columns, closest)]
        wanted = " and no column ".join(f"'{column.name}'" for column in missing if column.required)
        wanted = wanted or " or ".join(f"'{column.name}'" for column in missing)
        seen = ", ".join(name[:30] for name in closest[:20] if name)
        raise TableError(f"{self.name} has no column {wanted}. Its header seems to be: {seen}.")


def _names(cells: Sequence[Any]) -> tuple[str, ...]:
    return tuple(cell[:80].encode(errors="replace").decode() if isinstance(cell, str) else "" for cell in cells)


@lru_cache(256)
def _find(columns: tuple[Column, ...], names: tuple[str, ...]) -> dict[str, int]:
    keys = [_key(name) for name in names]
    found = {}
    for column in columns:
        if spelling := next((key for key in map(_key, (column.name, *column.aliases)) if key in keys), None):
            found[column.name] = keys.index(spelling)
    return found


def _key(name: str) -> str:
    """ "Published (UTC)", "PUBLISHED " and "published" are one name."""
    return re.sub(r"\([^()]*\)|[\W_]", "", name[:80].casefold())


def _is_empty(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _json_line(line: str) -> Any:
    try:
        return json.loads(line.strip().removesuffix(",") or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
