"""Reads a query: what it means, how to say so to its writer, and what to offer when it is wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from model.mesh.vocabulary import term_key
from pipeline.query.clauses import ClauseReader
from pipeline.query.errors import MAX_NESTING, MAX_TERMS, TOO_MANY_TERMS, ClauseError, NotAssignedError, QueryError
from pipeline.query.history import expand_history
from pipeline.query.mapping import Concept
from pipeline.query.names import Names
from pipeline.query.subheadings import is_subheading
from pipeline.query.syntax import Clause, Group, Parser, rewritten
from pipeline.query.tags import Tag, read_tag
from pipeline.query.terms import Chain, Everything, HeadingTerm, Term, leaves
from pipeline.query.topic_file import read_topics
from pipeline.query.writing import topic_clause, write

_FAULTS_NAMED = 5


@dataclass(frozen=True, slots=True)
class Subject:
    """A heading that the query asks for, and the query cut around the words that do."""

    heading: HeadingTerm
    before: str
    words: str
    after: str

    def widened(self, clause: str) -> str:
        either = f"{self.words} OR {clause}"
        return f"{self.before}({either}){self.after}" if (self.before + self.after).strip() else either


@dataclass(frozen=True, slots=True)
class Reading:
    term: Term
    text: str  # how the query was read, itself a query
    notices: tuple[str, ...]
    query: str  # as typed, with history numbers expanded: the one to save or share
    subjects: tuple[Subject, ...] = ()


def read_query(query: str, home: Path | None, now: datetime, history: Sequence[str] = ()) -> Reading:
    """`home` is the data folder, whose MeSH, lexicon and topics apply. `history[0]` is #1."""
    query = expand_history(query, history)
    try:
        return Reader(home, now).read(query)
    except QueryError as error:
        error.suggestions = tuple(filter(None, (_runnable(offer, home, now) for offer in error.suggestions)))
        raise


def _runnable(query: str, home: Path | None, now: datetime) -> str:
    """An offer mends one kind of mistake and may reveal another. This mends those too, or gives up with ""."""
    for _ in range(3):
        try:
            Reader(home, now).read(query)
        except QueryError as error:
            if not error.suggestions:
                break
            query = error.suggestions[0]
        else:
            return query
    return ""


class Reader:
    """Reads one query, with the topics that it uses."""

    def __init__(self, home: Path | None, now: datetime, topics: dict[str, str] | None = None) -> None:
        self._home = home
        self._names = Names(home)
        self._clauses = ClauseReader(self._names, now.astimezone(UTC).date())
        self._topics = topics
        self._open_topics: list[str] = []
        self._terms = 0
        self._subjects: list[tuple[Clause, Concept | None, HeadingTerm]] = []

    def read(self, query: str) -> Reading:
        term = self._query(query) if query.strip() else Everything()
        subjects = tuple(_subject(query, *found) for found in self._subjects[:20])
        notices = tuple(dict.fromkeys(self._clauses.notices))
        return Reading(term, write(term, self._names.vocabulary), notices, query.strip(), subjects)

    def _query(self, query: str, depth: int = 0) -> Term:
        parser = Parser(query, self._is_name)
        group = parser.parse()
        self._clauses.notices += parser.notices
        if depth + group.depth > MAX_NESTING + 1:
            raise QueryError(f"Parentheses and topics can be nested {MAX_NESTING} deep at most.", query)
        faults: dict[Clause, ClauseError] = {}
        term = self._group(group, query, faults, depth + 1, wanted=not self._open_topics)
        if faults:
            raise _query_error(query, group, faults)
        return term

    def _is_name(self, text: str) -> bool:
        return bool(self._names.subjects(text)) or ("/" in text and is_subheading(text.rpartition("/")[2]))

    def _group(self, group: Group, query: str, faults: dict[Clause, ClauseError], depth: int, wanted: bool) -> Term:
        steps = []
        for operator, operand in group.steps:
            asked_for = wanted and operator != "NOT"
            if isinstance(operand, Group):
                steps.append((operator, self._group(operand, query, faults, depth + 1, asked_for)))
                continue
            self._terms += 1 if operand.quoted or operand.tag else len(re.findall(r"\w+", operand.text))
            if self._terms > MAX_TERMS:
                raise QueryError(TOO_MANY_TERMS, query, operand.start, operand.end - operand.start)
            try:
                steps.append((operator, self._clause(operand, depth, asked_for)))
            except ClauseError as fault:
                faults[operand] = fault
                steps.append((operator, Everything()))
        return Chain(steps[0][1], tuple(steps[1:])) if len(steps) > 1 else steps[0][1]

    def _clause(self, clause: Clause, depth: int, asked_for: bool) -> Term:
        tag = read_tag(clause.tag.text, str(clause).removesuffix(clause.tag.text)) if clause.tag else Tag("all")
        if tag.field == "topic":
            return self._topic(clause.text, depth)
        term, concepts = self._clauses.read(clause, tag)
        if asked_for and len(concepts) > 1:
            self._subjects += [(clause, concept, HeadingTerm(ui)) for concept in concepts for ui in concept.uis]
        elif asked_for:
            self._subjects += [(clause, None, leaf) for leaf in leaves(term) if isinstance(leaf, HeadingTerm)]
        return term

    def _topic(self, name: str, depth: int) -> Term:
        if self._topics is None:
            self._topics = read_topics(self._home)
        known = next((topic for topic in self._topics if term_key(topic) == term_key(name)), None)
        if known is None:
            from difflib import get_close_matches

            nearest = get_close_matches(name.casefold()[:100], self._topics, cutoff=0.4)
            raise ClauseError(f'There is no topic "{name}".', *map(topic_clause, nearest))
        if known in self._open_topics:
            raise ClauseError(f'The topic "{known}" uses itself.')
        self._open_topics.append(known)
        try:
            return self._query(expand_history(self._topics[known], ()), depth)
        except QueryError as error:
            raise ClauseError(f'In the topic "{known}": {error}') from None
        finally:
            self._open_topics.pop()


def _subject(query: str, clause: Clause, concept: Concept | None, heading: HeadingTerm) -> Subject:
    if concept is None:
        return Subject(heading, query[: clause.start], query[clause.start : clause.end], query[clause.end :])
    # The run's concepts belong together, so it gets parentheses of its own unless it is the whole query.
    opening, closing = ("", "") if query.strip() == clause.text else "()"
    before = query[: clause.start] + opening + clause.text[: concept.start]
    after = clause.text[concept.end :] + closing + query[clause.end :]
    return Subject(heading, before, clause.text[concept.start : concept.end], after)


def _query_error(query: str, group: Group, faults: dict[Clause, ClauseError]) -> QueryError:
    """Points at the first fault and names the others. Each offer mends them all."""
    clause, first = next(iter(faults.items()))
    alike: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for other, fault in faults.items():
        alike[str(fault), isinstance(fault, NotAssignedError)].append(str(other))
    messages = [
        f"News articles are not given {said}, so {_listed(clauses)} cannot be searched." if not_assigned else said
        for (said, not_assigned), clauses in alike.items()
    ]
    more = [f"There are {len(messages) - _FAULTS_NAMED} more."] if len(messages) > _FAULTS_NAMED else []
    message = " ".join(messages[:_FAULTS_NAMED] + more)
    return QueryError(message, query, clause.start, clause.end - clause.start, _offers(group, faults, clause, first))


def _listed(clauses: list[str]) -> str:
    *others, last = clauses if len(clauses) <= _FAULTS_NAMED else [*clauses[:3], f"{len(clauses) - 3} more clauses"]
    return f"{', '.join(others)} and {last}" if others else last


def _offers(group: Group, faults: dict[Clause, ClauseError], clause: Clause, first: ClauseError) -> Iterator[str]:
    if all(fault.replacements for fault in faults.values()):
        best = {other: fault.replacements[0] for other, fault in faults.items()}
        for replacement in first.replacements:
            yield rewritten(group, best | {clause: replacement})
