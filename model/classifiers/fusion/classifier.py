"""Tagging by fusion: read the text, propose candidates, weigh each alone, then weigh the best among one another."""

from collections.abc import Sequence

import numpy as np

from model.classifiers.base import ScoredHeading, Tagging, Text
from model.classifiers.fusion.candidates import Proposer
from model.classifiers.fusion.evidence import find_evidence
from model.classifiers.fusion.network import probability
from model.classifiers.fusion.reading import Reader
from model.classifiers.fusion.shortlist import shortlist
from model.classifiers.fusion.weights import PART, Weights
from model.classifiers.health import PART as HEALTH_PART
from model.classifiers.health import HealthFilter
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

_BATCH = 32  # bounds memory, and keeps the score tables in the processor's cache


class Fusion:
    def __init__(self, reader: Reader, weights: Weights, plain_filter: HealthFilter) -> None:
        self._reader = reader
        self._weights = weights
        self._plain_filter = plain_filter  # for weights that were learnt from health texts alone
        self._proposer = Proposer(reader, weights.examples)

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [tagging for batch in batches for tagging in self._classify(batch, cutoff)]

    def _classify(self, texts: Sequence[Text], cutoff: float | None) -> list[Tagging]:
        weights = self._weights
        reading = self._reader.read(texts)
        candidates = self._proposer.propose(reading)
        best = shortlist(self._proposer, candidates, weights.first_pass.log_odds(candidates.features))
        scores = probability(weights.second_pass.log_odds(best.features)).reshape(best.headings.shape)
        major = probability(weights.major.log_odds(best.features)).reshape(scores.shape)
        if weights.health.networks:
            health = reading.has_words & (weights.health.log_odds(best.summaries) > 0)
        else:
            health = np.array(self._plain_filter.decide(reading.terms))
        ranked = [
            _ranked(row, weights.cutoff, cutoff, is_health) for row, is_health in zip(scores, health, strict=True)
        ]
        assigned = [row[kept].tolist() for row, kept in zip(best.headings, ranked, strict=True)]
        evidence = find_evidence(self._reader, reading, assigned)
        taggings = []
        for text, kept in enumerate(ranked):
            # The likeliest major topic is one even if it misses the cut-off: every text is about something.
            is_major = major[text, kept] >= min(weights.major_cutoff, major[text, kept].max(initial=0))
            uis = [self._reader.table.uis[heading] for heading in assigned[text]]
            headings = map(ScoredHeading, uis, scores[text, kept].tolist(), is_major.tolist(), evidence[text])
            taggings.append(Tagging(bool(health[text]), tuple(headings)))
        return taggings


def _ranked(scores: np.ndarray, own_cutoff: float, cutoff: float | None, health: bool) -> np.ndarray:
    """Which of a text's scores are assigned, best first. Left to itself, fusion gives health news at least one."""
    order = np.argsort(-scores, kind="stable")
    if cutoff is not None:
        return order[scores[order] >= cutoff]
    return order[: max(int((scores >= own_cutoff).sum()), 1) if health else 0]


def load(store: ModelStore, vocabulary: Vocabulary) -> Fusion:
    weights = Weights.load(store.path(PART))
    plain_filter = HealthFilter.load(store.path(HEALTH_PART))
    return Fusion(Reader(store, vocabulary, weights.uses_centroids), weights, plain_filter)
