"""NewsMeSH's nearest-centroid classifier (Pita Costa and others, 2021, section 2.2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from model.classifiers import health
from model.classifiers.base import Tagging, Text
from model.classifiers.ranking import best_as_major
from model.features import Features, Terms, count_terms
from model.matrices import (
    indicator,
    keep_values,
    load_arrays,
    pack,
    ranked_rows,
    row_numbers,
    save_arrays,
    scale_rows,
    top_of_rows,
    unpack,
    with_values,
)
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

PART = "centroids.npz"
CUTOFF = 0.1
MOST_HEADINGS = 14  # a text on a well-studied topic is close to hundreds of centroids
CENTROID_TERMS = 150  # 300 are no more accurate on the MEDLINE sample, and take twice the space
SUMMED_TERMS = 4 * CENTROID_TERMS  # room for a term that is light in one batch to gather weight in the next
_BLOCK = 256  # texts or headings multiplied at once, which bounds memory


@dataclass(frozen=True)
class Centroids:
    features: Features
    uis: list[str]
    levels: csr_array  # terms by `uis`: the weights in 255 steps, the heaviest of each centroid at the top one
    steps: np.ndarray  # what one level is worth in the sum of each centroid's records, so that more can be added
    support: np.ndarray  # how many records each centroid averages
    records: int  # how many it was trained on in all

    def similarities(self, terms: Terms, count: int | None = None) -> csr_array:
        """Texts by `uis`: the cosine with every centroid, or with the `count` nearest."""
        vectors = self.features.tfidf(terms)
        blocks = (vectors[start : start + _BLOCK] @ self._unit for start in range(0, max(terms.texts, 1), _BLOCK))
        return vstack([top_of_rows(block, count) if count else block for block in blocks], format="csr")

    @cached_property
    def _unit(self) -> csr_array:
        weights = self.levels.data.astype(np.float32)
        lengths = np.sqrt(np.bincount(self.levels.indices, np.square(weights), len(self.uis))).astype(np.float32)
        return with_values(self.levels, weights / lengths[self.levels.indices])

    def save(self, path: Path) -> None:
        arrays = {"uis": np.array(self.uis, "S"), "steps": self.steps, "support": self.support}
        arrays["records"] = np.array(self.records)
        save_arrays(path, arrays | self.features.pack() | pack("levels", self.levels))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        uis, levels = arrays["uis"].astype(str).tolist(), unpack("levels", arrays)
        return cls(Features.unpack(arrays), uis, levels, arrays["steps"], arrays["support"], int(arrays["records"]))


@dataclass(frozen=True)
class Hierarchy:
    """Which centroids a record adds to: those of its headings and of all their ancestors."""

    uis: list[str]
    upward: csr_array  # `uis` by `uis`

    @classmethod
    def of(cls, vocabulary: Vocabulary, leave_out: Sequence[str] = ()) -> Self:
        """`leave_out` names branches, such as "Z" or "L01". A heading stays if it also lies in another one."""
        uis = [
            heading.ui
            for heading in vocabulary
            if not heading.tree_numbers or not all(n.startswith(tuple(leave_out)) for n in heading.tree_numbers)
        ]
        column_of = {ui: column for column, ui in enumerate(uis)}
        return cls(uis, indicator((vocabulary.ancestors(ui) | {ui} for ui in uis), column_of))

    def memberships(self, labels: Iterable[Iterable[str]]) -> csr_array:
        """Records by `uis`: 1 where the record has the heading or a narrower one."""
        reached = indicator(labels, {ui: column for column, ui in enumerate(self.uis)}) @ self.upward
        return with_values(reached, np.ones_like(reached.data))


@dataclass(frozen=True)
class CentroidSums:
    """Centroids in the making. Only the heaviest terms of each are kept, so their size has a bound."""

    totals: csr_array  # headings by terms
    support: np.ndarray
    records: int
    kept_terms: int

    @classmethod
    def of(cls, vectors: csr_array, memberships: csr_array, kept_terms: int = SUMMED_TERMS) -> Self:
        members = memberships.T.tocsr()
        starts = range(0, members.shape[0], _BLOCK)
        blocks = [top_of_rows(members[start : start + _BLOCK] @ vectors, kept_terms) for start in starts]
        return cls(vstack(blocks, format="csr"), np.diff(members.indptr).astype(np.int64), vectors.shape[0], kept_terms)

    @classmethod
    def resumed(cls, centroids: Centroids, features: Features, uis: Sequence[str]) -> Self:
        """Finished centroids as sums again, over `features`, which must include their own."""
        levels = centroids.levels.T.tocsr()
        columns = np.searchsorted(features.hashes, centroids.features.hashes).astype(np.int32)[levels.indices]
        totals = csr_array(
            (levels.data.astype(np.float32), columns, levels.indptr), (len(centroids.uis), len(features))
        )
        rows = indicator(([ui] for ui in uis), {ui: row for row, ui in enumerate(centroids.uis)})
        support = rows.astype(np.int64) @ centroids.support
        return cls(rows @ scale_rows(totals, centroids.steps), support, centroids.records, SUMMED_TERMS)

    def __add__(self, other: Self) -> "CentroidSums":
        totals = top_of_rows(self.totals + other.totals, self.kept_terms)
        return CentroidSums(totals, self.support + other.support, self.records + other.records, self.kept_terms)

    def finish(
        self, features: Features, uis: Sequence[str], min_records: int = 3, terms: int = CENTROID_TERMS
    ) -> Centroids:
        rows = np.flatnonzero((self.support >= min_records) & (np.diff(self.totals.indptr) > 0))
        totals = top_of_rows(self.totals[rows], terms)
        heaviest = np.zeros(len(rows), np.float32)
        np.maximum.at(heaviest, row_numbers(totals), totals.data)
        levels = np.rint(scale_rows(totals, 255 / heaviest).data).astype(np.uint8)
        by_term = keep_values(with_values(totals, levels), levels > 0).T.tocsr()
        return Centroids(
            features, [uis[row] for row in rows.tolist()], by_term, heaviest / 255, self.support[rows], self.records
        )


@dataclass(frozen=True)
class CentroidClassifier:
    centroids: Centroids
    health: health.HealthFilter

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        terms = count_terms(texts)
        similarities = self.centroids.similarities(terms, MOST_HEADINGS if cutoff is None else None)
        ranked = ranked_rows(similarities, self.centroids.uis, CUTOFF if cutoff is None else cutoff)
        return self.health.taggings(terms, list(map(best_as_major, ranked)), cutoff)


def load(store: ModelStore, vocabulary: Vocabulary) -> CentroidClassifier:
    return CentroidClassifier(Centroids.load(store.path(PART)), health.HealthFilter.load(store.path(health.PART)))
