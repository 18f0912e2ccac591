"""The way in to searching: keeps the indexes level with the archive, reads queries and finds their articles."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from pyroaring import BitMap, FrozenBitMap

from model.mesh.vocabulary import Vocabulary, load_vocabulary
from pipeline.archive import reading
from pipeline.archive.database import Archive
from pipeline.query.errors import MAX_NEAR_CANDIDATES, QueryError
from pipeline.query.reader import Reading, read_query
from pipeline.query.terms import Label, Near, Phrase, Term, leaves
from pipeline.query.words import Passage, words_of
from pipeline.search import word_queries
from pipeline.search.bitmaps import to_ids
from pipeline.search.index import Index
from pipeline.search.matching import articles_of, labelled
from pipeline.search.word_index import WordIndex
from pipeline.search.word_queries import is_exact


class Searcher:
    """One for each open archive, shared by all threads."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.words = WordIndex(archive)
        self._index = Index(self.vocabulary)
        self._commits_seen = -1
        self._lock = threading.Lock()
        # Paging, filtering and charting a search all ask for the same words again.
        self._find_words = lru_cache(maxsize=256)(self._look_up_words)

    @property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self.archive.home)

    def index(self) -> Index:
        """The index with everything that has been committed. Hold on to it to get figures that agree."""
        with self._lock:
            commits, vocabulary = self.archive.commits, self.vocabulary
            new_mesh = vocabulary is not self._index.vocabulary
            if commits != self._commits_seen or new_mesh:
                with self.archive.read() as cursor:
                    if new_mesh or reading.latest_revision(cursor) != self._index.revision:
                        changes = reading.changes_since(cursor, self._index.revision)
                        self._index = self._index.after(changes, vocabulary)
                        self._find_words.cache_clear()
                self._commits_seen = commits
            return self._index

    def refresh(self) -> None:
        """Catch up now, so that the next search does not have to."""
        self.words.use(self.index(), lambda _: None)

    def forget(self) -> None:
        """Drop what earlier searches left to speed up later ones."""
        self._find_words.cache_clear()
        self.index().forget()

    def close(self) -> None:
        self.words.close()

    def read(self, query: str, now: datetime, history: Sequence[str] = ()) -> Reading:
        """`history[0]` is #1. Raises `QueryError`."""
        read = read_query(query, self.archive.home, now, history)
        labels = dict.fromkeys(
            leaf for leaf in leaves(read.term) if isinstance(leaf, Label) and leaf.kind != "language"
        )
        unknown = [label for label in labels if not labelled(label, self.index())]
        return replace(read, notices=read.notices + tuple(map(self._unknown_label, unknown[:5])))

    def matching(self, term: Term, index: Index | None = None) -> BitMap:
        """The ids of the term's articles. Raises `QueryError` for a wildcard or proximity term that is too broad."""
        held = index or self.index()

        def find_words(text: Term, among: BitMap) -> BitMap:
            narrowed = len(among) < len(held.articles) and (len(among) <= word_queries.FEW or not is_exact(text))
            # The word index may have moved on from the index that the caller holds.
            return self._find_words(text, FrozenBitMap(among) if narrowed else None, held.revision) & among

        return articles_of(term, held, find_words, held.articles)

    def _look_up_words(self, term: Term, among: FrozenBitMap | None, revision: int) -> BitMap:
        """`revision` keeps the answers for different states of the archive apart in the cache."""
        latest = self._index
        found = self.words.use(latest, lambda searcher: word_queries.find(searcher, term, among, len(latest.live)))
        if not isinstance(term, Near) or is_exact(term):
            return found
        phrase = self._find_words(Phrase(term.words, term.field), among, revision)
        return phrase | self._truly_near(term, found - phrase)

    def _truly_near(self, term: Near, candidates: BitMap) -> BitMap:
        """tantivy can limit the sum of the gaps but not each one, so the candidates have to be read."""
        if len(candidates) > MAX_NEAR_CANDIDATES:
            raise QueryError(
                f'More than {MAX_NEAR_CANDIDATES:,} articles would have to be read for "{" ".join(term.words)}". '
                "Allow fewer words between, or narrow the search by a heading or by dates."
            )
        with self.archive.read() as cursor:
            return BitMap(
                article
                for article, *texts in reading.texts(cursor, to_ids(candidates).tolist(), term.field != "ti")
                if any(any(Passage(words_of(text)).occurrences(term)) for text in texts)
            )

    def _unknown_label(self, label: Label) -> str:
        known = self.index().sources if label.kind == "source" else self.index().places
        wanted = label.value.casefold()
        near = [name for name in known if wanted in name.casefold()][:3] or _spelt_like(label.value, known)
        nearest = f" The nearest: {'; '.join(near)}." if near else ""
        return f'No article has the {label.kind} "{label.value}".{nearest}'


def _spelt_like(text: str, names: Iterable[str]) -> list[str]:
    from rapidfuzz import fuzz, process

    close = process.extract(text, list(names), scorer=fuzz.ratio, processor=str.casefold, limit=3, score_cutoff=70)
    return [name for name, _, _ in close]
