"""Headings to pick and to browse, with their numbers of stories."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from model.errors import NotFoundError
from model.mesh.vocabulary import CATEGORIES, CHECK_TAGS, Heading, Vocabulary, term_key
from pipeline.query.names import Names
from pipeline.query.writing import heading_clause
from pipeline.search.filters import Filters
from pipeline.search.index import Index
from pipeline.search.searcher import Searcher


@dataclass(frozen=True, slots=True)
class Counted:
    ui: str
    name: str
    stories: int  # that its clause finds
    narrower: bool
    clause: str
    matched: str = ""  # the synonym that a completion found


@dataclass(frozen=True, slots=True)
class Category:
    letter: str
    name: str
    stories: int


@dataclass(frozen=True, slots=True)
class HeadingPage:
    ui: str
    name: str
    stories: int
    own_stories: int  # without narrower headings
    major_stories: int
    scope_note: str
    synonyms: tuple[str, ...]
    everyday: tuple[str, ...]
    paths: tuple[str, ...]
    broader: tuple[Counted, ...]
    narrower: tuple[Counted, ...]
    together: tuple[Counted, ...]  # the stories and the clause are of both headings
    clause: str


def complete(searcher: Searcher, text: str, limit: int = 10) -> tuple[Counted, ...]:
    """Headings for what has been typed so far: an exact name first, and then those with the most stories."""
    index, names, typed = searcher.index(), Names(searcher.archive.home), term_key(text[:200])
    if not typed:
        return ()
    in_use = _in_use(index)
    everyday = [(key, ui) for key, uis in names.lexicon.terms.items() if f" {typed}" in f" {key}" for ui in uis]
    starting = list(index.vocabulary.terms_starting(typed))
    keys: dict[str, str] = {}  # the shortest matching term of each heading
    for key, ui in sorted(everyday + starting, key=lambda term: len(term[0])):
        keys.setdefault(ui, key)
    wanted = [f" {word}" for word in typed.split()]
    keys |= {ui: key for ui, key in in_use.items() if all(word in f" {key}" for word in wanted)}
    exact = names.headings(text[:200])
    found = dict.fromkeys(exact, typed) | keys or dict.fromkeys(names.nearest(typed, limit), "")
    used = sorted(found.keys() & in_use.keys(), key=lambda ui: (-len(index.exploded(ui)), ui))
    ranked = (ui for ui in dict.fromkeys([*exact, *used, *found]) if ui not in CHECK_TAGS)
    return tuple(_counted(index, index.vocabulary[ui], found[ui]) for ui in islice(ranked, max(limit, 0)))


def categories(searcher: Searcher) -> tuple[Category, ...]:
    index = searcher.index()
    used = [index.vocabulary[ui] for ui in index.headings if ui in index.vocabulary]
    return tuple(
        Category(letter, name, len(index.stories(index.headings.any_of(h.ui for h in used if h.is_in(letter)))))
        for letter, name in CATEGORIES.items()
    )


def children(searcher: Searcher, parent: str) -> tuple[Counted, ...]:
    """The headings just below a category, given by its letter, or below a heading. Those with most stories first."""
    index = searcher.index()
    if parent.upper() in CATEGORIES:
        return _by_stories(index, index.vocabulary.roots(parent.upper()))
    return _by_stories(index, index.vocabulary.children(find_heading(searcher, parent).ui))


def heading_page(searcher: Searcher, ui_or_name: str) -> HeadingPage:
    index, heading = searcher.index(), find_heading(searcher, ui_or_name)
    vocabulary, ui = index.vocabulary, heading.ui
    clause, articles = heading_clause(vocabulary, ui), index.exploded(ui)
    lineage = {ui} | vocabulary.ancestors(ui) | vocabulary.descendants(ui)
    together = Filters(index, clause, articles).headings(without=lineage)
    entries = Names(searcher.archive.home).lexicon.entries
    return HeadingPage(
        ui=ui,
        name=heading.name,
        stories=len(index.stories(articles)),
        own_stories=len(index.stories(index.headings.any_of([ui]))),
        major_stories=len(index.stories(index.exploded(ui, major=True))),
        scope_note=heading.scope_note,
        synonyms=heading.entry_terms,
        everyday=tuple(entry.phrase for entry in entries if ui in entry.uis and not entry.hint),
        paths=tuple(vocabulary.paths(ui)),
        broader=_by_stories(index, vocabulary.parents(ui)),
        narrower=_by_stories(index, vocabulary.children(ui)),
        together=tuple(Counted(f.key, f.label, f.stories, bool(vocabulary.children(f.key)), f.query) for f in together),
        clause=clause,
    )


def find_heading(searcher: Searcher, ui_or_name: str) -> Heading:
    """The heading with this id, name or synonym. Raises `NotFoundError`, which names the nearest ones."""
    names = Names(searcher.archive.home)
    for ui in names.headings(ui_or_name):
        return names.vocabulary[ui]
    nearest = "; ".join(map(names.vocabulary.name, names.nearest(ui_or_name)))
    raise NotFoundError(f'MeSH has no heading "{ui_or_name}".' + (f" The nearest: {nearest}." if nearest else ""))


def _by_stories(index: Index, headings: Iterable[Heading]) -> tuple[Counted, ...]:
    return tuple(sorted((_counted(index, heading) for heading in headings), key=lambda counted: -counted.stories))


def _counted(index: Index, heading: Heading, matched: str = "") -> Counted:
    return Counted(
        heading.ui,
        heading.name,
        len(index.stories(index.exploded(heading.ui))),
        bool(index.vocabulary.descendants(heading.ui)),
        heading_clause(index.vocabulary, heading.ui),
        "" if matched == term_key(heading.name) else matched,
    )


def _in_use(index: Index) -> dict[str, str]:
    """The name's key for each heading that articles carry, and for each one above those."""
    return _with_ancestors(index.vocabulary, frozenset(index.headings))


@lru_cache(maxsize=1)
def _with_ancestors(vocabulary: Vocabulary, uis: frozenset[str]) -> dict[str, str]:
    known = {ui for ui in uis if ui in vocabulary}
    return {ui: term_key(vocabulary.name(ui)) for ui in known.union(*map(vocabulary.ancestors, known)) - CHECK_TAGS}
