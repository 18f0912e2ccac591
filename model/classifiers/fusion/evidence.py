"""The words of a text that speak for a heading: those that matched it, or else those nearest to it in meaning."""

from collections.abc import Sequence

import numpy as np

from model.classifiers.base import Text
from model.classifiers.fusion.matching import Kind
from model.classifiers.fusion.reading import Reader, Reading
from model.classifiers.fusion.vectors import unit
from model.classifiers.fusion.words import WORD
from model.features import count_terms

_MOST_MATCHES, _MOST_NEAR_WORDS = 6, 3
_NEAR = 0.25
_NEARLY_AS_NEAR = 0.75  # as the nearest word


def find_evidence(reader: Reader, reading: Reading, assigned: Sequence[Sequence[int]]) -> list[list[tuple[str, ...]]]:
    """For each text, the words behind each of its assigned headings."""
    ends = np.searchsorted(reading.matches["text"], np.arange(len(reading) + 1)).tolist()
    evidence = [_matched(reading, slice(ends[text], ends[text + 1]), assigned[text]) for text in range(len(reading))]
    unexplained = {
        text: list(dict.fromkeys(WORD.findall(f"{lead.title} {lead.body}")))
        for text, lead in enumerate(reading.leads)
        if not all(evidence[text])
    }
    row_of = {word: row for row, word in enumerate({word for words in unexplained.values() for word in words})}
    vectors = unit(
        reader.vectors.features.counts(count_terms([Text("", word) for word in row_of])) @ reader.vectors.terms
    )
    for text, words in unexplained.items():
        own = vectors[[row_of[word] for word in words]]
        for place, heading in enumerate(assigned[text]):
            evidence[text][place] = evidence[text][place] or _nearest(words, own @ reader.table.vectors[heading])
    return evidence


def _matched(reading: Reading, rows: slice, headings: Sequence[int]) -> list[tuple[str, ...]]:
    found: dict[int, dict[str, None]] = {heading: {} for heading in headings}
    matches = reading.matches[rows]
    # Far down a text, a hint such as "bill" or "star" is more often chance than evidence.
    matches = matches[np.isin(matches["heading"], headings) & (matches["in_lead"] | (matches["kind"] == Kind.NAME))]
    for first, last, heading, kind in matches[["first", "last", "heading", "kind"]].tolist():
        found[heading][reading.towns[first] if kind == Kind.PLACE else reading.words.written(first, last)] = None
    return [tuple(found[heading])[:_MOST_MATCHES] for heading in headings]


def _nearest(words: list[str], nearness: np.ndarray) -> tuple[str, ...]:
    bar = max(_NEAR, _NEARLY_AS_NEAR * nearness.max(initial=0))
    return tuple(words[row] for row in np.argsort(-nearness, kind="stable")[:_MOST_NEAR_WORDS] if nearness[row] >= bar)
