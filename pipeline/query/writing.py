"""Writes queries: how one was read, and the clauses that filters and links add to one."""

from datetime import date
from functools import lru_cache
from typing import assert_never

from model.mesh.vocabulary import Vocabulary
from pipeline.query.history import expand_history, numbered_lines
from pipeline.query.syntax import tokens_of, without_quotes
from pipeline.query.terms import Chain, DateField, DateRange, Everything, HeadingTerm, Label, Near, Phrase, Term

_DATE_TAGS = {"published": "dp", "stored": "edat", "reported": "reported"}
_LABEL_TAGS = {"language": "la", "source": "ta", "place": "place"}


def write(term: Term, vocabulary: Vocabulary) -> str:
    """The term as a query that means the same, with its order of reading spelt out in parentheses."""
    match term:
        case Everything():
            return "all[sb]"
        case HeadingTerm(ui, explode, major):
            return heading_clause(vocabulary, ui, major, explode)
        case Phrase(words, field):
            return tagged(" ".join(words), field)
        case Near(words, gap, field):
            return tagged(" ".join(words), f"{field}:~{gap}")
        case DateRange(field, first, last):
            return days_clause(first, last, field)
        case Label(kind, value):
            return tagged(value, _LABEL_TAGS[kind])
        case Chain(head, steps):
            text, previous = _operand(head, vocabulary), steps[0][0]
            for operator, operand in steps:
                text = f"{text if operator == previous else f'({text})'} {operator} {_operand(operand, vocabulary)}"
                previous = operator
            return text
    assert_never(term)


def narrow(query: str, clause: str) -> str:
    """A query for what both match."""
    if not query.strip() or not clause.strip():
        return query.strip() or clause.strip()
    return f"{_enclosed(query, unless={'AND'})} AND {_enclosed(clause)}"


def widen(query: str, clause: str) -> str:
    """A query for what either matches. An empty one adds nothing."""
    if not query.strip() or not clause.strip():
        return query.strip() or clause.strip()
    return f"{_enclosed(query, unless={'OR'})} OR {_enclosed(clause)}"


def heading_clause(vocabulary: Vocabulary, ui: str, major: bool = False, explode: bool = True) -> str:
    # A few names differ from another heading's only in punctuation; the id is never ambiguous.
    found = vocabulary.find(vocabulary.name(ui))
    name = found.name if found and found.ui == ui else ui
    return tagged(name, ("majr" if major else "mh") + ("" if explode else ":noexp"))


def place_clause(place: str) -> str:
    return tagged(place, "place")


def source_clause(name: str) -> str:
    return tagged(name, "ta")


def topic_clause(name: str) -> str:
    return tagged(name, "topic")


def days_clause(first: date, last: date, field: DateField = "reported") -> str:
    """By default, the stories that histograms and trends count on these days."""
    return (
        ":".join(day.isoformat().replace("-", "/") for day in dict.fromkeys([first, last])) + f"[{_DATE_TAGS[field]}]"
    )


def tagged(text: str, tag: str) -> str:
    return f'"{without_quotes(text)}"[{tag}]'


def _operand(term: Term, vocabulary: Vocabulary) -> str:
    return f"({write(term, vocabulary)})" if isinstance(term, Chain) else write(term, vocabulary)


def _enclosed(query: str, unless: set[str] | None = None) -> str:
    """The query in parentheses, unless it has no operators outside parentheses but these."""
    query = expand_history(query, ()) if numbered_lines(query) else query
    return query.strip() if _outer_operators(query) <= (unless or set()) else f"({query.strip()})"


@lru_cache(maxsize=256)
def _outer_operators(query: str) -> frozenset[str]:
    operators: set[str] = set()
    depth, previous = 0, "operator"
    for token in tokens_of(query):
        kind = "operator" if token.operator else token.kind
        if depth == 0 and token.operator:
            operators.add(token.operator)
        elif depth == 0 and previous != "operator" and kind != "tag" and not {kind, previous} <= {"word", "colon"}:
            operators.add("AND")  # two operands side by side
        depth += (kind == "open") - (kind == "close")
        previous = kind
    return frozenset(operators)
