"""Labelled tables: Parquet, JSON Lines, CSV or Excel, the archive's exported corrections among them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from model.cells import as_date
from model.corpora.records import Record, year_in
from model.errors import NewsmeshError
from model.mesh.vocabulary import Vocabulary, load_vocabulary
from model.tables import BadRow, Column, Row, read_table

_COLUMNS = (
    Column("id"),
    Column("pmid"),
    Column("title", ("headline",)),
    Column("text", ("abstract", "body")),
    Column("mesh_ui", ("mesh", "headings", "mesh terms", "mesh headings"), "list"),
    Column("major_ui", ("major", "major headings", "major topics"), "list"),
    Column("health", kind="flag"),
    Column("year", ("published", "date")),
    Column("qualifiers", kind="list"),
    Column("cited_pmids", kind="list"),
    Column("disease_ui", ("disease",)),
    Column("country_ui", ("country",)),
)
_ID = re.compile(r"[Dd]\d{6,9}")


def read_labelled(path: Path, vocabulary: Vocabulary | None = None) -> Iterator[Record]:
    """Headings may be ids or names. A faulty row is an error: skipping it would quietly change every score."""
    vocabulary = vocabulary or load_vocabulary()
    has_labels = has_text = False
    for row in read_table(path, _COLUMNS):
        try:
            if isinstance(row, BadRow):
                raise ValueError(row.reason)
            record = _record(row, vocabulary)
        except ValueError as error:
            raise NewsmeshError(f"Row {row.number} of {path.name} cannot be read: {error}.") from None
        if not (record.title or record.body or record.mesh):
            continue  # a note or a total below the table
        has_labels = has_labels or bool(record.mesh or record.must_find or record.health is False)
        has_text = has_text or bool(record.title or record.body)
        yield record
    if not has_labels:
        raise NewsmeshError(f"{path.name} has no headings. They belong in a column 'mesh_ui', as ids or names.")
    if not has_text:
        raise NewsmeshError(f"{path.name} has no text. It belongs in the columns 'title' and 'text' or 'abstract'.")


def _record(row: Row, vocabulary: Vocabulary) -> Record:
    cells = row.values
    major = _headings(cells["major_ui"], vocabulary)
    mesh = tuple(dict.fromkeys(_headings(cells["mesh_ui"], vocabulary) + major))
    named = [(kind, cells[f"{kind}_ui"]) for kind in ("disease", "country") if cells[f"{kind}_ui"] and not mesh]
    return Record(
        id=cells["id"] or cells["pmid"] or str(row.number),
        title=cells["title"],
        body=cells["text"],
        mesh=mesh,
        major=None if mesh and not major else major,  # headings with no major one among them were not marked
        health=cells["health"],
        year=_year(cells["year"]),
        qualifiers=tuple(cells["qualifiers"]),
        cited=tuple(cells["cited_pmids"]),
        medline=bool(cells["pmid"]) and not cells["id"],
        must_find=tuple((kind, _headings([name], vocabulary)[0]) for kind, name in named),
    )


def _year(cell: str) -> int | None:
    if len(cell) > 4:
        with suppress(ValueError):
            if moment := as_date(cell, day_first=True):  # the order of day and month does not change the year
                return moment.year
    return year_in(cell)


def _headings(items: list[str], vocabulary: Vocabulary) -> tuple[str, ...]:
    if all(map(_ID.fullmatch, items)):
        return tuple(item.upper() for item in items)
    if all(map(_ID.fullmatch, words := " ".join(items).replace(",", " ").split())):
        return tuple(word.upper() for word in words)
    # A cell that holds only "Influenza, Human" has been split at its comma, and each half names another heading.
    if (whole := vocabulary.find(", ".join(items))) and "," in whole.name:
        return (whole.ui,)
    uis = []
    for item in items:
        if not (heading := vocabulary.find(item)):
            raise ValueError(f"{item!r} is no heading of MeSH {vocabulary.year} (separate headings with semicolons)")
        uis.append(heading.ui)
    return tuple(uis)
