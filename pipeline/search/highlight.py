"""Where a query's words stand in a text, and the passage that shows them best."""

from collections.abc import Iterable
from functools import lru_cache

from model.mesh.vocabulary import Heading, Vocabulary
from pipeline.query.terms import HeadingTerm, Near, Phrase, Term, leaves
from pipeline.query.words import ANALYZER, Passage, words_of

Spans = tuple[tuple[int, int], ...]  # (start, end) in characters, in order and apart

_SNIPPET = 260
_LEAD_IN = 70
_READ_AT_A_TIME = 1_500


class Highlighter:
    """Marks a term's words and, given the vocabulary, the names and synonyms of its headings."""

    def __init__(self, term: Term, vocabulary: Vocabulary | None = None, carried: Iterable[str] = ()) -> None:
        """`carried` are the articles' headings. Those that the term finds by explosion are marked too."""
        wanted = set(leaves(term, excluded=False))
        self._terms = {leaf for leaf in wanted if isinstance(leaf, Phrase | Near)}
        headings = [leaf for leaf in wanted if isinstance(leaf, HeadingTerm)]
        if vocabulary and headings:
            exploded = {heading.ui for heading in headings if heading.explode}
            narrower = {ui for ui in set(carried) if ui in vocabulary and vocabulary.ancestors(ui) & exploded}
            for ui in narrower | {heading.ui for heading in headings if heading.ui in vocabulary}:
                self._terms |= _names(vocabulary[ui])

    def spans(self, text: str, title: bool = False) -> Spans:
        passage = Passage(ANALYZER.analyze(text))
        found = [
            piece
            for term in passage.possible(self._terms)
            if title or term.field != "ti"
            for at in passage.occurrences(term)
            for piece in ([(at[0], at[-1])] if isinstance(term, Phrase) else zip(at, at, strict=True))
        ]
        tokens = ANALYZER.pre_tokenize(text).tokens if found else []
        spans: list[tuple[int, int]] = []
        for first, last in sorted(found):
            start, end = tokens[first].char_offset_from, tokens[last].char_offset_to
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        return tuple(spans)

    def snippet(self, text: str) -> tuple[str, Spans]:
        """A few lines around the first match, or else from the start, and the matches in them."""
        text = " ".join(text.split())
        start = self._first_match(text)
        if start > _LEAD_IN:
            sentence = text.rfind(". ", start - 2 * _LEAD_IN if start > 2 * _LEAD_IN else 0, start)
            start = sentence + 2 if sentence >= 0 else text.rfind(" ", 0, start - _LEAD_IN) + 1
        else:
            start = 0
        end = start + _SNIPPET
        if end < len(text):
            end = max(text.rfind(" ", start, end), end - _LEAD_IN)
        snippet = ("… " if start else "") + text[start:end] + (" …" if end < len(text) else "")
        return snippet, self.spans(snippet)

    def _first_match(self, text: str) -> int:
        # Most matches come early, so the rest of a long article is seldom read.
        start = 0
        while self._terms and start < len(text):
            end = text.find(" ", start + _READ_AT_A_TIME + _LEAD_IN)
            if spans := self.spans(text[start : end if end > 0 else None]):
                return start + spans[0][0]
            start = text.find(" ", start + _READ_AT_A_TIME) + 1 or len(text)
        return 0


def highlights(term: Term, text: str, title: bool = False, vocabulary: Vocabulary | None = None) -> Spans:
    return Highlighter(term, vocabulary).spans(text, title)


@lru_cache(maxsize=4096)
def _names(heading: Heading) -> frozenset[Phrase]:
    # Inverted entry terms ("Virus, Measles") do not occur in prose.
    names = [heading.name, *(term for term in heading.entry_terms if "," not in term and len(term) > 3)]
    return frozenset(Phrase(tuple(words), "tiab") for words in map(words_of, names) if words)
