"""Labelled tables."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from model.corpora.records import Record


def read_labelled(path: Path) -> Iterator[Record]:
    for batch in pq.ParquetFile(path).iter_batches(2000):
        for row in batch.to_pylist():
            major, published = row.get("major_ui"), row.get("published")
            yield Record(
                str(row.get("id") or row["pmid"]),
                row["title"],
                row.get("text") or row.get("abstract") or "",
                tuple(row["mesh_ui"]),
                None if major is None else tuple(major),
                row.get("health"),
                row.get("year") or (published and published.year),
                tuple(row.get("qualifiers") or ()),
                tuple(map(str, row.get("cited_pmids") or ())),
                "id" not in row,
            )
