"""Trains fusion. Every network learns from evidence that was drawn without the text that it describes, so that it
meets in training what it will meet in use.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Fold:
    """Some of the records, with the candidates that the other records propose for them."""

    records: list[Record]
    proposer: Proposer
    candidates: Candidates

    @property
    def health(self) -> np.ndarray:
        return np.array([record.health is not False for record in self.records])

    def right(self, texts: np.ndarray, headings: np.ndarray, major: bool = False) -> np.ndarray:
        labels = [(record.major or ()) if major else record.mesh for record in self.records]
        return self.proposer.table.indicator(labels)[texts, headings] > 0


def train_fusion(
    records: Sequence[Record], store: ModelStore, vocabulary: Vocabulary, folder: Path, progress: Callable[[str], None]
) -> None:
    """Write fusion's weights into `folder`. The centroids, neighbours and vectors of `store` serve as evidence."""
    labelled = sum(bool(record.mesh) for record in records)
    if labelled < MIN_EXAMPLES:
        raise NewsmeshError(
            f"Training fusion takes at least {MIN_EXAMPLES} texts with headings, and there are {labelled}."
        )
    if len(records) > MAX_EXAMPLES:
        records = random.Random(0).sample(list(records), MAX_EXAMPLES)
    reader = Reader.load(store, vocabulary)
    progress(f"Reading {len(records):,} texts")
    reading = _read(reader, records)
    folds = _folds(reader, records, reading, progress)
    examples = Examples.learn(records, reading, np.arange(len(records)), reader.table)
    progress("Learning to weigh each candidate")
    first_pass = _first_pass(folds)
    progress("Learning to weigh candidates among one another")
    shortlists = [
        shortlist(fold.proposer, fold.candidates, network.log_odds(fold.candidates.features))
        for fold, network in zip(folds, first_pass.networks, strict=True)
    ]
    second_pass, cutoff = _second_pass(folds, shortlists, major=False)
    major, major_cutoff = _second_pass(folds, shortlists, major=True)
    health = _health(folds, shortlists)
    Weights(examples, first_pass, second_pass, major, health, cutoff, major_cutoff, True).save(folder / PART)


def _read(reader: Reader, records: Sequence[Record]) -> Reading:
    """A MEDLINE record must not find itself among its neighbours."""
    row_of = {str(pmid): row for row, pmid in enumerate(reader.neighbours.ids.tolist())}
    own_rows = np.array([row_of.get(record.id, -1) if record.medline else -1 for record in records])
    return reader.read([record.text for record in records], own_rows)


def _folds(reader: Reader, records: Sequence[Record], reading: Reading, progress: Callable[[str], None]) -> list[Fold]:
    # Texts on one topic go into one fold, since tomorrow's news will be on topics that the examples lack.
    topics = KMeans(len(records) // _TEXTS_IN_TOPIC, n_init=1, random_state=0).fit_predict(reading.vectors)
    folds = []
    for number in range(_FOLDS):
        progress(f"Gathering evidence, part {number + 1} of {_FOLDS}")
        own = topics % _FOLDS == number
        proposer = Proposer(reader, Examples.learn(records, reading, np.flatnonzero(~own), reader.table))
        held_out = [records[row] for row in np.flatnonzero(own)]
        folds.append(Fold(held_out, proposer, proposer.propose(_read(reader, held_out))))
    return folds


def _first_pass(folds: list[Fold]) -> Committee:
    """A network for each fold, trained on the other folds."""
    parts = []
    for fold in folds:
        rows = fold.health[fold.candidates.texts]
        parts.append(
            (fold.candidates.features[rows], fold.right(fold.candidates.texts, fold.candidates.headings)[rows])
        )
    networks = []
    for number in range(len(folds)):
        features, right = map(np.concatenate, zip(*parts[:number], *parts[number + 1 :], strict=True))
        networks.append(Network.train(features, right, (96, 32), rounds=5, penalty=1e-4, seed=number))
    return Committee(networks)


def _second_pass(folds: list[Fold], shortlists: list[Shortlist], major: bool) -> tuple[Committee, float]:
    """The networks that score a shortlist, and the cut-off that gives them their best F1."""
    parts, wanted = [], 0
    for fold, best in zip(folds, shortlists, strict=True):
        texts = np.indices(best.headings.shape)[0].ravel()
        rows = (fold.health & [not major or record.major is not None for record in fold.records])[texts]
        parts.append((best.features[rows], fold.right(texts, best.headings.ravel(), major)[rows]))
        wanted += sum(len((record.major or ()) if major else record.mesh) for record in fold.records)
    features, right = map(np.concatenate, zip(*parts, strict=True))
    committee = Committee(
        [Network.train(features, right, (96, 32), rounds=6, penalty=3e-4, seed=seed) for seed in range(3)]
    )
    scores = probability(committee.log_odds(features))
    order = np.argsort(-scores)
    f1 = 2 * np.cumsum(right[order]) / (np.arange(1, len(order) + 1) + wanted)
    return committee, float(f1.max() / 2)  # the best cut-off for calibrated scores (Lipton and others, 2014)


def _health(folds: list[Fold], shortlists: list[Shortlist]) -> Committee:
    health = np.concatenate([fold.health for fold in folds])
    if health.all():
        return Committee([])
    summaries = np.concatenate([best.summaries for best in shortlists])
    return Committee([Network.train(summaries, health, (32,), rounds=15, penalty=1e-3, seed=seed) for seed in range(3)])
