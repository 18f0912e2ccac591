"""What a query means once it has been read. Every term selects a set of articles."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Literal

Operator = Literal["AND", "OR", "NOT"]
# ti: the headline. tiab: and the body. tw: and the names of the assigned headings. all: and the source's name.
TextField = Literal["ti", "tiab", "tw", "all"]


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

    field: Literal["published", "stored"]
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class Label:
    """Articles in a language (ISO 639-1), from a source, or about a town or county, in any letter case."""

    kind: Literal["language", "source", "place"]
    value: str


@dataclass(frozen=True, slots=True)
class Chain:
    """Terms combined strictly from left to right."""

    first: Term
    steps: tuple[tuple[Operator, Term], ...]


Term = Everything | HeadingTerm | Phrase | Near | DateRange | Label | Chain
