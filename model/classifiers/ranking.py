"""Major topics for the methods whose papers do not say how to choose them."""

from collections.abc import Iterable

from model.classifiers.base import ScoredHeading
from model.mesh.vocabulary import CHECK_TAGS

MAJOR_HEADINGS = 3


def best_as_major(ranked: Iterable[tuple[str, float]]) -> list[ScoredHeading]:
    """The headings, best first, with the first few marked as major. A check tag never is."""
    headings = []
    left = MAJOR_HEADINGS
    for ui, score in ranked:
        major = left > 0 and ui not in CHECK_TAGS
        left -= major
        headings.append(ScoredHeading(ui, score, major))
    return headings
