"""What a word is. The index, queries and highlights all split text here, so that they agree."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from pipeline.query.terms import Near, Phrase

ANALYZER = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()

# A letter that no text uses, which carries `*` through the analyzer.
_STAR = "\ua66e"


def prepared(text: str) -> str:
    """The text without what would split a word or keep it from matching: soft hyphens, loose accents, a dotted I."""
    return unicodedata.normalize("NFC", text).replace("\u00ad", "").replace("\u0130", "I")


def words_of(text: str) -> list[str]:
    """Runs of letters and digits, in lower case and without accents."""
    return ANALYZER.analyze(prepared(text))


def patterns_of(text: str) -> list[str]:
    """The words of a query, with their wildcards."""
    return [re.sub(f"{_STAR}+", "*", word) for word in words_of(text.replace("*", _STAR))]


@lru_cache(maxsize=4096)
def word_test(pattern: str) -> Callable[[str], object]:
    """Tells whether a word fits the pattern."""
    return re.compile(translate(pattern)).match if "*" in pattern else pattern.__eq__


class Passage:
    """The words of a headline or body, for finding where a term stands in it."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._distinct = set(words)

    def possible(self, terms: Iterable[Phrase | Near]) -> list[Phrase | Near]:
        """A quick way to leave out most of the terms that do not occur."""
        return [term for term in terms if term.words[0] in self._distinct or "*" in term.words[0]]

    def occurrences(self, term: Phrase | Near) -> Iterator[Sequence[int]]:
        """The positions of the term's words, once for each place where the term begins."""
        if any(word not in self._distinct for word in term.words if "*" not in word):
            return
        if isinstance(term, Near):
            dead_ends: set[tuple[int, tuple[str, ...]]] = set()
            for start in self._positions(set(term.words)):
                if found := self._near(start, term.words, term.gap, dead_ends):
                    yield found
            return
        first, *others = term.words
        for start in self._positions(set(filter(word_test(first), self._distinct)) if "*" in first else {first}):
            following = self._words[start + 1 : start + len(term.words)]
            if len(following) == len(others) and all(word_test(p)(w) for p, w in zip(others, following, strict=True)):
                yield range(start, start + len(term.words))

    def _positions(self, wanted: set[str]) -> list[int]:
        return [position for position, word in enumerate(self._words) if word in wanted] if wanted else []

    def _near(
        self, position: int, missing: tuple[str, ...], gap: int, dead_ends: set[tuple[int, tuple[str, ...]]]
    ) -> list[int]:
        """Positions for all the missing words, the first of them at `position`; or none."""
        if self._words[position] not in missing or (position, missing) in dead_ends:
            return []
        taken = missing.index(self._words[position])
        rest = missing[:taken] + missing[taken + 1 :]
        if not rest:
            return [position]
        for following in range(position + 1, min(position + gap + 2, len(self._words))):
            if found := self._near(following, rest, gap, dead_ends):
                return [position, *found]
        dead_ends.add((position, missing))
        return []
