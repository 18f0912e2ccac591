"""Whether a text is about health, for the papers' methods, which would otherwise give headings to football too."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from model.classifiers.base import ScoredHeading, Tagging
from model.corpora.records import Record
from model.features import Features, Frequencies, Terms, count_terms
from model.matrices import load_arrays, save_arrays

PART = "health.npz"


@dataclass(frozen=True)
class HealthFilter:
    features: Features
    weights: np.ndarray
    bias: float

    @classmethod
    def train(cls, records: Sequence[Record]) -> Self:
        """A logistic regression. Records that do not say whether they are about health, as in MEDLINE, are."""
        from sklearn.linear_model import LogisticRegression

        terms = count_terms([record.text for record in records])
        features = Frequencies.of(terms).features(limit=40_000)
        regression = LogisticRegression(C=20, class_weight="balanced", solver="liblinear", random_state=0)
        regression.fit(features.tfidf(terms), [record.health is not False for record in records])
        return cls(features, regression.coef_[0].astype(np.float16), float(regression.intercept_[0]))

    def decide(self, terms: Terms) -> list[bool]:
        vectors = self.features.tfidf(terms)
        has_words = np.diff(vectors.indptr) > 0
        return (has_words & (vectors @ self.weights.astype(np.float32) + self.bias > 0)).tolist()

    def taggings(
        self, terms: Terms, headings: Sequence[Sequence[ScoredHeading]], cutoff: float | None
    ) -> list[Tagging]:
        """Taggings as `Classifier.classify` promises them: without a cut-off, only health news keeps its headings."""
        return [
            Tagging(health, tuple(found) if health or cutoff is not None else ())
            for health, found in zip(self.decide(terms), headings, strict=True)
        ]

    def save(self, path: Path) -> None:
        save_arrays(path, {"weights": self.weights, "bias": np.array(self.bias)} | self.features.pack())

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        return cls(Features.unpack(arrays), arrays["weights"], float(arrays["bias"]))
