"""Precision, recall and F1 at every tree depth and cut-off, as in the NewsMeSH paper's figures 4 to 6."""

from collections.abc import Iterable, Sequence

import numpy as np

from model.classifiers.base import ScoredHeading
from model.evaluation.scores import Tally, cut_numbers
from model.mesh.vocabulary import Vocabulary

EXACT = 0  # stands beside the depths for the headings themselves
DEPTHS = (1, 2, 3, 4, 5, 6, 7, EXACT)
CUTOFFS = (0.05, 0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class Sweep:
    """Takes one text at a time, because a low cut-off can give each a thousand headings."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.texts = 0
        self._vocabulary = vocabulary
        self._counts = np.zeros((len(DEPTHS), 3, len(CUTOFFS)), int)

    def add(self, found: Sequence[ScoredHeading], expected: Iterable[str]) -> None:
        self.texts += 1
        expected = list(expected)
        worst_first = sorted(found, key=lambda heading: heading.score)
        for counts, depth in zip(self._counts, DEPTHS, strict=True):
            best = {label: heading.score for heading in worst_first for label in self._labels(heading.ui, depth)}
            wanted = {label for ui in expected for label in self._labels(ui, depth)}
            counts[0] += _reaching([best[label] for label in wanted if label in best])
            counts[1] += _reaching(list(best.values()))
            counts[2] += len(wanted)

    def tally(self, depth: int, cutoff: float) -> Tally:
        return Tally(*self._counts[DEPTHS.index(depth), :, CUTOFFS.index(cutoff)].tolist())

    def best_cutoff(self, depth: int) -> float:
        return max(CUTOFFS, key=lambda cutoff: self.tally(depth, cutoff).f1)

    def _labels(self, ui: str, depth: int) -> Iterable[str]:
        return (ui,) if depth == EXACT else cut_numbers(self._vocabulary, ui, depth)


def _reaching(scores: list[float]) -> np.ndarray:
    """How many of the scores reach each cut-off."""
    return len(scores) - np.searchsorted(np.sort(scores), CUTOFFS)
