"""How alike two titles or two texts are."""

import re
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import OSA

WORD = re.compile(r"\w+")
FIGURE = re.compile(r"\d+")
SHINGLE_WORDS = 3
COMMON = set(
    WORD.findall(
        "the and for are was were has have had not but you your our its his her their they this that these with from "
        "into over after before about more most than will would can could may how what why who when where which all "
        "any out off new news now use say says said been being also only some such there here get live update"
    )
)


def words(text: str, limit: int = 2000) -> list[str]:
    """The first words, in lower case. The limit keeps the cost of a very long text that of a normal one."""
    return WORD.findall(text[: limit * 10].casefold())[:limit]


def shingles(sequence: Sequence[str]) -> set[tuple[str, ...]]:
    if len(sequence) < SHINGLE_WORDS:
        return {tuple(sequence)} if sequence else set()
    return set(zip(*(sequence[start:] for start in range(SHINGLE_WORDS)), strict=False))


def contained(one: set, other: set) -> float:
    """The share of the smaller set that is in the larger."""
    return len(one & other) / min(len(one), len(other)) if one and other else 0.0


def text_overlap(one: str, other: str) -> float:
    return contained(shingles(words(one)), shingles(words(other)))


def stems(some_words: Iterable[str]) -> set[str]:
    """Rough stems of the words that carry a subject."""
    return {word.removesuffix("s")[:5] for word in set(some_words) - COMMON if len(word) > 2}


def keywords(text: str) -> set[str]:
    return stems(words(text))


def figures(text: str) -> set[str]:
    return set(FIGURE.findall(text))


def only_respelt(one: str, other: str) -> bool:
    """Whether two titles differ by no more than typing mistakes. "Update 3" is no misspelling of "Update 4"."""
    mine, theirs = words(one), words(other)
    if len(mine) != len(theirs):
        slips = OSA.distance("".join(mine), "".join(theirs)) <= 1
    else:
        slips = all(OSA.distance(word, its) <= 1 + len(word) // 7 for word, its in zip(mine, theirs, strict=True))
    return slips and figures(one) == figures(other)
