"""Which headings each story falls under."""

from functools import cached_property, lru_cache

import numpy as np
from pyroaring import BitMap
from scipy.sparse import csr_array

from model.mesh.vocabulary import Vocabulary
from pipeline.search.bitmaps import to_bitmap, to_ids
from pipeline.search.index import Index
from pipeline.signals.ranks import Rank, rank_of

_BROAD = 40  # with more narrower headings, as Neoplasms has, a heading covers many unrelated events
_CARRIED = 1 / 3


class Headings:
    """A matrix with a row for each article and a column for each heading that it has or falls under."""

    def __init__(self, index: Index, articles: np.ndarray, wanted: np.ndarray) -> None:
        """Rows that are not `wanted` are left empty."""
        postings, self.vocabulary = index.headings, index.vocabulary
        self.uis, self.ranks, lineages = _lineages(self.vocabulary, tuple(postings.names))
        self._index, self._articles = index, articles
        self._main_rows: dict[str, np.ndarray] = {}
        self._columns = {ui: column for column, ui in enumerate(self.uis)}
        sizes = np.bincount(postings.articles, minlength=len(index.story) + 1)  # the added row is an empty one
        own = csr_array(
            (np.ones(len(postings.codes), bool), postings.codes, np.append(0, sizes.cumsum()).astype(np.int32)),
            shape=(len(sizes), len(postings.names)),
        )
        self.matrix = own[np.where(wanted, articles, len(index.story))] @ lineages

    def rows(self, ui: str) -> np.ndarray:
        """In rising order."""
        start, end = self._by_column.indptr[self._columns[ui] : self._columns[ui] + 2]
        return self._by_column.indices[start:end]

    def main_rows(self, ui: str) -> np.ndarray:
        """Those of its rows that are mainly about it."""
        if ui not in self._main_rows:
            rows = self.rows(ui)
            self._main_rows[ui] = rows[
                np.isin(self._articles[rows], to_ids(self._index.exploded(ui, major=True)), kind="table")
            ]
        return self._main_rows[ui]

    def major_counts(self, columns: list[int], rows: np.ndarray) -> list[int]:
        """For each column, how many of these rows have that very heading as a major one."""
        articles = to_bitmap(self._articles[rows])
        return [len(articles & self._index.majors.get(self.uis[column], BitMap())) for column in columns]

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """How many of these rows each column has."""
        return np.bincount(self.matrix[rows].indices, minlength=len(self.uis))

    def ancestors(self, column: int) -> tuple[str, ...]:
        return _lineage(self.vocabulary, self.uis[column])[1:]

    def is_carried(self, column: int, rows: np.ndarray) -> bool:
        """Whether a fair part of these stories have this very heading, and do not merely fall under it."""
        carrying = self._index.headings.get(self.uis[column], BitMap()) & to_bitmap(self._articles[rows])
        return len(carrying) >= _CARRIED * len(rows)

    def is_specific(self, column: int, rows: np.ndarray) -> bool:
        """Whether the heading says that these stories are about one disease or hazard."""
        if self.ranks[column] > Rank.HAZARD or not self.is_carried(column, rows):
            return False
        return len(self.vocabulary.descendants(self.uis[column])) <= _BROAD

    @cached_property
    def _by_column(self) -> csr_array:
        return self.matrix.T.tocsr()


@lru_cache(maxsize=2)
def _lineages(vocabulary: Vocabulary, assigned: tuple[str, ...]) -> tuple[list[str], np.ndarray, csr_array]:
    """The columns' headings and ranks, and for each assigned heading its own column and those of its ancestors."""
    lineages = [_lineage(vocabulary, ui) for ui in assigned]
    uis = sorted({ui for lineage in lineages for ui in lineage})
    column_of = {ui: column for column, ui in enumerate(uis)}
    columns = np.array([column_of[ui] for lineage in lineages for ui in lineage], np.int32)
    ends = np.cumsum([0, *map(len, lineages)], dtype=np.int32)
    matrix = csr_array((np.ones(len(columns), bool), columns, ends), shape=(len(assigned), len(uis)))
    return uis, np.array([rank_of(vocabulary, ui) for ui in uis], np.int64), matrix


@lru_cache(maxsize=2**16)
def _lineage(vocabulary: Vocabulary, ui: str) -> tuple[str, ...]:
    return (ui, *vocabulary.ancestors(ui)) if ui in vocabulary else ()
