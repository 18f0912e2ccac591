"""Tagging texts that are not in the archive: pasted ones, and tables of them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from model.classifiers.base import ScoredHeading, Text
from model.errors import NewsmeshError
from model.mesh.vocabulary import Vocabulary, load_vocabulary
from model.tables import BadRow, Column, Row, TableError, read_table

LONGEST_TEXT = 5_000_000  # characters
LONGEST_HEADLINE = 200
BATCH = 128
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".jsonl", ".ndjson", ".json"}
COLUMNS = (
    Column("id", ("pmid",)),
    Column("title", ("headline",)),
    Column("text", ("abstract", "body", "content", "summary", "description")),
)


@dataclass(frozen=True)
class NamedHeading:
    ui: str
    name: str
    score: float
    major: bool
    evidence: tuple[str, ...]


@dataclass(frozen=True)
class Classified:
    id: str
    health: bool
    headings: list[NamedHeading]
    language: str
    places: tuple[str, ...]


def classify_texts(
    texts: Sequence[tuple[str, Text]], method: str, home: Path, cutoff: float | None = None, only_major: bool = False
) -> list[Classified]:
    """`texts` holds each text with its id. See `Classifier.classify` for the cut-off."""
    from model.tagger import load_tagger

    taggings = load_tagger(method, home).classify([text for _, text in texts], cutoff)
    vocabulary = load_vocabulary(home)
    return [
        Classified(
            id,
            tagging.health,
            [heading for heading in named(tagging.headings, vocabulary) if heading.major or not only_major],
            tagging.language,
            tagging.places,
        )
        for (id, _), tagging in zip(texts, taggings, strict=True)
    ]


def named(headings: Sequence[ScoredHeading], vocabulary: Vocabulary) -> list[NamedHeading]:
    return [NamedHeading(h.ui, vocabulary.name(h.ui), round(h.score, 4), h.major, h.evidence) for h in headings]


def heading_rows(result: Classified) -> list[dict[str, Any]]:
    """One flat row for each heading, or one that says why there is none."""
    text = {"id": result.id, "health": result.health}
    why = "(not in English, so not tagged)" if result.language != "en" else "(no headings)"
    nothing = text | dict.fromkeys(["rank", "score", "major", "ui"]) | {"name": why}
    return [text | {"rank": rank} | asdict(heading) for rank, heading in enumerate(result.headings, 1)] or [nothing]


def plain_text(text: str) -> Text:
    """A short first line is taken for the headline."""
    if not text.strip():
        raise NewsmeshError("There is no text to classify.")
    if len(text) > LONGEST_TEXT:
        raise NewsmeshError(f"A text can have at most {LONGEST_TEXT:,} characters.")
    first, _, rest = text.strip().partition("\n")
    return Text(first.strip(), rest.strip()) if len(first) <= LONGEST_HEADLINE else Text("", text.strip())


def read_batches(path: Path, name: str, bad_rows: list[BadRow]) -> Iterator[list[tuple[str, Text]]]:
    """The texts of a table, or the one text of any other file. Rows that cannot be used are added to `bad_rows`."""
    if Path(name).suffix.lower() not in TABLE_SUFFIXES and not _has_title_and_text(path):
        from bs4.dammit import UnicodeDammit

        with path.open("rb") as file:
            text = UnicodeDammit(file.read(4 * LONGEST_TEXT + 4), user_encodings=["utf-8", "cp1252"]).unicode_markup
        yield [(name, plain_text(text or ""))]
        return
    batch, any_words = [], False
    for position, row in enumerate(read_table(path, COLUMNS, name=name), 1):
        if isinstance(row, BadRow):
            bad_rows.append(row)
            continue
        found = Text(row.values["title"], row.values["text"])
        any_words = any_words or bool(found.title or found.body)
        batch.append((row.values["id"] or str(position), found))
        if len(batch) >= BATCH and any_words:
            yield batch
            batch = []
    if not any_words:
        raise TableError(f"{name} has no rows with a 'title', a 'text' or an 'abstract'.")
    yield batch


def _has_title_and_text(path: Path) -> bool:
    with suppress(TableError):
        rows = (row for row in read_table(path, COLUMNS) if isinstance(row, Row))
        return sum(map(bool, next(rows, Row(0, {})).values.values())) >= 2
    return False
