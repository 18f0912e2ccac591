"""Joubert and others (2006): the major headings of a text are those most tied to its other headings in MEDLINE.

The paper counts two headings together only under subheadings that express a UMLS relationship between their semantic
types. UMLS needs a licence, so here a heading's MeSH categories stand for its type, and a pair of subheadings is a
relationship of two categories if it joins them more often than chance would.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations, product
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array

from model.classifiers import exemplar
from model.classifiers.base import Classifier, Tagging, Text
from model.classifiers.ranking import MAJOR_HEADINGS
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.matrices import load_arrays, pack, save_arrays, unpack
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

PART = "cooccurrence.npz"


@dataclass(frozen=True)
class CooccurrenceGraph:
    uis: list[str]
    counts: csr_array  # `uis` by `uis`, symmetric

    @classmethod
    def train(cls, records: Sequence[Record], vocabulary: Vocabulary) -> Self:
        uis = sorted({ui for record in records for ui in record.major or () if ui in vocabulary})
        if not uis:
            raise NewsmeshError("Co-occurrences are counted between major headings, and these records mark none.")
        kind = {ui: min(vocabulary[ui].tree_numbers, default="-")[0] for ui in uis}
        joint, margin, total = Counter[tuple[str, ...]](), Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
        links = [link for record in records for link in _links(record, kind)]
        for a, b, under_a, under_b in links:
            joint[kind[a], kind[b], under_a, under_b] += 1
            margin[kind[a], kind[b], under_a] += 1
            total[kind[a], kind[b]] += 1
        related = {
            (a, b, under_a, under_b)
            for (a, b, under_a, under_b), count in joint.items()
            if count * total[a, b] >= margin[a, b, under_a] * margin[b, a, under_b]
        }
        column_of = {ui: column for column, ui in enumerate(uis)}
        pairs = [(column_of[a], column_of[b]) for a, b, *under in links if (kind[a], kind[b], *under) in related]
        rows, columns = np.array(pairs, np.int32).reshape(-1, 2).T
        return cls(uis, coo_array((np.ones(len(pairs), np.int32), (rows, columns)), (len(uis), len(uis))).tocsr())

    def scores(self, uis: Sequence[str]) -> list[int]:
        """For each of a text's headings, the sum of its edges to the others."""
        known = [ui for ui in uis if ui in self._column_of]
        columns = [self._column_of[ui] for ui in known]
        sums = dict(zip(known, self.counts[columns][:, columns].sum(axis=1).tolist(), strict=True))
        return [sums.get(ui, 0) for ui in uis]

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {ui: column for column, ui in enumerate(self.uis)}

    def save(self, path: Path) -> None:
        save_arrays(path, {"uis": np.array(self.uis, "S")} | pack("counts", self.counts))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        return cls(arrays["uis"].astype(str).tolist(), unpack("counts", arrays))


def _links(record: Record, known: dict[str, str]) -> Iterator[tuple[str, str, str, str]]:
    """Every two major headings, in both orders, with every choice of their subheadings ("" for none)."""
    under = defaultdict(list)
    for qualifier in record.qualifiers:
        ui, _, subheading = qualifier.partition("/")
        under[ui].append(subheading)
    for a, b in permutations(sorted(known.keys() & (record.major or ())), 2):
        for under_a, under_b in product(under[a] or [""], under[b] or [""]):
            yield a, b, under_a, under_b


@dataclass(frozen=True)
class CooccurrenceClassifier:
    """Another classifier's headings, with the major ones chosen by the graph. The paper finds none itself."""

    finder: Classifier
    graph: CooccurrenceGraph

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        return [self._mark_majors(tagging) for tagging in self.finder.classify(texts, cutoff)]

    def _mark_majors(self, tagging: Tagging) -> Tagging:
        scores = np.array(self.graph.scores([heading.ui for heading in tagging.headings]))
        best = set(np.argsort(-scores, kind="stable")[:MAJOR_HEADINGS].tolist())
        headings = (replace(heading, major=rank in best) for rank, heading in enumerate(tagging.headings))
        return replace(tagging, headings=tuple(headings))


def load(store: ModelStore, vocabulary: Vocabulary) -> CooccurrenceClassifier:
    return CooccurrenceClassifier(exemplar.load(store, vocabulary), CooccurrenceGraph.load(store.path(PART)))
