"""The Web-MeSH Medibot (Fowler and others, 1995): a text takes the headings of the records that resemble it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from model.classifiers import health, neighbours
from model.classifiers.base import ScoredHeading, Tagging, Text
from model.features import count_terms
from model.matrices import ranked_rows, scale_rows, with_values
from model.mesh.vocabulary import CHECK_TAGS, Vocabulary
from model.store import ModelStore


@dataclass(frozen=True, slots=True)
class Parameters:
    exemplars: int = 30
    title_weight: int = 3
    minor_weight: float = 0.6  # the paper's m
    major_threshold: float = 0.3  # K
    minor_threshold: float = 0.135  # k
    many_siblings: int = 3
    stop_list: frozenset[str] = CHECK_TAGS  # true of most exemplars, and so no evidence about the text


@dataclass(frozen=True)
class ExemplarClassifier:
    index: neighbours.NeighbourIndex
    health: health.HealthFilter
    vocabulary: Vocabulary
    parameters: Parameters = Parameters()

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        nearest = self.index.nearest(count_terms(texts, self.parameters.title_weight), self.parameters.exemplars)
        return self.health.taggings(count_terms(texts), self.assign(nearest, cutoff), cutoff)

    def assign(self, nearest: csr_array, cutoff: float | None = None) -> list[list[ScoredHeading]]:
        """S(t) is the sum, over the exemplars e, of R(t, e) + m * r(t, e), with relevances that add up to 1."""
        relevance = with_values(nearest, np.square(nearest.data))
        scores = scale_rows(relevance, 1 / np.maximum(relevance.sum(axis=1), 1e-12)) @ self._weights
        cutoff = self.parameters.minor_threshold if cutoff is None else cutoff
        return [
            [
                ScoredHeading(ui, min(score, 1.0), score >= self.parameters.major_threshold)
                for ui, score in sorted(self._merge_siblings(dict(ranked)).items(), key=lambda item: -item[1])
                if score >= cutoff
            ]
            for ranked in ranked_rows(scores, self.index.uis, min(cutoff, self._sibling_floor))
        ]

    @property
    def _sibling_floor(self) -> float:
        return self.parameters.minor_threshold * 2 / 3

    def _merge_siblings(self, scores: dict[str, float]) -> dict[str, float]:
        """Where the exemplars are divided among siblings and none is a major topic, the parent says it better."""
        families = defaultdict(list)
        for ui, score in scores.items():
            if score >= self._sibling_floor and ui in self.vocabulary:
                for parent in self.vocabulary.parents(ui):
                    families[parent.ui].append(ui)
        for parent_ui, children in families.items():
            shares = [scores[ui] for ui in children if ui in scores]
            if len(shares) >= self.parameters.many_siblings and max(shares) < self.parameters.major_threshold:
                for ui in children:
                    scores.pop(ui, None)
                # The parent is as likely as that at least one of the family applies.
                scores[parent_ui] = 1 - float(np.prod([1 - share for share in [*shares, scores.get(parent_ui, 0)]]))
        return {ui: score for ui, score in scores.items() if ui not in self.parameters.stop_list}

    @cached_property
    def _weights(self) -> csr_array:
        """Exemplars by headings: 1 for a major heading and m for a minor one; halfway if the source marks none."""
        minor = self.parameters.minor_weight
        marked = np.diff(self.index.majors.indptr) > 0
        return scale_rows(self.index.labels, np.where(marked, minor, (1 + minor) / 2)) + self.index.majors * (1 - minor)


def load(store: ModelStore, vocabulary: Vocabulary) -> ExemplarClassifier:
    index = neighbours.NeighbourIndex.load(store.path(neighbours.PART))
    return ExemplarClassifier(index, health.HealthFilter.load(store.path(health.PART)), vocabulary)
