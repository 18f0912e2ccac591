"""What fusion knows of each heading before it reads a text. Headings are numbered in the vocabulary's order."""

import zlib
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from model.classifiers.base import Text
from model.classifiers.fusion.names import natural_name
from model.classifiers.fusion.vectors import Vectors
from model.features import Frequencies, count_terms
from model.matrices import indicator, scale_rows, with_values
from model.mesh.vocabulary import Vocabulary

# Branches that indexers treat differently from one another.
BRANCHES = (
    *"ABCDEFGHIJKLMNVZ",
    *("B01", "B03", "B04", "C01", "C04", "C23", "D12", "D27", "E01", "E02", "E05", "F01", "F03", "G07"),
    *("I01", "J02", "M01.060", "M01.526", "N02", "N03", "N04", "N05", "N06", "Z01.107.567.875."),
)


class HeadingTable:
    def __init__(self, vocabulary: Vocabulary, vectors: Vectors) -> None:
        self.headings = list(vocabulary)
        self.uis = [heading.ui for heading in self.headings]
        self.number_of = {ui: number for number, ui in enumerate(self.uis)}
        self.hashes = np.array([zlib.crc32(ui.encode()) for ui in self.uis], np.uint32)  # unlike numbers, these last
        self._read_tree()
        names = count_terms([Text("", natural_name(heading)) for heading in self.headings])
        self.name_words = Frequencies.of(names).features(min_words=1, min_phrases=len(self))
        words = self.name_words.tfidf(names)
        # Words by headings: each word's share of the heading's name.
        self.name_shares = scale_rows(words, 1 / np.maximum(words.sum(axis=1), 1e-9)).T.tocsr()
        self.name_lengths = np.diff(words.indptr).astype(np.float32)

        # A heading that is newer than the vectors gets those of its name, and a middling frequency.
        rows = self.positions_in(vectors.uis)
        self.vectors = vectors.headings[rows]
        self.medline_counts = np.where(rows < 0, 1000, vectors.medline_counts[rows]).astype(np.float32)
        if (rows < 0).any():
            self.vectors[rows < 0] = vectors.embed(names)[rows < 0]

    def __len__(self) -> int:
        return len(self.uis)

    def lies_under(self, inner: int, outer: int) -> bool:
        return outer in self.ancestors.indices[self.ancestors.indptr[inner] : self.ancestors.indptr[inner + 1]]

    def numbers(self, uis: Sequence[str]) -> np.ndarray:
        """The number of each id, or -1 if this year's MeSH lacks it."""
        return np.array([self.number_of.get(ui, -1) for ui in uis], np.int32)

    def positions_in(self, uis: Sequence[str]) -> np.ndarray:
        """For each heading, where it stands in `uis`, or -1."""
        positions = np.full(len(self) + 1, -1, np.int32)
        positions[self.numbers(uis)] = np.arange(len(uis))
        return positions[:-1]

    def renumbering(self, uis: Sequence[str]) -> csr_array:
        """Multiplying by this turns columns in the order of `uis` into columns in ours."""
        numbers = self.numbers(uis)
        known = np.flatnonzero(numbers >= 0).astype(np.int32)
        return csr_array((np.ones(len(known), np.float32), (known, numbers[known])), shape=(len(uis), len(self)))

    def _read_tree(self) -> None:
        owner = {path: number for number, heading in enumerate(self.headings) for path in heading.tree_numbers}
        paths = np.array(list(owner), "S")
        owners = np.fromiter(owner.values(), np.int32)
        position = {path: row for row, path in enumerate(owner)}
        above = np.array([position.get(path.rpartition(".")[0], -1) for path in owner])
        steps = []
        rows = current = np.arange(len(owner))
        while len(rows := rows[above[current] >= 0]):
            current = above[current][above[current] >= 0]
            steps.append(self._pairs(owners[rows], owners[current]))
        self.parents = steps[0]  # headings by headings
        self.ancestors = _ones(sum(steps[1:], steps[0]))
        self.descendants = self.ancestors.T.tocsr()
        self.branches = np.zeros((len(self), len(BRANCHES)), np.float32)
        for column, branch in enumerate(BRANCHES):
            self.branches[owners[np.strings.startswith(paths, branch.encode())], column] = 1
        self.is_place = self.branches[:, BRANCHES.index("Z")] > 0
        self.depths = np.zeros(len(self), np.float32)
        np.maximum.at(self.depths, owners, np.strings.str_len(paths) // 4 + 1)

    def _pairs(self, rows: np.ndarray, columns: np.ndarray) -> csr_array:
        rows, columns = rows[rows != columns], columns[rows != columns]
        return _ones(csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(self), len(self))))

    def indicator(self, labels: Sequence[Sequence[str]]) -> csr_array:
        return indicator(labels, self.number_of)


def _ones(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones_like(matrix.data))
