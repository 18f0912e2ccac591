"""TF-IDF of words and two-word phrases.

A text is read once, into `Terms`. Each part of a model carries its own `Features`, which turn the same `Terms` into
its own columns, so a part can be trained again without touching the others. Terms are 32-bit hashes of stems: a model
loads without building a dictionary, and holds no text.
"""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import Stemmer
from scipy.sparse import csr_array

from model.classifiers.base import Text
from model.matrices import Arrays, unit_rows, with_values

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can could
    d did do does doing during each for from further had has have having he her here hers him his how however i if in
    into is it its itself just ll m may me might more most much must my no nor not now of off on once only or other our
    out over own re s said same say says she should so some such t than that the their them then there these they this
    those through thus to too until up upon ve very was we were what when where whether which while who whom whose why
    will with within would you your""".split()  # noqa: SIM905
)
_BREAK = bytes(4)  # the hash 0 stands for punctuation, which no phrase crosses
_WORD_OR_STOP = re.compile(r"([^\W_]+)|[.,;:!?()\[\]|–—]")
_ACCENT = re.compile("[\u0300-\u036f]")


class _Memo(dict[str, bytes]):
    """A cache that starts again when it is full. It is twice as fast as `lru_cache`, which reorders on every hit."""

    def __init__(self, compute: Callable[[str], bytes], size: int) -> None:
        self._compute, self._size = compute, size

    def __missing__(self, key: str) -> bytes:
        if len(self) >= self._size:
            self.clear()
        value = self._compute(key)
        if len(key) <= 40:
            self[key] = value
        return value


def _hash_token(token: str) -> bytes:
    """The packed hashes of what stands between two spaces. Words have even hashes and phrases odd ones."""
    token = token.lower() if token.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", token)).lower()
    return _word_hash(token) if token.isalnum() else b"".join(map(_word_hash, _WORD_OR_STOP.findall(token)))


def _hash_word(word: str) -> bytes:
    if word in STOP_WORDS:
        return b""
    if not word or (word.isdigit() and len(word) > 2):
        return _BREAK
    # A stemmer must not be shared between threads, and a new one costs less than a lock.
    stem = Stemmer.Stemmer("english", 0).stemWord(word)
    return (zlib.crc32(stem.encode()) & 0xFFFFFFFE or 2).to_bytes(4, "little")


_hashes = _Memo(_hash_token, 400_000).__getitem__
_word_hash = _Memo(_hash_word, 200_000).__getitem__


@dataclass(frozen=True, slots=True)
class Terms:
    """How often each term occurs in each text of a batch, ordered by text and then by hash."""

    texts: int
    rows: np.ndarray
    hashes: np.ndarray
    counts: np.ndarray


def count_terms(texts: Sequence[Text], title_weight: int = 2) -> Terms:
    """The words and phrases of each text, with those of the title counted `title_weight` times."""
    packed = [
        (b"".join(map(_hashes, text.title.split())) + _BREAK) * title_weight
        + b"".join(map(_hashes, text.body.split()))
        + _BREAK
        for text in texts
    ]
    words = np.frombuffer(b"".join(packed), "<u4")
    rows = np.repeat(np.arange(len(texts), dtype=np.uint64) << np.uint64(32), [len(text) // 4 for text in packed])
    phrases = (words[:-1] * np.uint32(0x9E3779B1) + words[1:]) | np.uint32(1)
    is_word = words != 0
    keys = np.concatenate([(rows | words)[is_word], (rows[1:] | phrases)[is_word[:-1] & is_word[1:]]])
    keys, counts = np.unique(keys, return_counts=True)
    return Terms(len(texts), (keys >> np.uint64(32)).astype(np.int32), keys.astype(np.uint32), counts.astype(np.int32))


@dataclass(frozen=True, slots=True)
class Frequencies:
    """In how many texts each term occurs. Those of two batches add up, which is how training streams."""

    texts: int
    hashes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, terms: Terms) -> Self:
        return cls(terms.texts, *np.unique(terms.hashes, return_counts=True))

    def __add__(self, other: Self) -> "Frequencies":
        hashes, counts = np.append(self.hashes, other.hashes), np.append(self.counts, other.counts)
        order = np.argsort(hashes, kind="stable")
        hashes, starts = np.unique(hashes[order], return_index=True)
        return Frequencies(self.texts + other.texts, hashes, np.add.reduceat(counts[order], starts))

    def commonest(self, limit: int) -> "Frequencies":
        if len(self.hashes) <= limit:
            return self
        kept = np.sort(np.argsort(-self.counts, kind="stable")[:limit])
        return Frequencies(self.texts, self.hashes[kept], self.counts[kept])

    def features(self, min_words: int = 2, min_phrases: int = 5, limit: int = 1_000_000) -> "Features":
        """The words that occur in at least `min_words` texts and the phrases that occur in `min_phrases`."""
        kept = self.counts >= np.where(self.hashes & 1, min_phrases, min_words)
        chosen = Frequencies(self.texts, self.hashes[kept], self.counts[kept]).commonest(limit)
        return Features(chosen.hashes, (np.log((1 + self.texts) / (1 + chosen.counts)) + 1).astype(np.float16))


class Features:
    """The terms that one part of a model knows, with their inverse document frequencies."""

    def __init__(self, hashes: np.ndarray, idf: np.ndarray) -> None:
        self.hashes = hashes
        self.idf = idf.astype(np.float32)

    def __len__(self) -> int:
        return len(self.hashes)

    def counts(self, terms: Terms) -> csr_array:
        """A row for each text, with the counts of the terms that are known."""
        columns = np.searchsorted(self.hashes, terms.hashes)
        known = columns < len(self)
        known[known] = self.hashes[columns[known]] == terms.hashes[known]
        ends = np.searchsorted(terms.rows[known], np.arange(terms.texts + 1)).astype(np.int32)
        values = terms.counts[known].astype(np.float32)
        return csr_array((values, columns[known].astype(np.int32), ends), shape=(terms.texts, len(self)))

    def tfidf(self, terms: Terms) -> csr_array:
        """A row of unit length for each text, with weights (1 + log count) * idf."""
        counts = self.counts(terms)
        return unit_rows(with_values(counts, (1 + np.log(counts.data)) * self.idf[counts.indices]))

    def extended(self, other: "Features") -> "Features":
        """These terms and the other's. A term that is new here counts as rare."""
        hashes = np.union1d(self.hashes, other.hashes)
        idf = np.full(len(hashes), self.idf.max(initial=1))
        idf[np.searchsorted(hashes, self.hashes)] = self.idf
        return Features(hashes, idf)

    def pack(self, name: str = "features") -> dict[str, np.ndarray]:
        gaps = np.diff(self.hashes, prepend=np.uint32(0))
        return {f"{name}.gaps": gaps, f"{name}.idf": self.idf.astype(np.float16)}

    @classmethod
    def unpack(cls, arrays: Arrays, name: str = "features") -> Self:
        return cls(np.cumsum(arrays[f"{name}.gaps"], dtype=np.uint32), arrays[f"{name}.idf"])
