"""Reads a batch of texts once, into everything that does not depend on fusion's own training examples."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from model.classifiers import centroid, neighbours
from model.classifiers.base import Text
from model.classifiers.fusion import vectors
from model.classifiers.fusion.headings import HeadingTable
from model.classifiers.fusion.matching import Kind, Match, Matcher, Sense, Source
from model.features import Terms, count_terms
from model.matrices import row_numbers, with_values
from model.mesh.lexicon import load_lexicon
from model.mesh.synonyms import load_synonyms
from model.mesh.vocabulary import Vocabulary
from model.places.gazetteer import load_gazetteer
from model.store import ModelStore

# News says what it is about at the top. Further down, only the names of headings are looked for.
LEAD_WORDS, READ_WORDS = 300, 900
_TITLE_CHARACTERS, _BODY_CHARACTERS = 500, 10 * READ_WORDS
_OPENING_WORDS = 40
_NEIGHBOURS = 30
_ADDRESS = re.compile(r"https?://\S+")

MATCH = np.dtype(
    [(name, np.int32) for name in ("text", "heading", "kind", "source", "acronym")]
    + [("key", np.uint32)]
    + [(name, np.int32) for name in ("position", "length", "capitalised", "in_proper_name", "in_title", "in_lead")]
)


@dataclass(frozen=True)
class Reading:
    leads: list[Text]
    lengths: np.ndarray  # words in the title and in what was read of the body
    terms: Terms  # of the lead
    opening_terms: Terms  # of the title and the first sentence or so
    matches: np.ndarray  # of `MATCH`
    matched_words: list[str]
    concepts: Terms  # the matched headings and their parents, as if they were words
    vectors: np.ndarray
    opening_vectors: np.ndarray
    centroids: csr_array  # texts by headings, like the rest
    votes: csr_array
    close_votes: csr_array
    nearest: np.ndarray  # the similarity of the nearest MEDLINE record

    def __len__(self) -> int:
        return len(self.leads)

    @property
    def has_words(self) -> np.ndarray:
        return self.vectors.any(axis=1) | np.isin(np.arange(len(self)), self.matches["text"])


@dataclass(frozen=True)
class Reader:
    table: HeadingTable
    matcher: Matcher
    vectors: vectors.Vectors
    centroids: centroid.Centroids
    neighbours: neighbours.NeighbourIndex
    from_centroids: csr_array
    from_neighbours: csr_array

    @classmethod
    def load(cls, store: ModelStore, vocabulary: Vocabulary) -> Self:
        word_vectors = vectors.Vectors.load(store.path(vectors.PART))
        centroids = centroid.Centroids.load(store.path(centroid.PART))
        index = neighbours.NeighbourIndex.load(store.path(neighbours.PART))
        table = HeadingTable(vocabulary, word_vectors)
        return cls(
            table,
            Matcher(table.headings, load_lexicon(store.home), load_synonyms()),
            word_vectors,
            centroids,
            index,
            table.renumbering(centroids.uis),
            table.renumbering(index.uis),
        )

    def read(self, texts: Sequence[Text], leave_out: np.ndarray | None = None) -> Reading:
        """`leave_out` names, for each text, a MEDLINE record that must not count as its neighbour."""
        leads, openings, lengths, rows, written = [], [], [], [], []
        for number, text in enumerate(texts):
            title = " ".join(text.title[:_TITLE_CHARACTERS].split())
            body = " ".join(_ADDRESS.sub("", text.body[: 2 * _BODY_CHARACTERS]).split())[:_BODY_CHARACTERS]
            words = body.removeprefix(title + " ").split(" ", READ_WORDS)[:READ_WORDS]
            lead = Text(title, " ".join(words[:LEAD_WORDS]))
            leads.append(lead)
            openings.append(Text(title, " ".join(words[:_OPENING_WORDS])))
            lengths.append((len(title.split()), len(words)))
            for in_title, in_lead, matches in self._matches(lead, " ".join(words[LEAD_WORDS:])):
                rows += [
                    (number, heading, Kind.NESTED if nested and kind < Kind.NESTED else kind, source, acronym, key + nested & 0xFFFFFFFF,
                     position, length, capitalised, proper, in_title, in_lead)
                    for (heading, kind, source, acronym, key), position, length, nested, capitalised, proper, _ in matches
                ]  # fmt: skip
                written += [match.words for match in matches]
        matches = np.array(rows, MATCH)
        terms, opening_terms = count_terms(leads), count_terms(openings)
        nearest = self.neighbours.nearest(terms, _NEIGHBOURS, leave_out)
        return Reading(
            leads,
            np.array(lengths, np.float32),
            terms,
            opening_terms,
            matches,
            written,
            self._concepts(matches, len(texts)),
            self.vectors.embed(terms),
            self.vectors.embed(opening_terms),
            self.centroids.similarities(terms, 300) @ self.from_centroids,
            self.neighbours.votes(nearest) @ self.from_neighbours,
            self.neighbours.votes(nearest, power=10) @ self.from_neighbours,
            nearest.max(axis=1).toarray(),
        )

    def _matches(self, lead: Text, rest: str) -> list[tuple[bool, bool, list[Match]]]:
        title, body = self.matcher.find(lead.title), self.matcher.find(lead.body)
        for mention in load_gazetteer().mentions(lead):
            before = max(0, mention.start - len(lead.title))
            position = lead.body.count(" ", 0, before)
            for step, ui in enumerate(mention.place.uis):
                if ui in self.table.number_of:
                    # The narrowest heading around a town is used far more than the country around that.
                    sense = Sense(
                        self.table.number_of[ui], Kind.PLACE, Source.HINT, False, zlib.crc32(f"{ui}{step}".encode())
                    )
                    (body if before else title).append(Match(sense, position, 1, False, False, False, mention.words))
        return [(True, True, title), (False, True, body), (False, False, self.matcher.find(rest))]

    def _concepts(self, matches: np.ndarray, texts: int) -> Terms:
        used = matches[(matches["in_lead"] == 1) & (matches["kind"] != Kind.VARIANT)]
        weights = (1 + used["in_title"] + (used["position"] < _OPENING_WORDS)).astype(np.float32)
        counts = csr_array((weights, (used["text"], used["heading"])), shape=(texts, len(self.table)))
        broader = counts @ self.table.parents
        counts = counts + with_values(broader, np.ceil(broader.data / 3))
        rows, hashes = row_numbers(counts), self.table.hashes[counts.indices]
        order = np.lexsort((hashes, rows))
        return Terms(texts, rows[order].astype(np.int32), hashes[order], counts.data[order].astype(np.int32))
