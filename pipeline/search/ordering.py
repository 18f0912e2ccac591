"""Puts results in order: newest first, or best match first."""

import numpy as np

from pipeline.query.terms import HeadingTerm, Near, Phrase, Term, leaves
from pipeline.search import word_queries
from pipeline.search.bitmaps import to_bitmap, to_ids
from pipeline.search.index import Index
from pipeline.search.searcher import Searcher

# The best text scores 1, so a story mainly about a heading outranks one that only uses its words.
_CARRIES_HEADING = 0.25
_MAINLY_ABOUT_HEADING = 0.75
_RANKED_WORDS = 30


def newest(index: Index, ids: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of the articles, newest first."""
    return _top(ids, index.published[ids], count)


def best(searcher: Searcher, index: Index, term: Term, ids: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of the articles, by their headings and by BM25 of the query's words. Ties go to the newest."""
    merit = np.zeros(len(index.story))
    among = to_bitmap(ids)
    wanted = list(dict.fromkeys(leaves(term, excluded=False)))
    for heading in (leaf for leaf in wanted if isinstance(leaf, HeadingTerm)):
        for major, points in ((False, _CARRIES_HEADING), (True, _MAINLY_ABOUT_HEADING)):
            merit[to_ids(among & searcher.matching(HeadingTerm(heading.ui, heading.explode, major), index))] += points
    words = list(dict.fromkeys(word for leaf in wanted if isinstance(leaf, Phrase | Near) for word in leaf.words))
    if words:
        scored, scores = searcher.words.use(
            index, lambda found: word_queries.scores(found, words[:_RANKED_WORDS], among)
        )
        held = scored < len(merit)
        merit[scored[held]] += scores[held] / scores.max(initial=1e-9)
    return _top(ids, merit[ids] + index.published[ids] * 1e-14, count)


def _top(ids: np.ndarray, merits: np.ndarray, count: int) -> np.ndarray:
    if 0 < count < len(ids):
        contending = merits >= np.partition(merits, -count)[-count]
        ids, merits = ids[contending], merits[contending]
    return ids[np.lexsort((ids, merits))[::-1][:count]]
