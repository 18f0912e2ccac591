"""The one interface of all classifiers: a batch of texts in, scored headings out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Text:
    title: str
    body: str


@dataclass(frozen=True, slots=True)
class ScoredHeading:
    ui: str
    score: float
    major: bool = False
    evidence: tuple[str, ...] = ()  # words of the text, as written there, that speak for the heading


@dataclass(frozen=True, slots=True)
class Tagging:
    health: bool
    headings: tuple[ScoredHeading, ...]  # best first
    language: str = "en"  # ISO 639-1; only English is tagged
    places: tuple[str, ...] = ()  # towns and counties with their region, such as "Kent, England"


class Classifier(Protocol):
    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        """One tagging for each text.

        Without a cut-off, the method's own decides, and only health news has headings. With one, every text gets
        its headings that score at least that much, which is what rankings and precision-recall curves need.
        """
        ...
