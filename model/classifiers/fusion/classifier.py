"""Tagging by fusion: read the text, propose candidates, weigh each alone, then weigh the best among one another."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from model.classifiers.base import ScoredHeading, Tagging, Text
from model.classifiers.fusion.candidates import Proposer
from model.classifiers.fusion.evidence import find_evidence
from model.classifiers.fusion.headings import BRANCHES
from model.classifiers.fusion.network import probability
from model.classifiers.fusion.reading import Reader, Reading
from model.classifiers.fusion.shortlist import Shortlist, shortlist
from model.classifiers.fusion.weights import PART, Weights
from model.classifiers.health import PART as HEALTH_PART
from model.classifiers.health import HealthFilter
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

_BATCH = 32  # bounds memory, and keeps the score tables in the processor's cache
_SURE_PLACE, _SURE_INFECTION = 0.45, 0.6
_INFECTIONS = ("C01", "B03", "B04")  # with bacteria and viruses
_FEW_EXAMPLES = 30
_HEALTH_LOG_ODDS = -0.3  # missing health news is a little worse than passing other news


class Fusion:
    def __init__(self, reader: Reader, weights: Weights, plain_filter: HealthFilter) -> None:
        self._reader = reader
        self._weights = weights
        self._plain_filter = plain_filter  # for weights that were learnt from health texts alone
        self._proposer = Proposer(reader, weights.examples)
        infection = reader.table.branches[:, [BRANCHES.index(branch) for branch in _INFECTIONS]].any(axis=1)
        self._rare_infection = infection & (self._proposer.counts < _FEW_EXAMPLES)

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
        health = self._is_health(reading, best, scores)
        ranked = [np.argsort(-row, kind="stable") for row in scores]
        for text, order in enumerate(ranked):
            if cutoff is not None:
                ranked[text] = order[scores[text, order] >= cutoff]
            else:  # health news gets at least one heading, and other news none
                order = order[: max(int((scores[text] >= weights.cutoff).sum()), 1) if health[text] else 0]
                ranked[text] = order[self._one_place_in_line(best.headings[text, order], scores[text, order])]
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

    def _is_health(self, reading: Reading, best: Shortlist, scores: np.ndarray) -> np.ndarray:
        if self._weights.health.networks:
            health = reading.has_words & (self._weights.health.log_odds(best.summaries) > _HEALTH_LOG_ODDS)
        else:
            health = np.array(self._plain_filter.decide(reading.terms))
        # The filter has had no chance to learn the name of the next outbreak, and must not hide its first headline.
        return health | (self._rare_infection[best.headings] & best.in_title & (scores >= _SURE_INFECTION)).any(axis=1)

    def _one_place_in_line(self, headings: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Which headings stay. Of England and the United Kingdom one does: the narrower, unless it is doubtful."""
        table, stays = self._reader.table, np.ones(len(headings), bool)
        for inner, outer in permutations(np.flatnonzero(table.is_place[headings]).tolist(), 2):
            if stays[inner] and table.lies_under(headings[inner], headings[outer]):
                stays[outer if scores[inner] >= min(_SURE_PLACE, scores[outer]) else inner] = False
        return stays


def load(store: ModelStore, vocabulary: Vocabulary) -> Fusion:
    weights = Weights.load(store.path(PART))
    plain_filter = HealthFilter.load(store.path(HEALTH_PART))
    return Fusion(Reader(store, vocabulary, weights.uses_centroids), weights, plain_filter)
