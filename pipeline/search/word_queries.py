"""Turns text terms into tantivy queries, and their hits into bitmaps and scores."""

import gc
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from operator import itemgetter

import numpy as np
from pyroaring import AbstractBitMap, BitMap
from tantivy import Occur, Query, Searcher

from pipeline.query.errors import MAX_WILDCARD_WORDS, QueryError
from pipeline.query.terms import Chain, Near, Phrase, Term
from pipeline.query.words import word_test
from pipeline.search.bitmaps import to_bitmap
from pipeline.search.word_index import BLOCK, SCHEMA

FIELDS = {
    "ti": ("title",),
    "tiab": ("title", "text"),
    "tw": ("title", "text", "headings"),
    "all": ("title", "text", "headings", "source"),
}
_WEIGHTS = {"title": 2.0, "text": 1.0}
FEW = 20_000  # articles; a search can be confined to this many by naming them
_COST_OF_NAMING = 8  # an article, in hits that could be taken out in the same time
_SCORED = 2_000  # articles
_TOO_COMMON = 200_000  # articles
# Taking hits out of tantivy costs more than finding them. Past this many, blocks of bits are the cheaper way.
_HITS_ONE_BY_ONE = 160_000
_IDS_AT_ONCE = BLOCK * 60_000  # tantivy refuses an aggregation of more than 65,000 buckets


def is_exact(term: Term) -> bool:
    """Whether one tantivy query finds exactly the term's articles."""
    if isinstance(term, Chain):
        operators = {operator for operator, _ in term.steps}
        return len(operators) == 1 and all(map(is_exact, term.parts))
    return isinstance(term, Phrase) or (isinstance(term, Near) and len(term.words) == len(set(term.words)) == 2)


def find(searcher: Searcher, term: Term, among: AbstractBitMap | None, end: int) -> BitMap:
    """The articles of an exact term; for any other proximity term, those and some more. All ids are below `end`."""
    query, expected = _query(searcher, term), _estimated_hits(searcher, term)
    if among is not None and len(among) * _COST_OF_NAMING < expected:
        query, expected = _within(query, among), len(among)
    # The results are many short-lived objects, which would set off collections that take as long as the search.
    gc.disable()
    try:
        found = _read_in_blocks(searcher, query, end) if expected > _HITS_ONE_BY_ONE else _read_hits(searcher, query)
    finally:
        gc.enable()
    return found if among is None else found & among


def _read_hits(searcher: Searcher, query: Query) -> BitMap:
    return BitMap(map(itemgetter(0), searcher.search(query, searcher.num_docs, count=False, order_by_field="id").hits))


def _estimated_hits(searcher: Searcher, term: Term) -> int:
    if isinstance(term, Chain):
        counts = [_estimated_hits(searcher, part) for part in term.parts]
        return {"AND": min(counts), "OR": sum(counts), "NOT": counts[0]}[term.steps[0][0]]
    assert isinstance(term, Phrase | Near)
    field = "title" if term.field == "ti" else "text"
    rarest = min(sum(count for _, count in _words_fitting(searcher, field, word)) for word in term.words)
    return rarest if len(term.words) == 1 else rarest // 4


def _read_in_blocks(searcher: Searcher, query: Query, end: int) -> BitMap:
    buckets = []
    for start in range(0, end, _IDS_AT_ONCE):
        bounds = {"min": start, "max": start + _IDS_AT_ONCE - 1}
        blocks = {"field": "id", "interval": BLOCK, "min_doc_count": 1, "hard_bounds": bounds}
        request = {"blocks": {"histogram": blocks, "aggs": {"s": {"sum": {"field": "bit"}}}}}
        buckets += searcher.aggregate(query, request)["blocks"]["buckets"]
    starts = np.array([bucket["key"] for bucket in buckets], np.int64)
    sums = np.array([bucket["s"]["value"] for bucket in buckets]).astype("<u8")
    bits = np.flatnonzero(np.unpackbits(sums.view(np.uint8), bitorder="little").view(bool))
    return to_bitmap(starts[bits >> 6] + (bits & 63))


def scores(searcher: Searcher, patterns: Iterable[str], among: BitMap) -> tuple[np.ndarray, np.ndarray]:
    """Ids and BM25 scores for these words. Of a large set, only the archive's best get one."""
    # A word that is in very many texts says little about any of them, and takes long to score.
    words = [(field, pattern) for pattern in patterns for field in _WEIGHTS]
    telling = [(field, pattern) for field, pattern in words if searcher.doc_freq(field, pattern) <= _TOO_COMMON]
    query = _any(Query.boost_query(_word(field, pattern, "freq"), _WEIGHTS[field]) for field, pattern in telling)
    if len(among) <= _SCORED:
        query = _within(query, among)
    hits = searcher.search(query, _SCORED, count=False).hits
    ids = searcher.fast_field_values("id", [address for _, address in hits])
    return np.array(ids, np.int32), np.array([score for score, _ in hits])


def _query(searcher: Searcher, term: Term) -> Query:
    if isinstance(term, Phrase):
        _check_wildcards(searcher, term)
        return _any(_phrase(field, term.words) for field in FIELDS[term.field])
    if isinstance(term, Near):
        return _any(_near(field, term) for field in FIELDS[term.field])
    assert isinstance(term, Chain)
    operator, parts = term.steps[0][0], term.parts
    if operator == "OR":
        return _any(_query(searcher, part) for part in _without_implied_phrases(parts))
    first, *others = (_query(searcher, part) for part in parts)
    return first.and_must_not_match(*others) if operator == "NOT" else _all([first, *others])


def _without_implied_phrases(options: list[Term]) -> Iterator[Term]:
    """Term mapping writes `"bird flu" OR (bird AND flu)`. The phrase costs most there, and finds nothing more."""
    conjunctions = [o.parts if isinstance(o, Chain) and o.steps[0][0] == "AND" else [o] for o in options]
    starting_with = defaultdict(list)
    for parts in conjunctions:
        starting_with[parts[0]].append(set(parts))
    for option in options:
        words: set[Term] = set()
        if isinstance(option, Phrase) and len(option.words) > 1:
            words = {Phrase((word,), option.field) for word in option.words}
        if not any(parts <= words for word in words for parts in starting_with.get(word, ())):
            yield option


def _phrase(field: str, words: tuple[str, ...]) -> Query:
    if len(words) == 1:
        return _word(field, words[0], "basic")
    if "*" in "".join(words):
        return Query.regex_phrase_query(SCHEMA, field, [_regex(word) for word in words])
    return Query.phrase_query(SCHEMA, field, list(words))


def _word(field: str, pattern: str, detail: str) -> Query:
    if "*" in pattern:
        return Query.regex_query(SCHEMA, field, _regex(pattern))
    return Query.term_query(SCHEMA, field, pattern, detail)


def _near(field: str, term: Near) -> Query:
    """Every two of the words within the span that all of them may cover, which is exact for two words."""
    slop = (len(term.words) - 1) * (term.gap + 1) - 1
    pairs = [
        _any(Query.phrase_query(SCHEMA, field, list(words), slop) for words in (pair, pair[::-1]))
        for pair in combinations(dict.fromkeys(term.words), 2)
    ]
    return _all(pairs) if pairs else _word(field, term.words[0], "basic")


def _check_wildcards(searcher: Searcher, term: Phrase) -> None:
    written = " ".join(term.words)
    if "*" not in written:
        return
    for field in FIELDS[term.field][:2]:
        fitting = 0
        for pattern in term.words:
            try:
                Query.regex_query(SCHEMA, field, _regex(pattern))
            except ValueError:
                raise QueryError(f"{pattern[:80]} is too long, or has too many wildcards.") from None
            fitting += len(_words_fitting(searcher, field, pattern))
            if fitting > MAX_WILDCARD_WORDS:
                raise QueryError(f"More than {MAX_WILDCARD_WORDS:,} words fit {written}. Add letters before the *.")


def _words_fitting(searcher: Searcher, field: str, pattern: str) -> list[tuple[str, int]]:
    """Each with the number of articles that have it."""
    stem, star, rest = pattern.partition("*")
    if not star:
        return [(stem, searcher.doc_freq(field, stem))]
    starting = searcher.terms_with_prefix(field, stem, limit=None if rest else MAX_WILDCARD_WORDS + 1)
    return [(word, count) for word, count in starting if word_test(pattern)(word)]


def _regex(pattern: str) -> str:
    return ".*".join(map(re.escape, pattern.split("*")))


def _within(query: Query, among: AbstractBitMap) -> Query:
    return _all([query, Query.const_score_query(Query.term_set_query(SCHEMA, "id", list(among)), 0)])


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
