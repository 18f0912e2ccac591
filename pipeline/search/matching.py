"""Finds the articles of a term."""

from collections.abc import Callable, Iterator
from itertools import groupby

from pyroaring import BitMap

from pipeline.query.terms import (
    Chain,
    DateRange,
    Everything,
    HeadingTerm,
    Label,
    Near,
    Operator,
    Phrase,
    Term,
    combine,
    leaves,
)
from pipeline.search.bitmaps import union, where
from pipeline.search.index import DAY_SECONDS, Index, day_number
from pipeline.search.word_queries import is_exact

FindWords = Callable[[Term, BitMap], BitMap]


def articles_of(term: Term, index: Index, find_words: FindWords, among: BitMap) -> BitMap:
    """The term's articles. Only `among` matters to the caller: outside it, the answer may be incomplete.

    `find_words` answers text terms in the same way. It gets as many at once as it can, since each answer has a cost.
    """
    if isinstance(term, Phrase | Near) or is_exact(term):
        return find_words(term, among)
    match term:
        case Everything():
            return index.articles
        case HeadingTerm(ui, True, major):
            return index.exploded(ui, major)
        case HeadingTerm(ui, _, major):
            return (index.majors if major else index.headings).any_of([ui])
        case DateRange():
            return _dated(term, index)
        case Label():
            return labelled(term, index)
        case Chain():
            return _chained(term, index, find_words, among)
    raise AssertionError(term)


def labelled(label: Label, index: Index) -> BitMap:
    postings = {"language": index.languages, "source": index.sources, "place": index.places}[label.kind]
    articles = postings.any_of(postings.called(label.value, or_part=label.kind == "place"))
    # Countries and large cities are headings, and nobody should have to know which places are.
    if label.kind == "place" and (heading := index.vocabulary.find(label.value)) and heading.is_in("Z"):
        return articles | index.exploded(heading.ui)
    return articles


def _dated(term: DateRange, index: Index) -> BitMap:
    first, end = day_number(term.first), day_number(term.last) + 1
    if term.field == "reported":
        return index.copies(where((index.story_day >= first) & (index.story_day < end)))
    times, known = (index.stored, index.live) if term.field == "stored" else (index.published, index.live & index.dated)
    return where(known & (times >= first * DAY_SECONDS) & (times < end * DAY_SECONDS))


def _chained(chain: Chain, index: Index, find_words: FindWords, among: BitMap) -> BitMap:
    # The first term joins the run of operators that follows it, unless those take away from it.
    opening: Operator = "OR" if chain.steps[0][0] == "OR" else "AND"
    articles = BitMap() if opening == "OR" else among
    for operator, run in groupby([(opening, chain.first), *chain.steps], key=lambda step: step[0]):
        terms = _merged("AND" if operator == "AND" else "OR", [term for _, term in run])
        if operator == "OR":
            articles = articles | (union(articles_of(term, index, find_words, among) for term in terms) & among)
        elif operator == "NOT":
            articles = articles - union(articles_of(term, index, find_words, articles) for term in terms)
        else:
            for term in terms:
                articles = articles & articles_of(term, index, find_words, articles)
    return articles


def _merged(operator: Operator, terms: list[Term]) -> list[Term]:
    """The same operands, the cheap ones first, with all exact text terms as one."""
    operands = [operand for term in terms for operand in _operands(operator, term)]
    text = [term for term in operands if is_exact(term)]
    others = [term for term in operands if not is_exact(term)]
    return sorted([*([combine(operator, text)] if text else []), *others], key=_has_words)


def _has_words(term: Term) -> bool:
    return any(isinstance(leaf, Phrase | Near) for leaf in leaves(term))


def _operands(operator: Operator, term: Term) -> Iterator[Term]:
    """The term, or its parts if it only joins them by the same operator."""
    if isinstance(term, Chain) and all(joining == operator for joining, _ in term.steps):
        for part in term.parts:
            yield from _operands(operator, part)
    else:
        yield term
