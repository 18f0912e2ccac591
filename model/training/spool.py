"""The training records, parsed once and kept on disk in shards, with revisions and deletions applied.

Nothing here holds more than a shard of records. What grows with a corpus is two bits or so a record: the PMIDs that
have been seen, and which rows are current.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap

from model.corpora.files import read_file
from model.corpora.records import Record
from model.mesh.vocabulary import Vocabulary, load_vocabulary
from model.training.executors import Runner
from model.training.options import Progress

SHARD_RECORDS = 30_000  # the size of NLM's baseline files

_NAMES = pa.list_(pa.string())
_SCHEMA = pa.schema(
    {"id": pa.string(), "title": pa.string(), "body": pa.string(), "mesh": _NAMES, "major": _NAMES}
    | {"health": pa.bool_(), "year": pa.int32(), "qualifiers": _NAMES, "cited": _NAMES, "medline": pa.bool_()}
)


@dataclass(frozen=True, slots=True)
class Shard:
    path: Path
    rows: BitMap  # those in use

    def __len__(self) -> int:
        return len(self.rows)

    def read(self, columns: list[str] | None = None) -> pa.Table:
        with self.path.open("rb") as file:
            table = pq.ParquetFile(file).read(columns, use_threads=False)
        return table if len(self) == len(table) else table.take(np.array(self.rows.to_array(), np.int64))

    def where(self, chosen: np.ndarray) -> "Shard":
        return Shard(self.path, BitMap(np.array(self.rows.to_array())[chosen].tolist()))

    def years(self) -> np.ndarray:
        """0 where a record has none."""
        return self.read(["year"])["year"].fill_null(0).to_numpy()

    def records(self) -> Iterator[Record]:
        for row in self.read().to_pylist():
            yield Record(**row | {name: tuple(value) for name, value in row.items() if isinstance(value, list)})


@dataclass(frozen=True, slots=True)
class Corpus:
    shards: tuple[Shard, ...]

    @classmethod
    def of(cls, shards: Iterable[Shard]) -> "Corpus":
        return cls(tuple(filter(len, shards)))

    def __len__(self) -> int:
        return sum(map(len, self.shards))

    def __add__(self, other: "Corpus") -> "Corpus":
        return Corpus(self.shards + other.shards)

    def sample(self, limit: int) -> "Corpus":
        """At most `limit` records, evenly spaced."""
        total, before, shards = len(self), 0, []
        if total <= limit:
            return self
        for shard in self.shards:
            chosen = np.diff(np.arange(before, before + len(shard) + 1) * limit // total) > 0
            shards.append(shard.where(chosen))
            before += len(shard)
        return Corpus.of(shards)

    def latest_year(self) -> int:
        return max((int(shard.years().max()) for shard in self.shards), default=0)

    def of_years(self, years: range) -> "Corpus":
        return Corpus.of(shard.where(np.isin(shard.years(), years)) for shard in self.shards)

    def records(self) -> list[Record]:
        return [record for shard in self.shards for record in shard.records()]

    def batches(self) -> list[list[Shard]]:
        """The shards, with small ones put together, as the units of work."""
        batches: list[list[Shard]] = []
        for shard in self.shards:
            if not batches or sum(map(len, batches[-1])) + len(shard) > SHARD_RECORDS:
                batches.append([])
            batches[-1].append(shard)
        return batches


@dataclass(frozen=True, slots=True)
class Spooled:
    medline: Corpus
    news: Corpus  # every record without a PMID
    unknown: frozenset[str]  # headings that the MeSH in use does not have


@dataclass(frozen=True, slots=True)
class _Parsed:
    path: Path
    pmids: np.ndarray  # 0 for news
    wanted: np.ndarray
    unknown: set[str]


def spool(files: Sequence[Path], scratch: Path, runner: Runner, progress: Progress) -> Spooled:
    """`scratch` is also the data folder of the tasks: it holds the MeSH in use, if that is not the bundled one."""
    medline, news, unknown, seen = [], [], set(), BitMap()
    # The last copy of a PMID wins, so going backwards, a row is current if its PMID has not been seen.
    tasks = [(file, scratch / str(number)) for number, file in enumerate(files)][::-1]
    progress("Reading files", 0, len(files))
    for done, pieces in enumerate(runner.map(_parse, tasks), 1):
        for piece in reversed(pieces):
            pmids, last = np.unique(piece.pmids[::-1], return_index=True)
            current = np.array([pmid > 0 and pmid not in seen for pmid in pmids.tolist()])
            seen.update(pmids.tolist())
            rows = len(piece.pmids) - 1 - last[current]
            medline.append(Shard(piece.path, BitMap(rows[piece.wanted[rows]].tolist())))
            news.append(Shard(piece.path, BitMap(np.flatnonzero(piece.wanted & (piece.pmids == 0)).tolist())))
            unknown |= piece.unknown
        progress("Reading files", done, len(files))
    return Spooled(Corpus.of(reversed(medline)), Corpus.of(reversed(news)), frozenset(unknown))


def _parse(file: Path, stem: Path) -> list[_Parsed]:
    file.stat()  # on a cluster, a file that this machine cannot see is reported as just that
    vocabulary = load_vocabulary(stem.parent)
    records, pieces = read_file(file, vocabulary), list[_Parsed]()
    while shard := list(islice(records, SHARD_RECORDS)):
        pieces.append(_write(shard, stem.with_name(f"{stem.name}-{len(pieces)}.parquet"), vocabulary))
    return pieces


def _write(records: list[Record], path: Path, vocabulary: Vocabulary) -> _Parsed:
    unknown = {ui for ui in set().union(*(record.mesh for record in records)) if ui not in vocabulary}
    records = [r if unknown.isdisjoint(r.mesh) else _without(unknown, r) for r in records]
    table = pa.table({name: [getattr(record, name) for record in records] for name in _SCHEMA.names}, _SCHEMA)
    unfinished = path.with_suffix(f".{uuid4().hex}")  # a worker that was given up for lost may still be writing
    with unfinished.open("wb") as file:
        pq.write_table(table, file, compression="zstd", write_statistics=False)
    unfinished.replace(path)
    wanted = [record.is_labelled for record in records]
    return _Parsed(path, np.array([record.pmid or 0 for record in records], np.uint32), np.array(wanted), unknown)


def _without(uis: set[str], record: Record) -> Record:
    mesh = tuple(ui for ui in record.mesh if ui not in uis)
    return replace(record, mesh=mesh, major=record.major and tuple(ui for ui in record.major if ui in mesh))
