"""Chooses the headings worth weighing for each text, and describes the evidence for each as a row of numbers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from model.classifiers.fusion.examples import Examples, tally_keys
from model.classifiers.fusion.headings import HeadingTable
from model.classifiers.fusion.matching import Kind, Source
from model.classifiers.fusion.reading import Reader, Reading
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
    about_text: np.ndarray  # a row for each text
    health: np.ndarray  # for each text, the log-odds of health news by its words alone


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
        table, matches = self.table, reading.matches
        shape = (len(reading), len(table))
        regressed, health = self.examples.regress(reading)
        likeness = _largest(reading.vectors @ self.examples.vectors.T, _NEAREST_EXAMPLES)
        weights = with_values(likeness, np.exp(12 * likeness.data))
        votes = scale_rows(weights, 1 / weights.sum(axis=1)) @ self.labels
        regression = _largest(regressed, 200) @ self.renumbering
        nearness = reading.vectors @ table.vectors.T
        coverage = table.name_words.counts(reading.terms).sign() @ table.name_shares

        lead = matches[(matches["in_lead"] == 1) & (matches["kind"] != Kind.VARIANT)]
        named = lead[lead["kind"] == Kind.NAME]
        named = csr_array((1 + named["in_title"].astype(np.float32), (named["text"], named["heading"])), shape=shape)
        # Where a text names a heading, examples with that heading show what else it tends to have.
        company = (
            scale_rows(named.sign(), np.ones(len(reading))).multiply(1 / (self.counts + 3)).tocsr() @ self.together
        )
        fit = nearness + self._familiarity
        fit[row_numbers(coverage), coverage.indices] += 0.2 * np.square(coverage.data)
        chosen = [
            top_of_rows(regression, 50),
            top_of_rows(votes, 15),
            top_of_rows(reading.votes, 25),
            top_of_rows(reading.centroids, 8),
            _largest(fit, 30),
        ]
        keys = [row_numbers(source) * len(table) + source.indices for source in chosen]
        proposed = (matches["in_lead"] == 1) | (matches["kind"] == Kind.NAME) & (
            nearness[matches["text"], matches["heading"]] > 0.2
        )
        match_keys = matches["text"].astype(np.int64) * len(table) + matches["heading"]
        keys = np.unique(np.concatenate([*keys, match_keys[proposed]]))
        texts, headings = np.divmod(keys, len(table))
        starts = np.searchsorted(texts, np.arange(len(reading)))

        def at(source: csr_array) -> np.ndarray:
            return source.toarray()[texts, headings]

        def graded(values: np.ndarray) -> list[np.ndarray]:
            """A score, its share of the text's best, and its rank in the text."""
            ranks = np.empty(len(values), np.float32)
            ranks[np.argsort(texts * 100.0 - values)] = np.arange(len(values)) - starts[texts]
            best = np.maximum(np.maximum.reduceat(values, starts), 1e-6)
            return [values, np.maximum(values / best[texts], -1), np.log1p(np.where(values > 0, ranks, 150))]

        vectors = table.vectors[headings]
        expected = unit(with_values(regression, np.maximum(regression.data, 0)) @ table.vectors)
        score = at(regression)
        columns = [
            *graded(score),
            np.log(np.maximum(score, 0) + 0.01),
            *graded(np.sqrt(at(votes))),
            *graded(np.sqrt(at(reading.votes))),
            np.sqrt(at(reading.close_votes)),
            *graded(at(reading.centroids)),
            *graded(nearness[texts, headings]),
            *graded(_dots(vectors, reading.opening_vectors[texts])),
            *graded(_dots(vectors, expected[texts])),
            np.sqrt(at(company)),
            covered := at(coverage),
            covered > 0.99,
            at(table.name_words.counts(reading.opening_terms).sign() @ table.name_shares),
            np.log1p(at(named @ table.ancestors)),
            np.log1p(at(named @ table.descendants)),
            np.log1p(at(named @ table.parents)),
            *self._nearest_words(reading, vectors, starts),
            *self._match_columns(reading, keys, match_keys),
        ]
        about_text = np.column_stack(
            [
                np.log1p(reading.lengths),
                np.log1p(np.minimum(reading.lengths[:, 1], 300)),
                reading.nearest,
                likeness.max(axis=1).toarray(),
                regressed.max(axis=1),
                np.log1p(np.diff(named.indptr)),
                reading.vectors[:, :_TEXT_DIMENSIONS],
            ]
        )
        blocks = [np.array(columns, np.float32).T, self.traits[headings], table.branches[headings], about_text[texts]]
        features = np.hstack([*blocks, vectors[:, :_HEADING_DIMENSIONS]], dtype=np.float32)
        places = np.zeros(len(keys), np.int32)
        first = np.flatnonzero(matches["in_lead"])[::-1]
        places[np.searchsorted(keys, match_keys[first])] = (matches["position"] + 1 + 1000 * matches["in_title"])[first]
        return Candidates(texts, headings, features, places, about_text, health)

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

    def _match_columns(self, reading: Reading, keys: np.ndarray, match_keys: np.ndarray) -> list[np.ndarray]:
        rows = np.minimum(np.searchsorted(keys, match_keys), len(keys) - 1)
        is_candidate = keys[rows] == match_keys
        matches, rows = reading.matches[is_candidate], rows[is_candidate]
        kind, source = matches["kind"], matches["source"]
        lead, title = matches["in_lead"] == 1, matches["in_title"] == 1
        name = kind == Kind.NAME

        def count(chosen: np.ndarray) -> np.ndarray:
            return np.log1p(np.bincount(rows[chosen], minlength=len(keys)))

        def most(values: np.ndarray) -> np.ndarray:
            result = np.zeros(len(keys), np.float32)
            np.maximum.at(result, rows, values.astype(np.float32))
            return result

        earliness = np.where(title, 1, 1 - np.log(matches["position"] + 8) / 7) * lead
        columns = [count(lead & (kind == each)) for each in Kind] + [most(title & (kind == each)) for each in Kind]
        columns += [
            most(lead & name & (source == each)) for each in (Source.HEADING, Source.ENTRY_TERM, Source.SYNONYM)
        ]
        columns += [
            most(lead & name & ((source == Source.LEXICON) | (source == Source.USER))),
            most(lead),
            count(lead),
            count(~lead & name),
            count(~lead & ~name),
            count(lead & (matches["position"] < 100) & (kind != Kind.NESTED)),
            count(lead & (matches["in_proper_name"] == 0) & (kind != Kind.NESTED)),
            most(lead & (matches["capitalised"] == 0)),
            most(lead & (matches["acronym"] == 0)),
            most(earliness * name),
            most(earliness * ~name),
            most(np.minimum(matches["length"], 4) * lead),
        ]
        for tally_key in tally_keys(matches, self.table):
            seen, right = self.examples.tally[tally_key].T
            rate = (right + 0.2) / (seen + 1)
            columns += [most(rate * lead), most(right / (seen + 1) * lead), most(np.log1p(seen) * lead)]
            columns += [most(np.maximum(np.log(rate) + 6, 0) * lead), np.log1p(np.bincount(rows, rate, len(keys)))]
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
