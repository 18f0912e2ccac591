"""Finds the articles of a term."""

from collections.abc import Callable, Iterator
from itertools import groupby

from pyroaring import BitMap

from pipeline.query.terms import Chain, DateRange, Everything, HeadingTerm, Label, Near, Operator, Phrase, Term, combine
from pipeline.search.bitmaps import union, where
from pipeline.search.index import DAY_SECONDS, Index, day_number
from pipeline.search.word_queries import is_exact


def articles_of(term: Term, index: Index, find_words: Callable[[Term], BitMap]) -> BitMap:
    """`find_words` answers text terms. It is given as many at once as possible, since each answer has a fixed cost."""
    if is_exact(term):
        return find_words(term)
    match term:
        case Everything():
            return index.articles
        case HeadingTerm(ui, True, major):
            return index.exploded(ui, major)
        case HeadingTerm(ui, _, major):
            return (index.majors if major else index.headings).any_of([ui])
        case Phrase() | Near():
            return find_words(term)
        case DateRange():
            return _dated(term, index)
        case Label():
            return labelled(term, index)
        case Chain():
            return _chained(term, index, find_words)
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


def _chained(chain: Chain, index: Index, find_words: Callable[[Term], BitMap]) -> BitMap:
    def together(operator: Operator, terms: list[Term]) -> BitMap:
        operands = [operand for term in terms for operand in _operands(operator, term)]
        found = [articles_of(term, index, find_words) for term in operands if not is_exact(term)]
        if text := [term for term in operands if is_exact(term)]:
            found.append(find_words(combine(operator, text)))
        return union(found) if operator == "OR" else BitMap.intersection(*found)

    # The first term joins the run of operators that follows it, unless those take away from it.
    opening: Operator = "AND" if chain.steps[0][0] == "NOT" else chain.steps[0][0]
    articles = index.articles if opening == "AND" else BitMap()
    for operator, run in groupby([(opening, chain.first), *chain.steps], key=lambda step: step[0]):
        found = together("AND" if operator == "AND" else "OR", [term for _, term in run])
        articles = articles & found if operator == "AND" else articles | found if operator == "OR" else articles - found
    return articles


def _operands(operator: Operator, term: Term) -> Iterator[Term]:
    """The term, or its parts if it only joins them by the same operator."""
    if isinstance(term, Chain) and all(joining == operator for joining, _ in term.steps):
        for part in term.parts:
            yield from _operands(operator, part)
    else:
        yield term
