"""Hands many rows to DuckDB at once. Row by row is hundreds of times slower."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from pipeline.archive.database import Cursor


def run_with(cursor: Cursor, sql: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """Runs SQL in which the rows are the table `batch`. Without rows it does nothing."""
    values = list(zip(*rows, strict=True))
    if not values:
        return []
    cursor.register("batch", pa.table(dict(zip(columns, values, strict=True))))
    result = cursor.execute(sql).fetchall()
    cursor.unregister("batch")
    return result


def id_list(ids: Iterable[int]) -> str:
    """Integers for `IN`. Spelt out in the SQL, they let DuckDB use an index or skip row groups."""
    return "(" + (", ".join(str(int(number)) for number in ids) or "NULL") + ")"
