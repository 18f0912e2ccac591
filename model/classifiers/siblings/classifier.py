"""Top-down prediction."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from model.classifiers import health, neighbours
from model.classifiers.base import ScoredHeading, Tagging, Text
from model.classifiers.ranking import best_as_major
from model.classifiers.siblings.deciders import Forests, Regressions
from model.classifiers.siblings.evidence import NEIGHBOURS, Evidence, Tree
from model.features import count_terms
from model.matrices import load_arrays, row_items, row_numbers, save_arrays, with_values
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

PART = "siblings.npz"
CUTOFF = 0.22
_BATCH = 64  # a batch is held densely, as texts by nodes
_CITATION = re.compile(r"(?:\bPMID:?\s{0,3}|pubmed\.ncbi\.nlm\.nih\.gov/)(\d{1,9})", re.IGNORECASE)


def predictors(counts: csr_array) -> csr_array:
    """On a log scale, a regression can compare a node's count with its parent's as a share."""
    return with_values(counts, np.log1p(counts.data))


@dataclass(frozen=True)
class SiblingModel:
    tree: Tree
    deciders: Regressions | Forests

    def save(self, path: Path) -> None:
        tree = {"numbers": np.array(self.tree.numbers, "S"), "uis": np.array(self.tree.uis, "S")}
        save_arrays(path, tree | self.deciders.pack())

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        tree = Tree(arrays["numbers"].astype(str).tolist(), arrays["uis"].astype(str).tolist())
        return cls(tree, Forests.unpack(arrays) if "roots" in arrays else Regressions.unpack(arrays))


class SiblingsClassifier:
    def __init__(self, model: SiblingModel, index: neighbours.NeighbourIndex, filter_: health.HealthFilter) -> None:
        self.model, self.index, self.health = model, index, filter_
        self.evidence = Evidence(model.tree, index)
        self._own_places = model.tree.places(index.uis, with_ancestors=False)

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        """A text cites the records whose PMIDs or PubMed addresses it gives."""
        terms = count_terms(texts)
        cited = [_CITATION.findall(text.body) for text in texts]
        return self.health.taggings(terms, self.assign(self.index.nearest(terms, NEIGHBOURS), cited, cutoff), cutoff)

    def assign(
        self, nearest: csr_array, cited: Iterable[Iterable[str]], cutoff: float | None = None
    ) -> list[list[ScoredHeading]]:
        cited_records = self.evidence.cited_records(cited)
        headings = []
        for start in range(0, nearest.shape[0], _BATCH):
            batch = slice(start, start + _BATCH)
            for nodes, scores in row_items(self._node_scores(nearest[batch], cited_records[batch])):
                best: dict[str, float] = {}
                for at in np.argsort(-scores, kind="stable").tolist():
                    if scores[at] >= (CUTOFF if cutoff is None else cutoff):
                        best.setdefault(self.model.tree.uis[nodes[at]], float(scores[at]))
                headings.append(best_as_major(best.items()))
        return headings

    def _node_scores(self, nearest: csr_array, cited: csr_array) -> csr_array:
        """Texts by nodes: the probability of reaching the node, times the share of its records that stop there."""
        tree = self.model.tree
        counts = self.evidence.counts(nearest, cited)
        support = counts[:, : len(tree)] + counts[:, len(tree) :]
        texts, nodes, dense = row_numbers(support), support.indices, support.toarray()

        steps = self.model.deciders.probabilities(predictors(counts), texts, nodes)
        # Where training had too few examples for a classifier, the node's share of its family has to do.
        steps = np.where(np.isnan(steps), support.data / dense[texts, tree.parents[nodes]], steps)
        step_to = np.ones_like(dense)
        step_to[texts, nodes] = steps

        own = (with_values(nearest, np.ones_like(nearest.data)) + cited) @ self.index.labels @ self._own_places
        texts, nodes = row_numbers(own), own.indices
        scores = own.data / dense[texts, nodes]
        while nodes.any():
            scores, nodes = scores * step_to[texts, nodes], tree.parents[nodes]
        return with_values(own, scores)


def load(store: ModelStore, vocabulary: Vocabulary) -> SiblingsClassifier:
    return SiblingsClassifier(
        SiblingModel.load(store.path(PART)),
        neighbours.NeighbourIndex.load(store.path(neighbours.PART)),
        health.HealthFilter.load(store.path(health.PART)),
    )
