"""Everything that the report says about one classifier on one labelled set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model.classifiers.base import Classifier, Tagging
from model.corpora.records import Record
from model.evaluation.majors import MajorRanking, major_scores, rank_majors
from model.evaluation.scores import (
    Pair,
    Tally,
    depth_tally,
    exploded,
    heading_pairs,
    ignored_headings,
    tally_by_heading,
)
from model.evaluation.sweep import CUTOFFS, Sweep
from model.mesh.vocabulary import Vocabulary
from model.training.options import Progress, no_progress

# The NewsMeSH paper's five. A text is on a topic if its reference headings lie under one heading of every group.
TOPICS: dict[str, list[tuple[str, ...]]] = {
    "Mental health": [("Mental Health", "Mental Disorders", "Mental Health Services")],
    "Diabetes": [("Diabetes Mellitus",)],
    "Coronavirus": [("Coronavirus", "Coronavirus Infections")],
    "Childhood obesity": [("Obesity",), ("Pediatric Obesity", "Child", "Adolescent", "Infant")],
    "Children in care": [
        ("Foster Home Care", "Child, Foster", "Child, Institutionalized", "Child Protective Services", "Orphanages")
    ],
}
TOPIC_DEPTHS = (1, 2, 3, 4)
WORST_HEADINGS = 25
_BATCH = 256


@dataclass(frozen=True, slots=True)
class TopicResult:
    name: str
    texts: int
    exact: Tally
    by_depth: tuple[Tally, ...]


@dataclass(frozen=True, slots=True)
class Analysis:
    all_headings: Sweep
    major_headings: Sweep
    major_ranking: MajorRanking
    topics: list[TopicResult]
    worst: list[tuple[str, Tally]]  # heading ids, by how many errors they cause


def tag_records(
    classifier: Classifier, records: Sequence[Record], cutoff: float | None = None, progress: Progress = no_progress
) -> Iterator[Tagging]:
    for start in range(0, len(records), _BATCH):
        batch = records[start : start + _BATCH]
        yield from classifier.classify([record.text for record in batch], cutoff)
        progress("Tagging" if cutoff is None else "Trying cut-offs", start + len(batch), len(records))


def analyse(
    classifier: Classifier,
    records: Sequence[Record],
    taggings: Sequence[Tagging],
    vocabulary: Vocabulary,
    progress: Progress = no_progress,
) -> Analysis:
    """`taggings` are the classifier's through its own cut-off."""
    all_headings, major_headings, rankings = Sweep(vocabulary), Sweep(vocabulary), []
    for record, tagging in zip(records, tag_records(classifier, records, CUTOFFS[0], progress), strict=True):
        ignored = ignored_headings(record)
        found = [heading for heading in tagging.headings if tagging.health and heading.ui not in ignored]
        all_headings.add(found, set(record.mesh) - ignored)
        if record.major is not None:
            major_headings.add([heading for heading in found if heading.major], record.major)
            rankings.append((record, major_scores(record, tagging)))

    pairs = heading_pairs(records, taggings)
    faulty = [(ui, tally) for ui, tally in tally_by_heading(pairs).items() if tally.errors]
    worst = sorted(faulty, key=lambda item: -item[1].errors)[:WORST_HEADINGS]
    return Analysis(
        all_headings, major_headings, rank_majors(rankings), topic_results(records, pairs, vocabulary), worst
    )


def topic_results(records: Sequence[Record], pairs: Sequence[Pair], vocabulary: Vocabulary) -> list[TopicResult]:
    reached = [exploded(vocabulary, record.mesh) for record in records]
    topics = []
    for name, groups in TOPICS.items():
        wanted = [{heading.ui for heading in map(vocabulary.find, group) if heading} for group in groups]
        on_topic = [pair for pair, uis in zip(pairs, reached, strict=True) if all(uis & group for group in wanted)]
        by_depth = tuple(depth_tally(vocabulary, on_topic, depth) for depth in TOPIC_DEPTHS)
        topics.append(TopicResult(name, len(on_topic), Tally.of(on_topic), by_depth))
    return topics
