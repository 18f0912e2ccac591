"""Which articles carry which key, such as a heading or a place, readable in both directions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

import numpy as np
from pyroaring import BitMap

from model.mesh.vocabulary import term_key
from pipeline.archive.reading import Groups
from pipeline.search.bitmaps import to_bitmap, to_ids, union

# Enough articles to tell which keys lead in a set. Whoever shows a key counts it exactly afterwards.
_SAMPLE = 5_000

_spelling = lru_cache(maxsize=100_000)(term_key)  # every new article brings a new Postings with the same keys


class Postings(Mapping[str, BitMap]):
    """Maps each key to its articles. It never changes, and neither may the bitmaps that it hands out."""

    def __init__(self) -> None:
        self._bitmaps: dict[str, BitMap] = {}
        self.names: list[str] = []  # every key ever seen; a key's place in it is its code
        # One entry for each pair of article and key, in order of article.
        self.articles = np.empty(0, np.int32)
        self.codes = np.empty(0, np.int32)

    def __getitem__(self, key: str) -> BitMap:
        return self._bitmaps[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._bitmaps)

    def __len__(self) -> int:
        return len(self._bitmaps)

    def any_of(self, keys: Iterable[str]) -> BitMap:
        return union(self._bitmaps[key] for key in keys if key in self._bitmaps)

    def of(self, article: int) -> list[str]:
        return sorted(self.names[code] for code in self.codes[self._pairs_of(np.array([article], np.int32))])

    def called(self, name: str, or_part: bool = False) -> list[str]:
        """The keys that are this name but for case and punctuation. `or_part` lets "Kent" find "Kent, England"."""
        whole, parts = self._spellings
        return whole.get(term_key(name), []) + (parts.get(term_key(name), []) if or_part else [])

    def commonest(self, articles: BitMap) -> list[str]:
        """The keys of these articles, the most frequent first. A large set is judged by an even sample."""
        ids = to_ids(articles)
        counts = np.bincount(self.codes[self._pairs_of(ids[:: len(ids) // _SAMPLE + 1])])
        ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return [self.names[code] for code in ranked.tolist()]

    def replaced(self, stale: BitMap, groups: Groups) -> Postings:
        """A copy that has forgotten the stale articles and then learnt the groups."""
        gone = self._pairs_of(to_ids(stale))
        if not len(gone) and not groups:
            return self
        new = Postings()
        new._bitmaps = dict(self._bitmaps)
        for key in {self.names[code] for code in self.codes[gone].tolist()}:
            new._bitmaps[key] = new._bitmaps[key] - stale
            if not new._bitmaps[key]:
                del new._bitmaps[key]
        code_of = {key: code for code, key in enumerate(self.names)}
        articles, codes = [np.delete(self.articles, gone)], [np.delete(self.codes, gone)]
        for key, ids in sorted(groups.items()):
            new._bitmaps[key] = new._bitmaps.get(key, BitMap()) | to_bitmap(ids)
            articles.append(np.asarray(ids, np.int32))
            codes.append(np.full(len(ids), code_of.setdefault(key, len(code_of)), np.int32))
        new.names, new.articles, new.codes = list(code_of), np.concatenate(articles), np.concatenate(codes)
        order = np.argsort(new.articles, kind="stable")
        new.articles, new.codes = new.articles[order], new.codes[order]
        return new

    @cached_property
    def _spellings(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        whole, parts = defaultdict(list), defaultdict(list)
        for key in self._bitmaps:
            whole[_spelling(key)].append(key)
            for part in key.split(","):
                parts[_spelling(part)].append(key)
        return whole, parts

    def _pairs_of(self, ids: np.ndarray) -> np.ndarray:
        starts = np.searchsorted(self.articles, ids)
        sizes = np.searchsorted(self.articles, ids, side="right") - starts
        return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
