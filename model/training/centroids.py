"""Trains centroids in two passes over a corpus of any size: one chooses the terms, and one adds up the records."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from model.classifiers.base import Text
from model.classifiers.centroid import Centroids, CentroidSums, Hierarchy
from model.errors import NewsmeshError
from model.features import Features, Frequencies, Terms, count_terms
from model.matrices import load_arrays, pack, save_arrays, unpack
from model.mesh.vocabulary import Vocabulary
from model.training.executors import Runner
from model.training.options import Options, Progress
from model.training.spool import Corpus, Shard

# A word that a million records do not hold twice is too rare to be among the heaviest of any centroid.
TERM_SAMPLE = 1_000_000
_COUNTED_TERMS = 5_000_000


def train_centroids(
    corpus: Corpus,
    vocabulary: Vocabulary,
    options: Options,
    runner: Runner,
    scratch: Path,
    progress: Progress,
    base: Centroids | None = None,
) -> Centroids:
    """With `base`, the corpus is added to those centroids."""
    features = _choose_features(corpus.sample(TERM_SAMPLE), runner, progress)
    if base:
        features = base.features.extended(features)
    hierarchy = Hierarchy.of(vocabulary, options.leave_out)
    setup = scratch / "setup.npz"
    save_arrays(setup, features.pack() | {"uis": np.array(hierarchy.uis, "S")} | pack("upward", hierarchy.upward))

    sums = CentroidSums.resumed(base, features, hierarchy.uis) if base else None
    tasks = [(batch, setup, "major" if options.major_only else "mesh") for batch in corpus.batches()]
    done = 0
    progress("Adding up centroids", done, len(corpus))
    for batch_sums in runner.map(_add_up, tasks):
        sums = sums + batch_sums if sums else batch_sums
        progress("Adding up centroids", done := done + batch_sums.records, len(corpus))
    centroids = sums and sums.finish(features, hierarchy.uis, options.min_records)
    if not centroids or not centroids.uis:
        kind = "major heading" if options.major_only else "heading"
        raise NewsmeshError(f"No {kind} has the {options.min_records} records with text that a centroid needs.")
    return centroids


def _choose_features(sample: Corpus, runner: Runner, progress: Progress) -> Features:
    total = Frequencies.of(count_terms([]))
    progress("Choosing terms", 0, len(sample))
    for frequencies in runner.map(_count, [(batch,) for batch in sample.batches()]):
        total = (total + frequencies).commonest(_COUNTED_TERMS)
        progress("Choosing terms", total.texts, len(sample))
    return total.features()


def _count(batch: Sequence[Shard]) -> Frequencies:
    return Frequencies.of(_terms(batch))


def _add_up(batch: Sequence[Shard], setup: Path, column: str) -> CentroidSums:
    features, hierarchy = _read_setup(setup)
    labels = (uis or () for shard in batch for uis in shard.read([column])[column].to_pylist())
    return CentroidSums.of(features.tfidf(_terms(batch)), hierarchy.memberships(labels))


def _terms(batch: Sequence[Shard]) -> Terms:
    tables = (shard.read(["title", "body"]).to_pydict() for shard in batch)
    return count_terms([text for table in tables for text in map(Text, table["title"], table["body"])])


@lru_cache(maxsize=1)
def _read_setup(path: Path) -> tuple[Features, Hierarchy]:
    arrays = load_arrays(path)
    return Features.unpack(arrays), Hierarchy(arrays["uis"].astype(str).tolist(), unpack("upward", arrays))
