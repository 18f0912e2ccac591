"""Automatic term mapping: untagged words find the headings that they name, as well as themselves."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from model.mesh.vocabulary import CHECK_TAGS, Vocabulary
from pipeline.query.names import Names
from pipeline.query.terms import HeadingTerm, Phrase, Term, combine
from pipeline.query.words import words_of

# Hyphens, apostrophes, full stops and ampersands hold a phrase together; other punctuation is a space.
_UNIT = re.compile(r"[\w*\u0300-\u036f\u00ad]+(?:[-'’.&][\w*\u0300-\u036f\u00ad]+|,\d{3}\b)*")
_STOP_WORDS = re.compile(
    "a|about|an|and|are|as|at|be|been|by|for|from|has|have|in|into|is|it|its|of|on|that|the|their|these|this|to|was"
    "|were|which|with"
)
# Searched as words, these abbreviations would match almost every article.
_ALSO_PRONOUNS = {"who", "us", "me", "it", "all"}
_LONGEST_NAME = 10  # words


@dataclass(frozen=True, slots=True)
class Concept:
    """One or more of the words, from `start` to `end` in their text."""

    start: int
    end: int
    words: tuple[str, ...]
    uis: tuple[str, ...] = ()


def find_concepts(
    text: str, names: Names, split: Callable[[str], tuple[str, ...]], notices: list[str]
) -> list[Concept]:
    """The text cut into the longest names first, and then single words. `split` makes words of a piece of it."""
    units = [Concept(m.start(), m.end(), words) for m in _UNIT.finditer(text) if (words := split(m[0]))]
    # In capitals, IT and AS are abbreviations.
    filler = [bool(_STOP_WORDS.fullmatch(_uncapitalised(text[unit.start : unit.end]))) for unit in units]
    free = [True] * len(units)
    concepts = []
    for size in range(min(_LONGEST_NAME, len(units)), 0, -1):
        for at in range(len(units) - size + 1):
            span = slice(at, at + size)
            if not all(free[span]) or all(filler[span]):
                continue
            words = tuple(word for unit in units[span] for word in unit.words)
            found = () if "*" in "".join(words) else names.subjects(" ".join(words))
            if found or size == 1:
                uis = tuple(ui for ui in found if ui not in CHECK_TAGS)
                concepts.append(Concept(units[at].start, units[at + size - 1].end, words, uis))
                free[span] = [False] * size
    ignored = [unit for unit, left in zip(units, free, strict=True) if left]
    if concepts and ignored:
        listed = ", ".join(dict.fromkeys(unit.words[0] for unit in ignored))
        notices.append(f"Common words were left out: {listed}. Put a phrase in quotes to keep them.")
    return sorted(concepts, key=lambda concept: concept.start) or ignored


def concept_term(concept: Concept, text: str, vocabulary: Vocabulary) -> Term:
    """The headings, or their names as text, or the words as a phrase, or all the words anywhere."""
    headings = [vocabulary[ui] for ui in concept.uis]
    options: list[Term] = [HeadingTerm(heading.ui) for heading in headings]
    options += [Phrase(tuple(words_of(heading.name)), "all") for heading in headings]
    if not headings or " ".join(concept.words) not in _ALSO_PRONOUNS:
        options.append(Phrase(concept.words, "all"))
    # Apart, the words of "vitamin d" or "folic acid" mean something else.
    inseparable = any(heading.is_in("D") for heading in headings) or any(
        len(word) == 1 or word.isdigit() for word in concept.words
    )
    loose = [word for word in concept.words if not _STOP_WORDS.fullmatch(word)]
    if headings and len(loose) > 1 and " " in text[concept.start : concept.end] and not inseparable:
        options.append(combine("AND", (Phrase((word,), "all") for word in loose)))
    return combine("OR", options)


def _uncapitalised(word: str) -> str:
    return word[0].lower() + word[1:]
