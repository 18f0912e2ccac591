"""Reads a batch of texts once, into everything that does not depend on fusion's own training examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from model.classifiers import centroid, neighbours
from model.classifiers.base import Text
from model.classifiers.fusion import names, vectors
from model.classifiers.fusion.headings import HeadingTable
from model.classifiers.fusion.matching import MATCH, Kind, Matcher
from model.classifiers.fusion.words import Words
from model.features import Terms, count_terms
from model.matrices import row_numbers, with_values
from model.mesh.lexicon import load_lexicon
from model.mesh.vocabulary import Vocabulary, load_vocabulary
from model.places.gazetteer import load_gazetteer
from model.store import ModelStore

# News says what it is about at the top. Below the lead, only names are looked for.
OPENING_WORDS, LEAD_WORDS, READ_WORDS = 40, 300, 900
_TITLE_WORDS, _CHARACTERS = 60, 20 * READ_WORDS
_NEIGHBOURS = 30
_ADDRESS = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Reading:
    leads: list[Text]
    lengths: np.ndarray  # words in the title and in what was read of the body
    terms: Terms  # of the lead
    opening_terms: Terms  # of the title and the first sentence or so
    vectors: np.ndarray
    opening_vectors: np.ndarray
    words: Words
    towns: list[str]  # as written; for a match of a place, `first` is a position in this list
    matches: np.ndarray  # of `MATCH`, by text
    concepts: Terms  # the matched headings and their parents, as if they were words
    centroids: csr_array  # texts by headings, like the votes
    votes: csr_array  # of the nearest MEDLINE records
    close_votes: csr_array  # in which the very nearest count the most
    nearest: np.ndarray  # the similarity of the nearest record

    def __len__(self) -> int:
        return len(self.leads)

    @property
    def has_words(self) -> np.ndarray:
        return self.vectors.any(axis=1) | np.isin(np.arange(len(self)), self.matches["text"])


class Reader:
    def __init__(self, store: ModelStore, vocabulary: Vocabulary, uses_centroids: bool = True) -> None:
        self.vectors = vectors.Vectors.load(store.path(vectors.PART))
        self.table = table = HeadingTable(vocabulary, self.vectors)
        updated = vocabulary is not load_vocabulary() if store.home else False
        known = names.load_names(store.path(names.PART), table.headings, load_lexicon(store.home), updated)
        self.matcher = Matcher(known, table.is_place)
        self.neighbours = neighbours.NeighbourIndex.load(store.path(neighbours.PART))
        self._from_neighbours = table.renumbering(self.neighbours.uis)
        self._centroids = centroid.Centroids.load(store.path(centroid.PART)) if uses_centroids else None
        self._from_centroids = table.renumbering(self._centroids.uis if self._centroids else [])

    def read(self, texts: Sequence[Text], leave_out: np.ndarray | None = None) -> Reading:
        """`leave_out` names, for each text, a MEDLINE record that must not count as its neighbour."""
        parts = [_title_and_body(text) for text in texts]
        leads = [Text(" ".join(title), " ".join(body[:LEAD_WORDS])) for title, body in parts]
        terms = count_terms(leads)
        opening_terms = count_terms([Text(" ".join(title), " ".join(body[:OPENING_WORDS])) for title, body in parts])
        words = Words.of([passage for part in parts for passage in part])
        places, towns = self._places(leads)
        matches = np.concatenate([self._names(words), places])
        matches = matches[np.argsort(matches["text"], kind="stable")]
        nearest = self.neighbours.nearest(terms, _NEIGHBOURS, leave_out)
        similarities = (
            self._centroids.similarities(terms, 200) if self._centroids else csr_array((len(texts), 0), dtype="f4")
        )
        return Reading(
            leads,
            np.array([(len(title), len(body)) for title, body in parts], np.float32),
            terms,
            opening_terms,
            self.vectors.embed(terms),
            self.vectors.embed(opening_terms),
            words,
            towns,
            matches,
            self._concepts(matches, len(texts)),
            similarities @ self._from_centroids,
            self.neighbours.votes(nearest) @ self._from_neighbours,
            self.neighbours.votes(nearest, power=10) @ self._from_neighbours,
            nearest.max(axis=1).toarray(),
        )

    def _names(self, words: Words) -> np.ndarray:
        matches = self.matcher.find(words)
        passages = words.passage[matches["first"]]
        matches["text"], matches["in_title"] = passages // 2, passages % 2 == 0
        matches["position"] = words.position[matches["first"]]
        matches["in_lead"] = matches["position"] < LEAD_WORDS
        matches["key"] += self.table.hashes[matches["heading"]]
        return matches

    def _places(self, leads: Sequence[Text]) -> tuple[np.ndarray, list[str]]:
        """A match for each heading around each town or county."""
        rows = []
        towns: list[str] = []
        for text, lead in enumerate(leads):
            for mention in load_gazetteer().mentions(lead):
                offset = mention.start - len(lead.title)
                position = lead.body.count(" ", 0, max(offset, 0))
                headings = self.table.numbers(mention.place.uis).tolist()
                # The key tells the narrowest heading around a town from the country around that.
                rows += [(len(towns), h, step, text, position, offset < 0) for step, h in enumerate(headings) if h >= 0]
                towns.append(mention.words)
        matches = np.zeros(len(rows), MATCH)
        for column, values in zip(
            ("first", "heading", "key", "text", "position", "in_title"), zip(*rows, strict=True), strict=False
        ):
            matches[column] = values
        matches["last"], matches["in_lead"] = matches["first"], True
        matches["kind"], matches["source"] = Kind.PLACE, names.Source.HINT
        matches["key"] += self.table.hashes[matches["heading"]] * np.uint32(3)
        return matches, towns

    def _concepts(self, matches: np.ndarray, texts: int) -> Terms:
        used = matches[matches["in_lead"] & (matches["kind"] != Kind.VARIANT)]
        weights = np.float32(1) + used["in_title"] + (used["position"] < OPENING_WORDS)
        counts = csr_array((weights, (used["text"], used["heading"])), shape=(texts, len(self.table)))
        broader = counts @ self.table.parents
        counts = counts + with_values(broader, np.ceil(broader.data / 3))
        rows, hashes = row_numbers(counts), self.table.hashes[counts.indices]
        order = np.lexsort((hashes, rows))
        return Terms(texts, rows[order].astype(np.int32), hashes[order], counts.data[order].astype(np.int32))


def _title_and_body(text: Text) -> tuple[list[str], list[str]]:
    title = text.title[:_CHARACTERS].split()[:_TITLE_WORDS]
    body = _ADDRESS.sub("", text.body.lstrip()[:_CHARACTERS]).split(maxsplit=READ_WORDS)[:READ_WORDS]
    return title, body[len(title) :] if body[: len(title)] == title else body  # many pages repeat their headline
