"""What fusion draws directly from its labelled examples: a regression for each heading, the examples' vectors, and
how often each matched phrase was right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from model.classifiers.fusion.headings import HeadingTable
from model.classifiers.fusion.matching import Kind
from model.classifiers.fusion.reading import OPENING_WORDS, Reading
from model.corpora.records import Record
from model.features import Features, Frequencies
from model.matrices import Arrays, keep_values, pack, row_items, unpack, with_values

_CONCEPT_WEIGHT, _VECTOR_WEIGHT = 1.0, 0.6
_PENALTY = 0.7
_WEIGHTS_KEPT = 150  # for a heading with one example; it grows with the root of their number
_BLOCK = 500  # headings whose weights are in memory at once


@dataclass(frozen=True)
class Tally:
    """For each key, in how many examples it occurred, and in how many of them its heading was right."""

    keys: np.ndarray
    counts: np.ndarray  # a row for each key: occurred, right

    @classmethod
    def of(cls, keys: np.ndarray, texts: np.ndarray, right: np.ndarray) -> Self:
        _, firsts = np.unique(keys.astype(np.int64) << 24 | texts, return_index=True)
        distinct, groups = np.unique(keys[firsts], return_inverse=True)
        return cls(
            distinct, np.column_stack([np.bincount(groups), np.bincount(groups, right[firsts])]).astype(np.int32)
        )

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return (self.counts[rows] * (self.keys[rows] == keys)[:, None]).astype(np.float32)


def tally_keys(matches: np.ndarray, table: HeadingTable) -> np.ndarray:
    """Three keys for each match: its phrase in that part of the text, its phrase, and its heading by any phrase."""
    part = np.where(matches["in_title"] | (matches["position"] < OPENING_WORDS), 1, 2) * matches["in_lead"]
    beyond = (~matches["in_lead"]).astype(np.uint32) * np.uint32(0x51ED27)
    by_heading = table.hashes[matches["heading"]] + (matches["kind"] == Kind.NAME).astype(np.uint32)
    return np.stack(
        [
            matches["key"] + (part.astype(np.uint32) + 1) * np.uint32(0x9E37),
            matches["key"] + beyond,
            by_heading + beyond,
        ]
    )


@dataclass(frozen=True)
class Examples:
    words: Features
    concepts: Features
    uis: list[str]
    labels: csr_array  # examples by `uis`: 1 for a heading, 2 for a major one
    vectors: np.ndarray  # of the examples
    weights: csr_array  # words and concepts by `uis`
    vector_weights: np.ndarray  # dimensions, then a constant, by `uis`
    health_weights: np.ndarray  # for words, concepts, dimensions and a constant
    tally: Tally

    @classmethod
    def learn(cls, records: Sequence[Record], reading: Reading, rows: np.ndarray, table: HeadingTable) -> Self:
        """From those records that `rows` names."""
        words = Frequencies.of(reading.terms).features(min_words=2, min_phrases=3, limit=120_000)
        concepts = Frequencies.of(reading.concepts).features(min_words=2, min_phrases=2)
        sparse, dense = _inputs(words, concepts, reading)
        health = np.array([records[row].health is not False for row in rows])
        health_weights = _logistic(hstack([sparse[rows], csr_array(dense[rows])], format="csr"), health)

        rows = rows[[bool(records[row].mesh) for row in rows]]
        labels = table.indicator([record.mesh for record in records])
        used = reading.matches[np.isin(reading.matches["text"], rows)]
        right = labels[used["text"], used["heading"]]
        tally = Tally.of(tally_keys(used, table).ravel(), np.tile(used["text"], 3), np.tile(right, 3))
        labels = (labels + table.indicator([record.major or () for record in records]).multiply(labels))[rows]
        columns = np.unique(labels.indices)
        labels = labels[:, columns].astype(np.uint8)
        weights, vector_weights = _ridge(sparse[rows], dense[rows], labels.sign())
        uis = [table.uis[column] for column in columns]
        return cls(words, concepts, uis, labels, reading.vectors[rows], weights, vector_weights, health_weights, tally)

    def regress(self, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        """Texts by `uis`, near 1 where the heading fits; and for each text the log-odds that it is health news."""
        sparse, dense = _inputs(self.words, self.concepts, reading)
        health = sparse @ self.health_weights[: sparse.shape[1]] + dense @ self.health_weights[sparse.shape[1] :]
        scores = dense @ self.vector_weights
        for row, (terms, values) in zip(scores, row_items(sparse), strict=True):
            row += values @ self.weights[terms]  # faster than one product, whose result would be sparse in name only
        return scores, health

    def pack(self) -> dict[str, np.ndarray]:
        steps = np.maximum(abs(self.weights).max(axis=0).toarray(), 1e-9) / 127
        levels = np.rint(self.weights.data / steps[self.weights.indices]).astype(np.int8)
        return {
            "uis": np.array(self.uis, "S"),
            "vectors": np.rint(self.vectors * 127).astype(np.int8),
            "steps": steps.astype(np.float32),
            "vector_weights": self.vector_weights.astype(np.float16),
            "health_weights": self.health_weights.astype(np.float16),
            "tally.keys": self.tally.keys,
            "tally.counts": self.tally.counts,
            **self.words.pack("words"),
            **self.concepts.pack("concepts"),
            **pack("labels", self.labels),
            **pack("weights", keep_values(with_values(self.weights, levels), levels != 0)),
        }

    @classmethod
    def unpack(cls, arrays: Arrays) -> Self:
        levels = unpack("weights", arrays)
        return cls(
            Features.unpack(arrays, "words"),
            Features.unpack(arrays, "concepts"),
            arrays["uis"].astype(str).tolist(),
            unpack("labels", arrays),
            arrays["vectors"] / np.float32(127),
            with_values(levels, levels.data * arrays["steps"][levels.indices]),
            arrays["vector_weights"].astype(np.float32),
            arrays["health_weights"].astype(np.float32),
            Tally(arrays["tally.keys"], arrays["tally.counts"]),
        )


def _inputs(words: Features, concepts: Features, reading: Reading) -> tuple[csr_array, np.ndarray]:
    sparse = hstack([words.tfidf(reading.terms), _CONCEPT_WEIGHT * concepts.tfidf(reading.concepts)], format="csr")
    return sparse, np.column_stack([_VECTOR_WEIGHT * reading.vectors, np.ones(len(reading), np.float32)])


def _logistic(inputs: csr_array, targets: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    if targets.all():
        return np.zeros(inputs.shape[1], np.float32)
    regression = LogisticRegression(
        C=10, fit_intercept=False, solver="liblinear", dual=True, random_state=0, max_iter=2000
    )
    return regression.fit(inputs, targets).coef_[0].astype(np.float32)


def _ridge(sparse: csr_array, dense: np.ndarray, labels: csr_array) -> tuple[csr_array, np.ndarray]:
    """One regression for each column of `labels`, solved in the dual, with only the largest weights kept."""
    from scipy.linalg import inv

    transposed = sparse.T.tocsr()
    kernel = dense @ dense.T
    for start in range(0, len(kernel), _BLOCK):
        kernel[start : start + _BLOCK] += (sparse[start : start + _BLOCK] @ transposed).toarray()
    kernel[np.diag_indices_from(kernel)] += _PENALTY
    inverse = np.ascontiguousarray(inv(kernel, overwrite_a=True, check_finite=False, assume_a="pos"))
    members = labels.T.tocsr().astype(np.float32)
    duals = members @ inverse
    kept = np.minimum(_WEIGHTS_KEPT * np.sqrt(np.diff(members.indptr)), sparse.shape[1]).astype(int)
    means = sparse.mean(axis=0)
    blocks, lost = [], []
    for start in range(0, len(duals), _BLOCK):
        block = np.ascontiguousarray((transposed @ np.ascontiguousarray(duals[start : start + _BLOCK].T)).T)
        largest = [
            np.argpartition(np.abs(row), -count)[-count:] for row, count in zip(block, kept[start:], strict=False)
        ]
        values = np.concatenate([row[columns] for row, columns in zip(block, largest, strict=True)])
        ends = np.cumsum([0, *map(len, largest)], dtype=np.int32)
        blocks.append(csr_array((values, np.concatenate(largest).astype(np.int32), ends), shape=block.shape))
        lost.append(block @ means - blocks[-1] @ means)
    vector_weights = dense.T @ duals.T
    vector_weights[-1] += np.concatenate(lost)  # the constant makes up for the dropped weights, on average
    return vstack(blocks).T.tocsr(), vector_weights
