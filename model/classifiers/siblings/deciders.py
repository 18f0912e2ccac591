"""The trained classifiers of all nodes, as plain arrays. Each gives a node's probability, given that of its parent."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from model.matrices import Arrays, pack, unpack


@dataclass(frozen=True)
class Regressions:
    weights: csr_array  # predictors by nodes
    biases: np.ndarray  # NaN for a node without a classifier

    def probabilities(self, predictors: csr_array, texts: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        logits = (predictors @ self.weights).toarray()[texts, nodes] + self.biases[nodes]
        return 1 / (1 + np.exp(-logits))

    def pack(self) -> dict[str, np.ndarray]:
        return {"biases": self.biases} | pack("weights", self.weights)

    @classmethod
    def unpack(cls, arrays: Arrays) -> Self:
        return cls(unpack("weights", arrays), arrays["biases"])


@dataclass(frozen=True)
class Forests:
    """Decision trees, their splits numbered throughout. A one-rule classifier is a forest of one tree of one split."""

    roots: np.ndarray  # nodes by trees: the first split of each; -1 for a node without a classifier
    columns: np.ndarray
    thresholds: np.ndarray
    branches: np.ndarray  # splits by 2: where a value goes that is at most the threshold, or above; a leaf names itself
    shares: np.ndarray  # of the training records at each split that had the heading

    def probabilities(self, predictors: csr_array, texts: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        values = predictors.toarray()
        at = self.roots[nodes]
        trained = at[:, 0] >= 0
        at, rows = at[trained], texts[trained, np.newaxis]
        while True:
            below = self.branches[at, (values[rows, self.columns[at]] > self.thresholds[at]).astype(int)]
            if np.array_equal(below, at):
                break
            at = below
        found = np.full(len(nodes), np.nan)
        found[trained] = self.shares[at].mean(axis=1)
        return found

    def pack(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    @classmethod
    def unpack(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[name] for name in cls.__dataclass_fields__))
