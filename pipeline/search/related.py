"""Headings and topics that a search for a heading misses, though its user would probably want them.

MeSH keeps close subjects on separate branches: Vaccines is not under Vaccination, nor bird flu under influenza. A
heading of the same category counts as related if most of its articles speak of the searched one. For a namesake, one
whose name shares a word with it, a few will do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from pyroaring import BitMap

from model.mesh.vocabulary import CHECK_TAGS, Heading, Vocabulary, term_key
from pipeline.query.errors import QueryError
from pipeline.query.names import Names
from pipeline.query.reader import Subject
from pipeline.query.terms import Phrase, combine
from pipeline.query.topic_file import read_topics
from pipeline.query.words import words_of
from pipeline.query.writing import heading_clause, topic_clause
from pipeline.search.index import Index
from pipeline.search.searcher import Searcher

_SHOWN = 6
_SUBJECTS = 3
_COMPANIONS_TRIED = 40
_STEM = 6  # letters: enough to join "vaccines" to "vaccination"
# The share of a heading's articles that must speak of the subject.
_SHARE_IF_NAMESAKE = 0.15
_SHARE_OTHERWISE = 0.6
_LEAST_NEW = 0.2  # the share of a heading's additions that no earlier offer makes
_LEAST_EVIDENCE = 5  # articles, for a heading that is no namesake


@dataclass(frozen=True, slots=True)
class Related:
    key: str  # a heading's id or a topic's name
    label: str
    added: int  # stories
    query: str


def related(searcher: Searcher, query: str, now: datetime, history: Sequence[str] = ()) -> tuple[Related, ...]:
    """Ways to widen the query, the likeliest first. Each adds at least one story."""
    reading, index = searcher.read(query, now, history), searcher.index()
    subjects = [s for s in reading.subjects if s.heading.ui in index.vocabulary]
    subjects = [s for s in subjects if not index.vocabulary[s.heading.ui].is_in("Z")][:_SUBJECTS]
    found = index.stories(searcher.matching(reading.term, index))
    offers: dict[str, Related] = {}
    for number, subject in enumerate(subjects, 1):
        for key, label, clause in _options(searcher, index, subject):
            if len(offers) >= _SHOWN * number // len(subjects):
                break
            widened = subject.widened(clause)
            try:
                stories = index.stories(searcher.matching(searcher.read(widened, now).term, index))
            except QueryError:  # a topic that its editor has broken must not break other searches
                continue
            if len(stories) > len(found):
                offers.setdefault(key, Related(key, label, len(stories) - len(found), widened))
    return tuple(offers.values())


def _options(searcher: Searcher, index: Index, subject: Subject) -> Iterator[tuple[str, str, str]]:
    """(key, label, clause)"""
    vocabulary, heading = index.vocabulary, index.vocabulary[subject.heading.ui]
    names = Names(searcher.archive.home)
    for topic, query in read_topics(searcher.archive.home).items():
        named = any(heading.ui in names.subjects(part) for part in topic.split(" and "))
        if named or query.startswith(heading_clause(vocabulary, heading.ui)):
            yield topic, f"Topic: {topic}", topic_clause(topic)
    offered = index.exploded(heading.ui)
    for ui in _related_headings(searcher, index, heading, names)[: _SHOWN * 4]:
        articles = index.exploded(ui)
        if len(articles - offered) > _LEAST_NEW * len(articles - index.exploded(heading.ui)):
            offered = offered | articles
            yield ui, vocabulary.name(ui), heading_clause(vocabulary, ui, subject.heading.major)


def _related_headings(searcher: Searcher, index: Index, heading: Heading, names: Names) -> list[str]:
    vocabulary, own = index.vocabulary, index.exploded(heading.ui)
    speaking = own | _mentions(searcher, index, heading, names)
    companions = index.headings.commonest(speaking - own)[:_COMPANIONS_TRIED]
    namesakes, broader = _namesakes(vocabulary, heading, companions), vocabulary.ancestors(heading.ui)
    merits = {}
    categories = {number[0] for number in heading.tree_numbers}
    alike = {ui for ui in companions if ui in vocabulary and vocabulary[ui].is_in(*categories)}
    for ui in (namesakes | alike) - CHECK_TAGS:
        if ui not in vocabulary or vocabulary[ui].is_in("Z") or not (added := index.exploded(ui) - own):
            continue
        # A broader heading holds all of this one's articles, which says nothing for it.
        judged = added if ui in broader or ui not in namesakes else index.exploded(ui)
        evidence = judged.intersection_cardinality(speaking)
        share = evidence / len(judged)
        least_share, least_evidence = (
            (_SHARE_IF_NAMESAKE, 1) if ui in namesakes else (_SHARE_OTHERWISE, _LEAST_EVIDENCE)
        )
        if share >= least_share and evidence >= least_evidence:
            merits[ui] = (ui not in namesakes, -len(added) * share, ui)
    return sorted(merits, key=merits.__getitem__)


def _mentions(searcher: Searcher, index: Index, heading: Heading, names: Names) -> BitMap:
    """The articles that use the heading's name, without what follows a comma in it, or an everyday word for it."""
    everyday = [key for key, uis in names.lexicon.terms.items() if uis == (heading.ui,)]
    phrases = [tuple(words_of(name)) for name in [heading.name.partition(",")[0], *sorted(everyday, key=len)[:3]]]
    return searcher.matching(combine("OR", (Phrase(words, "tiab") for words in phrases if words)), index)


def _namesakes(vocabulary: Vocabulary, heading: Heading, companions: list[str]) -> set[str]:
    """Headings with a name or entry term that starts with this one's rarest word, and companions named with it."""
    stems = [word[:_STEM] for word in term_key(heading.name.partition(",")[0]).split() if len(word) > 2]
    sharing = {stem: {ui for _, ui in vocabulary.terms_starting(stem)} for stem in stems}
    rarest = min((stem for stem in stems if sharing[stem]), key=lambda stem: len(sharing[stem]), default=None)
    if rarest is None:
        return set()
    return sharing[rarest] | {ui for ui in companions if rarest in term_key(vocabulary.name(ui))}
