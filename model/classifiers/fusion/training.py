"""Trains fusion. Every network learns from evidence that was drawn without the text that it describes, so that it
meets in training what it will meet in use.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from model.classifiers.fusion.candidates import Candidates, Proposer
from model.classifiers.fusion.examples import Examples
from model.classifiers.fusion.network import Committee, Network, probability
from model.classifiers.fusion.reading import Reader, Reading
from model.classifiers.fusion.shortlist import Shortlist, shortlist
from model.classifiers.fusion.weights import PART, Weights
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

MIN_EXAMPLES = 200
MAX_EXAMPLES = 12_000  # the regressions take time with the cube of this, and memory with its square
_FOLDS = 5
_TEXTS_IN_TOPIC = 20
_BATCH = 128
_SNIPPET_WORDS = 30
# Half of the best F1 is the best cut-off for calibrated scores. New outlets reach a lower F1 than the examples do.
_CUTOFF_SHARE = 0.44


@dataclass(frozen=True)
class Batch:
    """Some records of one fold, with the candidates that the other folds propose for them."""

    fold: int
    records: Sequence[Record]
    proposer: Proposer
    candidates: Candidates

    def labelled(
        self, features: np.ndarray, texts: np.ndarray, headings: np.ndarray, major: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of those records that have headings, or major ones, and whether each row's heading is one."""
        labels = [_labels(record, major) for record in self.records]
        rows = np.array(list(map(bool, labels)))[texts]
        return features[rows], self.proposer.table.indicator(labels)[texts, headings][rows] > 0


def train_fusion(
    records: Sequence[Record], store: ModelStore, vocabulary: Vocabulary, folder: Path, progress: Callable[[str], None]
) -> None:
    """Write fusion's weights into `folder`. The centroids, neighbours and vectors of `store` serve as evidence."""
    if len(records) > MAX_EXAMPLES:
        records = random.Random(0).sample(list(records), MAX_EXAMPLES)
    if (labelled := sum(bool(record.mesh) for record in records)) < MIN_EXAMPLES:
        raise NewsmeshError(f"Training fusion takes at least {MIN_EXAMPLES} texts with headings, not {labelled}.")
    # The centroids were averaged from the MEDLINE records themselves, so they would look better than they are.
    uses_centroids = not any(record.medline for record in records)
    learns_health = sum(record.health is False for record in records) >= MIN_EXAMPLES // 4
    reader = Reader(store, vocabulary, uses_centroids)
    progress(f"Reading {len(records):,} texts")
    everything = [*records, *_snippets(records)] if learns_health else records
    reading = _read(reader, everything)
    batches = list(_batches(reader, everything, reading, progress))
    examples = Examples.learn(everything, reading, np.arange(len(everything)), reader.table)

    progress("Learning to weigh each candidate")
    first_pass = _first_pass(batches)
    progress("Learning to weigh candidates among one another")
    shortlists = [
        shortlist(batch.proposer, batch.candidates, first_pass.networks[batch.fold].log_odds(batch.candidates.features))
        for batch in batches
    ]
    second_pass, cutoff = _second_pass(batches, shortlists, major=False)
    knows_majors = sum(bool(record.major) for record in records) >= MIN_EXAMPLES // 4
    major, major_cutoff = _second_pass(batches, shortlists, major=True) if knows_majors else (second_pass, 1.0)
    health = _health(batches, shortlists) if learns_health else Committee([])
    Weights(examples, first_pass, second_pass, major, health, cutoff, major_cutoff, uses_centroids).save(folder / PART)


def _labels(record: Record, major: bool) -> Sequence[str]:
    return (record.major or ()) if major else record.mesh


def _snippets(records: Sequence[Record]) -> Iterator[Record]:
    """Articles cut to the length of a feed item. Without them, "short" would be learnt as a sign of health news."""
    for number, record in enumerate(records):
        words = record.body.removeprefix(record.title).split(maxsplit=4 * _SNIPPET_WORDS)
        if len(words) > 4 * _SNIPPET_WORDS and (record.health is False or number % 2):
            body = " ".join(words[: _SNIPPET_WORDS if number % 5 or not record.title else 0])
            yield replace(record, body=body, mesh=(), major=None)


def _read(reader: Reader, records: Sequence[Record]) -> Reading:
    """A MEDLINE record must not find itself among its neighbours."""
    pmids = [int(record.id) if record.medline and record.id.isdecimal() else -1 for record in records]
    indexed = np.flatnonzero(np.isin(reader.neighbours.ids, pmids))
    row_of = dict(zip(reader.neighbours.ids[indexed].tolist(), indexed.tolist(), strict=True))
    return reader.read([record.text for record in records], np.array([row_of.get(pmid, -1) for pmid in pmids]))


def _batches(
    reader: Reader, records: Sequence[Record], reading: Reading, progress: Callable[[str], None]
) -> Iterator[Batch]:
    # Texts on one topic go into one fold, since tomorrow's news will be on topics that the examples lack.
    topics = KMeans(len(records) // _TEXTS_IN_TOPIC, n_init=1, random_state=0).fit_predict(reading.vectors)
    topic_of = {record.id: topic for record, topic in zip(records[::-1], topics[::-1], strict=True)}
    order = np.argsort([topic_of[record.id] for record in records], kind="stable")  # a snippet goes with its article
    for fold, rows in enumerate(np.array_split(order, _FOLDS)):
        progress(f"Gathering evidence, part {fold + 1} of {_FOLDS}")
        proposer = Proposer(reader, Examples.learn(records, reading, np.setdiff1d(order, rows), reader.table))
        for start in range(0, len(rows), _BATCH):
            held_out = [records[row] for row in rows[start : start + _BATCH]]
            yield Batch(fold, held_out, proposer, proposer.propose(_read(reader, held_out)))


def _first_pass(batches: list[Batch]) -> Committee:
    """A network for each fold, trained on the other folds."""
    parts = [b.labelled(b.candidates.features, b.candidates.texts, b.candidates.headings) for b in batches]
    networks = []
    for fold in range(_FOLDS):
        others = (part for part, batch in zip(parts, batches, strict=True) if batch.fold != fold)
        features, right = map(np.concatenate, zip(*others, strict=True))
        networks.append(Network.train(features, right, (96, 32), rounds=5, penalty=1e-4, seed=fold))
    return Committee(networks)


def _second_pass(batches: list[Batch], shortlists: list[Shortlist], major: bool) -> tuple[Committee, float]:
    """The networks that score a shortlist, and their cut-off."""
    parts = [
        batch.labelled(best.features, np.indices(best.headings.shape)[0].ravel(), best.headings.ravel(), major)
        for batch, best in zip(batches, shortlists, strict=True)
    ]
    features, right = map(np.concatenate, zip(*parts, strict=True))
    committee = Committee([Network.train(features, right, (96, 32), rounds=6, penalty=2e-4, seed=s) for s in range(3)])
    hits = np.cumsum(right[np.argsort(-probability(committee.log_odds(features)))])
    wanted = sum(len(_labels(record, major)) for batch in batches for record in batch.records)
    return committee, float(_CUTOFF_SHARE * np.max(2 * hits / (np.arange(1, len(hits) + 1) + wanted)))


def _health(batches: list[Batch], shortlists: list[Shortlist]) -> Committee:
    health = np.array([record.health is not False for batch in batches for record in batch.records])
    summaries = np.concatenate([best.summaries for best in shortlists])
    return Committee([Network.train_linear(summaries, health)])
