"""Decides which articles are copies of one report.

Reprints are cut from the bottom and get other footers, while a series of updates repeats its background at the
bottom. So both steps look at the opening: MinHash bands find candidates, and the words themselves decide.
"""

from dataclasses import dataclass
from datetime import timedelta
from zlib import crc32

import numpy as np

from pipeline.intake.records import Article
from pipeline.intake.wording import contained, keywords, shingles, words

WINDOW = timedelta(days=7)
BAND_WORDS = 120
BANDS = 12  # of two hashes each
OPENING_WORDS = 300
SHORT_WORDS = 12  # below this, a text says too little, and the title stands in for it

# Stored bands depend on these, so they are spelt out and not drawn from a generator that could change.
_MULTIPLIERS = np.array([pow(0x9E3779B97F4A7C15, power, 2**64) for power in range(1, 2 * BANDS + 1)], np.uint64)
_MIX = np.uint64(0xBF58476D1CE4E5B9)


def bands_of(title: str, text: str) -> list[int]:
    opening = _opening(title, text, BAND_WORDS)
    if len(opening) < 5:
        return []
    codes = np.array([crc32(word.encode(errors="replace")) for word in opening], np.uint64)
    triples = ((codes[:-2] * _MIX + codes[1:-1]) * _MIX + codes[2:]) * _MIX
    triples ^= triples >> np.uint64(31)
    least = (triples[:, None] * _MULTIPLIERS).min(axis=0)
    return (((least[::2] * _MIX + least[1::2]) * _MIX) >> np.uint64(33)).tolist()


@dataclass(frozen=True, slots=True)
class Opening:
    """What is compared of an article."""

    article: Article
    words: list[str]
    shingles: set[tuple[str, ...]]

    @classmethod
    def of(cls, article: Article) -> "Opening":
        opening = _opening(article.title, article.text, OPENING_WORDS)
        return cls(article, opening, shingles(opening))


def same_story(one: Opening, other: Opening) -> bool:
    return contained(one.shingles, other.shingles) >= 0.7 and (
        contained(keywords(one.article.title), keywords(other.article.title)) >= 0.6
    )


def _opening(title: str, text: str, limit: int) -> list[str]:
    opening = words(text, limit)
    return opening if len(opening) >= SHORT_WORDS else words(title, limit) + opening
