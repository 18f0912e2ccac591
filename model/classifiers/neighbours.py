"""The labelled records that are most like a text, by BM25. `exemplar`, `siblings` and `fusion` share this index."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from model.corpora.records import Record
from model.features import Features, Frequencies, Terms, count_terms
from model.matrices import (
    indicator,
    keep_values,
    largest_in_rows,
    load_arrays,
    pack,
    row_numbers,
    save_arrays,
    scale_rows,
    top_of_rows,
    unpack,
    with_values,
)

PART = "neighbours.npz"
K1, B = 1.5, 0.75
# The weakest terms make up most of an index and most of a search's time, and hardly change who is nearest.
RECORD_TERMS = 56
QUERY_TERMS = 80
_BATCH = 256  # bounds the memory of a search


@dataclass(frozen=True)
class NeighbourIndex:
    features: Features
    counts: csr_array  # terms by records
    lengths: np.ndarray  # of each record, in terms
    ids: np.ndarray  # PMIDs; for other records, a negative hash of the text
    uis: list[str]
    labels: csr_array  # records by `uis`: 1 where the record has the heading
    majors: csr_array  # the same for major headings; a row is empty where the source does not mark them

    @classmethod
    def train(cls, records: Sequence[Record], record_terms: int = RECORD_TERMS) -> Self:
        terms = count_terms([record.text for record in records])
        features = Frequencies.of(terms).features(min_words=min(2, len(records)))
        return cls._of(records, terms, features, sorted({ui for record in records for ui in record.mesh}), record_terms)

    @classmethod
    def _of(
        cls, records: Sequence[Record], terms: Terms, features: Features, uis: list[str], record_terms: int
    ) -> Self:
        counts = features.counts(terms)
        kept = keep_values(counts, largest_in_rows(features.tfidf(terms), record_terms))
        column_of = {ui: column for column, ui in enumerate(uis)}
        return cls(
            features,
            with_values(kept, np.minimum(kept.data, 255).astype(np.uint8)).T.tocsr(),
            np.minimum(counts.sum(axis=1), 65535).astype(np.uint16),
            np.array([record.pmid or -zlib.crc32(f"{record.title} {record.body}".encode()) for record in records]),
            uis,
            indicator((record.mesh for record in records), column_of),
            indicator((record.major or () for record in records), column_of),
        )

    def extended(self, records: Sequence[Record]) -> "NeighbourIndex":
        """With these records too, in place of any earlier copies of them."""
        terms = count_terms([record.text for record in records])
        features = self.features.extended(Frequencies.of(terms).features(min_words=1))
        uis = self.uis + sorted({ui for record in records for ui in record.mesh}.difference(self.uis))
        new = self._of(records, terms, features, uis, RECORD_TERMS)
        kept = np.flatnonzero(~np.isin(self.ids, new.ids))

        def joined(old: csr_array, added: csr_array, columns: np.ndarray) -> csr_array:
            old = csr_array((old.data, columns[old.indices], old.indptr), shape=(old.shape[0], added.shape[1]))
            return vstack([old[kept], added], format="csr")

        term_columns = np.searchsorted(features.hashes, self.features.hashes)
        return NeighbourIndex(
            features,
            joined(self.counts.T.tocsr(), new.counts.T.tocsr(), term_columns).T.tocsr(),
            np.append(self.lengths[kept], new.lengths),
            np.append(self.ids[kept], new.ids),
            uis,
            joined(self.labels, new.labels, np.arange(len(uis))),
            joined(self.majors, new.majors, np.arange(len(uis))),
        )

    def nearest(self, terms: Terms, count: int, leave_out: np.ndarray | None = None) -> csr_array:
        """Texts by records, with the similarity (from 0 to about 1) of each text's `count` nearest records.

        `leave_out` names a record for each text that it must not find: itself, when training on indexed records.
        """
        queries = top_of_rows(self.features.tfidf(terms), QUERY_TERMS)
        queries = scale_rows(queries, 1 / np.maximum(queries @ self.features.idf, 1e-9))
        found = []
        for start in range(0, max(terms.texts, 1), _BATCH):
            scores = queries[start : start + _BATCH] @ self._bm25
            if leave_out is not None:
                scores = keep_values(scores, scores.indices != leave_out[start + row_numbers(scores)])
            found.append(top_of_rows(scores, count))
        return vstack(found, format="csr")

    def votes(self, nearest: csr_array, power: float = 2) -> csr_array:
        """Texts by `uis`: the share of the neighbours that has each heading, weighted by similarity to `power`."""
        weights = with_values(nearest, nearest.data**power)
        return scale_rows(weights, 1 / np.maximum(weights.sum(axis=1), 1e-12)) @ self.labels

    @cached_property
    def _bm25(self) -> csr_array:
        counts = self.counts.data.astype(np.float32)
        damping = (K1 * (1 - B + B * self.lengths / max(self.lengths.mean(), 1))).astype(np.float32)
        saturated = counts * (K1 + 1) / (counts + damping[self.counts.indices])
        return scale_rows(with_values(self.counts, saturated), self.features.idf)

    def save(self, path: Path) -> None:
        labels = (self.labels + self.majors).astype(np.uint8)
        arrays = {"lengths": self.lengths, "ids": self.ids, "uis": np.array(self.uis, "S")}
        save_arrays(path, arrays | self.features.pack() | pack("counts", self.counts) | pack("labels", labels))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        labels = unpack("labels", arrays)
        ones = with_values(labels, np.ones(labels.nnz, np.float32))
        return cls(
            Features.unpack(arrays),
            unpack("counts", arrays),
            arrays["lengths"],
            arrays["ids"],
            arrays["uis"].astype(str).tolist(),
            ones,
            keep_values(ones, labels.data > 1),
        )
