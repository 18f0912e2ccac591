"""Chooses the headings worth weighing for each text, and describes the evidence for each as a row of numbers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from model.classifiers.fusion.examples import Examples
from model.classifiers.fusion.match_features import first_places, match_columns, name_densities, pair_keys
from model.classifiers.fusion.matching import Kind
from model.classifiers.fusion.reading import LEAD_WORDS, Reader, Reading
from model.classifiers.fusion.vectors import unit
from model.matrices import row_numbers, scale_rows, top_of_rows, with_values

_NEAREST_EXAMPLES = 20
_HEADING_DIMENSIONS, _TEXT_DIMENSIONS = 32, 12  # the vectors' first dimensions say the most
_NEAR_WORD = 0.45


@dataclass(frozen=True)
class Candidates:
    """Rows are ordered by text and then by heading."""

    texts: np.ndarray
    headings: np.ndarray
    features: np.ndarray
    places: np.ndarray  # where the heading is first matched; 0 if it is not
    impossible: np.ndarray  # a place whose name the text has only as an ordinary word: "turkey", "china"
    signs: np.ndarray  # a row for each text, on whether it is health news


@dataclass(frozen=True)
class _Sources:
    """Texts by headings, except where noted."""

    health: np.ndarray  # for each text, the log-odds of health news by its words alone
    regression: csr_array
    likeness: csr_array  # texts by their nearest examples
    votes: csr_array  # of those examples
    nearness: np.ndarray  # of the text's vector to the heading's
    coverage: csr_array  # the share of the heading's name that the lead holds, in any order
    named: csr_array  # how often the lead names the heading


class Proposer:
    def __init__(self, reader: Reader, examples: Examples) -> None:
        self.table = table = reader.table
        self.vectors = reader.vectors
        self.examples = examples
        self.renumbering = table.renumbering(examples.uis)
        self.labels = examples.labels.sign().astype(np.float32) @ self.renumbering
        self.counts = self.labels.sum(axis=0)
        majors = (examples.labels > 1).astype(np.float32).sum(axis=0) @ self.renumbering
        self.together = (self.labels.T @ self.labels).tocsr().sorted_indices()
        self.traits = np.column_stack(
            [
                np.log1p(self.counts),
                self.counts == 0,
                np.log1p(table.ancestors.T @ self.counts),
                np.log1p(table.ancestors @ self.counts),
                (majors + 0.5) / (self.counts + 1.5),
                np.log1p(table.medline_counts),
                np.log1p(np.diff(table.descendants.indptr)),
                table.depths,
                np.minimum(table.name_lengths, 5),
            ]
        ).astype(np.float32)
        # Among headings that lie equally near a text, the one that indexers use is the likelier.
        self._familiarity = (0.012 * np.log1p(table.medline_counts) + 0.02 * np.log1p(self.counts)).astype(np.float32)

    def propose(self, reading: Reading) -> Candidates:
        table, tally = self.table, self.examples.tally
        sources = self._sources(reading)
        keys = self._choose(reading, sources)
        texts, headings = np.divmod(keys, len(table))
        about_text = np.column_stack(
            [
                np.log1p(reading.lengths),
                np.log1p(np.minimum(reading.lengths[:, 1], LEAD_WORDS)),
                reading.nearest,
                sources.likeness.max(axis=1).toarray(),
                sources.regression.max(axis=1).toarray(),
                np.log1p(np.diff(sources.named.indptr)),
                reading.vectors[:, :_TEXT_DIMENSIONS],
            ]
        )
        columns = self._source_columns(reading, sources, texts, headings) + match_columns(reading, keys, tally, table)
        blocks = [np.array(columns, np.float32).T, self.traits[headings], table.branches[headings], about_text[texts]]
        features = np.hstack([*blocks, table.vectors[headings, :_HEADING_DIMENSIONS]], dtype=np.float32)
        signs = np.column_stack([sources.health, about_text, *name_densities(reading, tally, table)])
        places = first_places(reading, keys, table)
        impossible = table.is_place[headings] & (table.name_lengths[headings] == 1) & (places == 0)
        impossible &= sources.coverage.toarray()[texts, headings] > 0
        return Candidates(texts, headings, features, places, impossible, signs)

    def _sources(self, reading: Reading) -> _Sources:
        regressed, health = self.examples.regress(reading)
        likeness = _largest(reading.vectors @ self.examples.vectors.T, _NEAREST_EXAMPLES)
        weights = with_values(likeness, np.exp(12 * likeness.data))
        names = reading.matches[reading.matches["in_lead"] & (reading.matches["kind"] == Kind.NAME)]
        counts = 1 + names["in_title"].astype(np.float32)
        return _Sources(
            health=health,
            regression=_largest(regressed, 200) @ self.renumbering,
            likeness=likeness,
            votes=scale_rows(weights, 1 / weights.sum(axis=1)) @ self.labels,
            nearness=reading.vectors @ self.table.vectors.T,
            coverage=self.table.name_words.counts(reading.terms).sign() @ self.table.name_shares,
            named=csr_array((counts, (names["text"], names["heading"])), shape=(len(reading), len(self.table))),
        )

    def _choose(self, reading: Reading, sources: _Sources) -> np.ndarray:
        """The sorted `pair_keys` of the best few headings by each source, and of those that are matched."""
        fit = sources.nearness + self._familiarity
        fit[row_numbers(sources.coverage), sources.coverage.indices] += 0.2 * np.square(sources.coverage.data)
        best = [
            top_of_rows(sources.regression, 50),
            top_of_rows(sources.votes, 15),
            top_of_rows(reading.votes, 25),
            top_of_rows(reading.centroids, 8),
            _largest(fit, 30),
        ]
        matches = reading.matches
        on_topic = sources.nearness[matches["text"], matches["heading"]] > 0.2
        matches = matches[matches["in_lead"] | ((matches["kind"] == Kind.NAME) & on_topic)]
        keys = [pair_keys(row_numbers(source), source.indices, self.table) for source in best]
        return np.unique(np.concatenate([*keys, pair_keys(matches["text"], matches["heading"], self.table)]))

    def _source_columns(
        self, reading: Reading, sources: _Sources, texts: np.ndarray, headings: np.ndarray
    ) -> list[np.ndarray]:
        table, regression, named = self.table, sources.regression, sources.named
        starts = np.searchsorted(texts, np.arange(len(reading)))

        def at(source: csr_array) -> np.ndarray:
            return source.toarray()[texts, headings]

        def graded(values: np.ndarray) -> list[np.ndarray]:
            """A score, its share of the text's best, and its rank in the text."""
            ranks = np.empty(len(values), np.float32)
            ranks[np.argsort(texts * 100.0 - values, kind="stable")] = np.arange(len(values)) - starts[texts]
            best = np.maximum(np.maximum.reduceat(values, starts), 1e-6)
            return [values, np.maximum(values / best[texts], -1), np.log1p(np.where(values > 0, ranks, 150))]

        vectors = table.vectors[headings]
        expected = unit(with_values(regression, np.maximum(regression.data, 0)) @ table.vectors)
        score = at(regression)
        # Where a text names a heading, the examples with that heading show what else it tends to have.
        company = named.sign().multiply(1 / (self.counts + 3)).tocsr() @ self.together
        return [
            *graded(score),
            np.log(np.maximum(score, 0) + 0.01),
            *graded(np.sqrt(at(sources.votes))),
            *graded(np.sqrt(at(reading.votes))),
            np.sqrt(at(reading.close_votes)),
            *graded(at(reading.centroids)),
            *graded(sources.nearness[texts, headings]),
            *graded(_dots(vectors, reading.opening_vectors[texts])),
            *graded(_dots(vectors, expected[texts])),
            np.sqrt(at(company)),
            covered := at(sources.coverage),
            covered > 0.99,
            at(table.name_words.counts(reading.opening_terms).sign() @ table.name_shares),
            np.log1p(at(named @ table.ancestors)),
            np.log1p(at(named @ table.descendants)),
            np.log1p(at(named @ table.parents)),
            *self._nearest_words(reading, vectors, starts),
        ]

    def _nearest_words(self, reading: Reading, vectors: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """How near each heading is to the text's nearest word, and how much of the text is near it."""
        words = self.vectors.features.tfidf(reading.terms)
        columns = np.zeros((2, len(vectors)), np.float32)
        for text, rows in enumerate(map(slice, starts, [*starts[1:], len(vectors)])):
            own = slice(words.indptr[text], words.indptr[text + 1])
            nearness = unit(self.vectors.terms[words.indices[own]]) @ vectors[rows].T
            columns[0, rows] = nearness.max(axis=0, initial=0)
            columns[1, rows] = np.sqrt(words.data[own] @ np.maximum(nearness - _NEAR_WORD, 0))
        return columns


def _largest(scores: np.ndarray, count: int) -> csr_array:
    """The largest of each row."""
    count = min(count, scores.shape[1])
    columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    ends = np.arange(len(scores) + 1, dtype=np.int32) * count
    values = np.take_along_axis(scores, columns, axis=1)
    return csr_array((values.ravel(), columns.ravel().astype(np.int32), ends), shape=scores.shape)


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)
