"""The tree that `siblings` walks, and its predictors: how many similar and cited records fall under each node."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from model.classifiers.neighbours import NeighbourIndex
from model.matrices import indicator, with_values
from model.mesh.vocabulary import Vocabulary

NEIGHBOURS = 15


def _parent(number: str) -> str:
    """C18.452 is under C18, which is under the category C, which is under the root, ""."""
    return number.rpartition(".")[0] if "." in number else number[: len(number) > 1]


def _lineage(number: str) -> list[str]:
    return [number, *_lineage(_parent(number))] if number else [""]


@dataclass(frozen=True)
class Tree:
    """Nodes are tree numbers, since a heading has other siblings in each of its places. Node 0 is the root."""

    numbers: list[str]  # by depth and then by number, so that siblings are adjacent
    uis: list[str]  # the heading at each node, if it is one that can be assigned

    @classmethod
    def of(cls, vocabulary: Vocabulary, uis: Iterable[str]) -> Self:
        heading_at = {number: ui for ui in uis if ui in vocabulary for number in vocabulary[ui].tree_numbers}
        nodes = {above for number in heading_at for above in _lineage(number)} | {""}
        numbers = sorted(nodes, key=lambda number: (len(_lineage(number)), number))
        return cls(numbers, [heading_at.get(number, "") for number in numbers])

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def node_of(self) -> dict[str, int]:
        return {number: node for node, number in enumerate(self.numbers)}

    @cached_property
    def parents(self) -> np.ndarray:
        return np.array([self.node_of[_parent(number)] for number in self.numbers])

    def children(self, node: int) -> range:
        return range(*(1 + np.searchsorted(self.parents[1:], [node, node + 1])))

    def places(self, uis: Sequence[str], with_ancestors: bool) -> csr_array:
        """Headings by nodes: where each heading stands."""
        numbers: dict[str, list[str]] = {}
        for number, ui in zip(self.numbers, self.uis, strict=True):
            numbers.setdefault(ui, []).extend(_lineage(number) if with_ancestors else [number])
        return indicator((numbers.get(ui, ()) for ui in uis), self.node_of)


class Evidence:
    def __init__(self, tree: Tree, index: NeighbourIndex) -> None:
        self.tree, self.index = tree, index
        reached = index.labels @ tree.places(index.uis, with_ancestors=True)
        self.under = with_values(reached, np.ones_like(reached.data))  # records by nodes
        self._row_of = {str(pmid): row for row, pmid in enumerate(index.ids.tolist()) if pmid > 0}

    def cited_records(self, cited: Iterable[Iterable[str]]) -> csr_array:
        """Texts by records: which of the indexed records each text cites."""
        return indicator(cited, self._row_of, len(self.index.ids))

    def counts(self, nearest: csr_array, cited: csr_array) -> csr_array:
        """Texts by twice the nodes: the counts among the similar records, then among the cited ones."""
        similar = with_values(nearest, np.ones_like(nearest.data))
        return hstack([similar @ self.under, cited @ self.under], format="csr")

    def columns(self, parent: int) -> np.ndarray:
        """The columns of `counts` that speak of a family: the parent and its children, similar and then cited."""
        family = np.array([parent, *self.tree.children(parent)])
        return np.append(family, family + len(self.tree))
