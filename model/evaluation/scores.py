"""The measures of a classifier against labelled records."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from model.classifiers.base import Tagging
from model.corpora.records import Record
from model.mesh.vocabulary import CHECK_TAGS, Vocabulary

SEARCH_SUPPORT = 5  # reference texts that a heading needs to count as a query

MEANINGS = {
    "exact": "Micro-averaged F1 over the headings themselves",
    "precision": "The share of the assigned headings that are right",
    "recall": "The share of the reference headings that are assigned",
    "depth3": "Micro-averaged F1 over tree numbers cut to depth 3, such as C18.452",
    "paper3": "The mean F1 of a text, where headings match if they share any tree number at depth 3",
    "search": f"The mean F1 of a search for a heading, over those that {SEARCH_SUPPORT} or more texts fall under",
    "major": "Micro-averaged F1 over major headings",
    "health": "F1 of the decision that a text is health news",
    "disease": "The share of the texts where the named disease, or a narrower heading, is assigned",
    "country": "The share of the texts where the named country, or a narrower heading, is assigned",
}

Pair = tuple[Set[str], Set[str]]  # what was assigned to one text, and what should have been


@dataclass(frozen=True, slots=True)
class Tally:
    right: int = 0
    assigned: int = 0
    expected: int = 0

    @classmethod
    def of(cls, pairs: Collection[Pair]) -> "Tally":
        return cls(
            sum(len(assigned & expected) for assigned, expected in pairs),
            sum(len(assigned) for assigned, _ in pairs),
            sum(len(expected) for _, expected in pairs),
        )

    @property
    def errors(self) -> int:
        return self.assigned + self.expected - 2 * self.right

    @property
    def precision(self) -> float:
        return self.right / max(self.assigned, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.expected, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.assigned + self.expected, 1)


@lru_cache(maxsize=1 << 18)
def cut_numbers(vocabulary: Vocabulary, ui: str, depth: int) -> frozenset[str]:
    """The heading's tree numbers cut to a depth as the NewsMeSH paper counts it: C is 1, C18 is 2, C18.452 is 3."""
    numbers = vocabulary[ui].tree_numbers if ui in vocabulary else ()
    return frozenset(number[0] if depth == 1 else ".".join(number.split(".")[: depth - 1]) for number in numbers)


def at_depth(vocabulary: Vocabulary, uis: Iterable[str], depth: int) -> set[str]:
    return {number for ui in uis for number in cut_numbers(vocabulary, ui, depth)}


def exploded(vocabulary: Vocabulary, uis: Iterable[str]) -> set[str]:
    """Every heading whose `[mh]` search finds a text with these headings."""
    return {above for ui in uis for above in _with_ancestors(vocabulary, ui)}


@lru_cache(maxsize=1 << 16)
def _with_ancestors(vocabulary: Vocabulary, ui: str) -> frozenset[str]:
    return frozenset({ui, *(vocabulary.ancestors(ui) if ui in vocabulary else ())})


def ignored_headings(record: Record) -> frozenset[str]:
    """Check tags count in MEDLINE, as they do in BioASQ, and not in news."""
    return frozenset() if record.medline else CHECK_TAGS


def heading_pairs(records: Sequence[Record], taggings: Sequence[Tagging]) -> list[Pair]:
    return [
        ({h.ui for h in tagging.headings} - ignored_headings(record), set(record.mesh) - ignored_headings(record))
        for record, tagging in zip(records, taggings, strict=True)
    ]


def depth_tally(vocabulary: Vocabulary, pairs: Iterable[Pair], depth: int) -> Tally:
    return Tally.of([(at_depth(vocabulary, a, depth), at_depth(vocabulary, e, depth)) for a, e in pairs])


def tally_by_heading(pairs: Iterable[Pair]) -> dict[str, Tally]:
    right, assigned, expected = Counter[str](), Counter[str](), Counter[str]()
    for mine, theirs in pairs:
        right.update(mine & theirs)
        assigned.update(mine)
        expected.update(theirs)
    return {ui: Tally(right[ui], assigned[ui], expected[ui]) for ui in sorted(assigned | expected)}


def paper_f1(vocabulary: Vocabulary, pairs: Iterable[Pair], depth: int = 3) -> float:
    """The paper's lenient measure: two headings match if they share any cut number. The mean over labelled texts."""
    scores = []
    for assigned, expected in pairs:
        if expected:
            mine, theirs = ({cut_numbers(vocabulary, ui, depth) for ui in side} for side in (assigned, expected))
            all_mine, all_theirs = at_depth(vocabulary, assigned, depth), at_depth(vocabulary, expected, depth)
            right = sum(not numbers.isdisjoint(all_theirs) for numbers in mine)
            missed = sum(numbers.isdisjoint(all_mine) for numbers in theirs if numbers)
            scores.append(Tally(right, len(mine), right + missed).f1)
    return fmean(scores or [0])


def search_f1(vocabulary: Vocabulary, pairs: Iterable[Pair]) -> float:
    tallies = tally_by_heading((exploded(vocabulary, a), exploded(vocabulary, e)) for a, e in pairs)
    return fmean([tally.f1 for tally in tallies.values() if tally.expected >= SEARCH_SUPPORT] or [0])


def score(records: Sequence[Record], taggings: Sequence[Tagging], vocabulary: Vocabulary) -> dict[str, float]:
    """Every measure that the records allow."""
    tagged = list(zip(records, taggings, strict=True))
    if any(record.must_find for record in records):
        return _shares_found(tagged, vocabulary)
    pairs = heading_pairs(records, taggings)
    exact = Tally.of(pairs)
    scores = {
        "exact": exact.f1,
        "precision": exact.precision,
        "recall": exact.recall,
        "depth3": depth_tally(vocabulary, pairs, 3).f1,
        "paper3": paper_f1(vocabulary, pairs),
        "search": search_f1(vocabulary, pairs),
    }
    if any(record.major for record in records):
        majors = [({h.ui for h in t.headings if h.major}, set(r.major)) for r, t in tagged if r.major is not None]
        scores["major"] = Tally.of(majors).f1
    if decisions := [(t.health, r.health) for r, t in tagged if r.health is not None]:
        mine, theirs = zip(*decisions, strict=True)
        scores["health"] = Tally(sum(map(all, decisions)), sum(mine), sum(theirs)).f1
    return scores


def _shares_found(tagged: Iterable[tuple[Record, Tagging]], vocabulary: Vocabulary) -> dict[str, float]:
    """For sets that name only a disease and a country: how often each, or a narrower heading, is assigned."""
    found: dict[str, list[bool]] = {}
    for record, tagging in tagged:
        reached = exploded(vocabulary, (heading.ui for heading in tagging.headings))
        for kind, ui in record.must_find:
            found.setdefault(kind, []).append(ui in reached)
    return {kind: fmean(hits) for kind, hits in found.items()}
