"""What a query means once it has been read. Every term selects a set of articles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

Operator = Literal["AND", "OR", "NOT"]
# ti: the headline. tiab: and the body. tw: and the names of the assigned headings. all: and the source's name.
TextField = Literal["ti", "tiab", "tw", "all"]
# reported: the day of the article's story, which is the day that histograms and trends count it on.
DateField = Literal["published", "stored", "reported"]


@dataclass(frozen=True, slots=True)
class Everything:
    """The empty query."""


@dataclass(frozen=True, slots=True)
class HeadingTerm:
    ui: str
    explode: bool = True
    major: bool = False


@dataclass(frozen=True, slots=True)
class Phrase:
    """One word, or several next to each other and in order. `*` in a word stands for any characters."""

    words: tuple[str, ...]
    field: TextField


@dataclass(frozen=True, slots=True)
class Near:
    """Words in any order within one field, with at most `gap` other words between one and the next."""

    words: tuple[str, ...]
    gap: int
    field: TextField


@dataclass(frozen=True, slots=True)
class DateRange:
    """UTC days, both ends included."""

    field: DateField
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class Label:
    """Articles in a language (ISO 639-1), from a source, or about a place, in any letter case."""

    kind: Literal["language", "source", "place"]
    value: str


@dataclass(frozen=True, slots=True)
class Chain:
    """Terms combined strictly from left to right."""

    first: Term
    steps: tuple[tuple[Operator, Term], ...]

    @property
    def parts(self) -> list[Term]:
        return [self.first, *(term for _, term in self.steps)]


Term = Everything | HeadingTerm | Phrase | Near | DateRange | Label | Chain


def combine(operator: Operator, terms: Iterable[Term]) -> Term:
    """One or more terms joined by one operator, each of them once."""
    first, *others = dict.fromkeys(terms)
    return Chain(first, tuple((operator, term) for term in others)) if others else first


def leaves(term: Term, excluded: bool = True) -> Iterator[Term]:
    """The terms that are no chains; without `excluded`, only those that do not follow a NOT."""
    if isinstance(term, Chain):
        yield from leaves(term.first, excluded)
        for operator, step in term.steps:
            if excluded or operator != "NOT":
                yield from leaves(step, excluded)
    else:
        yield term
