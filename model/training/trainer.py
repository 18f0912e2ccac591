"""What `newsmesh train` does: which parts a method has, and which records each learns from."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from model.classifiers import centroid, cooccurrence, health, neighbours, transformer
from model.classifiers.siblings import classifier as siblings
from model.corpora.files import list_files
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.mesh.vocabulary import FILE_NAME, Vocabulary, load_vocabulary
from model.store import ModelStore
from model.training.centroids import train_centroids
from model.training.executors import Runner, dask_runner, local_runner
from model.training.options import Options, Progress, no_progress
from model.training.spool import Corpus, Spooled, spool

FEWEST_TO_REPLACE = 1000  # a part learnt from fewer records is surely worse than the one that it would replace
NEARLY_AS_MANY = 0.9  # the same corpus again, less some deletions or updates, must not be added to itself
MOST_ADDED_NEIGHBOURS = 10_000  # every search pays for the size of the index
_SMALL_BYTES = 8 << 20  # below this, starting worker processes takes longer than the work


@dataclass(frozen=True, slots=True)
class Trained:
    part: str
    records: int
    added: bool = False  # to the part in use, rather than in its place


@dataclass(frozen=True, slots=True)
class Outcome:
    parts: list[Trained]
    unknown: frozenset[str]  # headings in the records that the MeSH in use lacks
    held_out: list[Record]


def train(
    paths: Sequence[Path], method: str | None, home: Path, options: Options, progress: Progress = no_progress
) -> Outcome:
    """Train the method's parts and put them to use. Without a method, teach `fusion` what the records hold."""
    store = ModelStore(home)
    with store.new_model() as folder:
        return train_parts(paths, method, replace(store, draft=folder), options, progress)


def check_method(method: str | None) -> None:
    if method not in _RECIPES:
        raise NewsmeshError(f"There is no method {method!r}. Choose one of: {', '.join(filter(None, _RECIPES))}.")
    if method == "transformer":
        transformer.require_torch()


def train_parts(
    paths: Sequence[Path], method: str | None, store: ModelStore, options: Options, progress: Progress
) -> Outcome:
    """Write the parts into the store's draft."""
    check_method(method)
    vocabulary, files = load_vocabulary(store.home), list_files(paths)
    options = replace(options, leave_out=tuple(_branches(options.leave_out, vocabulary)))
    with _scratch(store, options) as scratch, _runner(files, options) as runner:
        spooled = spool(files, scratch, runner, progress)
        if not spooled.medline + spooled.news:
            raise NewsmeshError("The files hold no record with headings.")
        spooled, held_out = _split_years(spooled, options.sample) if options.hold_out_latest_year else (spooled, [])
        run = _Run(spooled, store, vocabulary, options, runner, scratch, progress)
        for step in _RECIPES[method]:
            step(run)
        return Outcome(run.trained, spooled.unknown, held_out)


def _split_years(spooled: Spooled, most: int) -> tuple[Spooled, list[Record]]:
    corpus = spooled.medline + spooled.news
    latest = corpus.latest_year()
    medline, news = (part.of_years(range(1800, latest)) for part in (spooled.medline, spooled.news))
    if not medline + news:
        raise NewsmeshError("To hold out a year, the records must give their year, and be of at least two years.")
    return replace(spooled, medline=medline, news=news), corpus.of_years(range(latest, latest + 1)).sample(
        most
    ).records()


def _branches(names: Sequence[str], vocabulary: Vocabulary) -> Iterator[str]:
    for name in names:
        if re.fullmatch(r"[A-NVZ](\d\d(\.\d{3})*)?", name.strip().upper()):
            yield name.strip().upper()
        elif heading := vocabulary.find(name):
            yield from heading.tree_numbers
        else:
            raise NewsmeshError(f"{name!r} is no branch of MeSH. Give a letter (Z), a tree number (L01) or a heading.")


@contextmanager
def _scratch(store: ModelStore, options: Options) -> Iterator[Path]:
    # By default it lies in the draft, so the next run clears away what a killed one left.
    if options.scratch:
        options.scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="spool-", dir=options.scratch or store.draft) as scratch:
        if store.home and (store.home / FILE_NAME).exists():
            shutil.copy(store.home / FILE_NAME, scratch)
        yield Path(scratch).resolve()


@contextmanager
def _runner(files: Sequence[Path], options: Options) -> Iterator[Runner]:
    small = sum(file.stat().st_size for file in files) < _SMALL_BYTES
    workers = options.workers or (1 if small else min(os.cpu_count() or 1, 8))
    with dask_runner(options.scheduler) if options.scheduler else local_runner(workers) as runner:
        yield runner


@dataclass
class _Run:
    spooled: Spooled
    store: ModelStore
    vocabulary: Vocabulary
    options: Options
    runner: Runner
    scratch: Path
    progress: Progress
    trained: list[Trained] = field(default_factory=list)

    def teach(self) -> None:
        """A large corpus gives new centroids. A small one, such as corrections, joins the centroids and neighbours."""
        corpus = self.spooled.medline + self.spooled.news
        self._centroids(corpus)
        if self.trained[-1].added:
            records = corpus.sample(MOST_ADDED_NEIGHBOURS).records()
            index = neighbours.NeighbourIndex.load(self.store.path(neighbours.PART))
            index.extended(records).save(self._new(neighbours.PART, len(records), added=True))

    def centroids(self) -> None:
        self._centroids(self._literature)

    def neighbours(self) -> None:
        self.progress("Indexing neighbours", 0, None)
        path = self._replacing(neighbours.PART, self._sample)
        neighbours.NeighbourIndex.train(self._sample).save(path)

    def siblings(self) -> None:
        from model.classifiers.siblings.training import Examples, train_siblings

        self.progress("Finding each record's neighbours", 0, None)
        index = neighbours.NeighbourIndex.load(self.store.path(neighbours.PART))
        model = train_siblings(Examples.of(self._sample, index, self.vocabulary), self.options.learner, self.progress)
        model.save(self._new(siblings.PART, len(self._sample)))

    def cooccurrence(self) -> None:
        path = self._replacing(cooccurrence.PART, self._sample)
        cooccurrence.CooccurrenceGraph.train(self._sample, self.vocabulary).save(path)

    def transformer(self) -> None:
        from model.training.finetune import fine_tune

        encoder = fine_tune(self._sample, self.vocabulary, self.options.fine_tuning, self.progress)
        encoder.save(self._new(transformer.PART, len(self._sample)))

    def health(self) -> None:
        if any(record.health is False for record in self._news):
            # Some abstracts among the health news keep the filter from turning research papers away.
            records = self._news + self.spooled.medline.sample(len(self._news) // 3).records()
            path = self._replacing(health.PART, self._news)
            health.HealthFilter.train(records).save(path)

    def fusion(self) -> None:
        """The re-ranker learns from news if there is any. MEDLINE records first replace the parts that it draws on."""
        from model.classifiers.fusion import training, weights

        if self.spooled.medline and not self.trained:
            self.centroids()
            self.neighbours()
        records = self._news or self._sample
        folder = self._replacing(weights.PART, records).parent
        training.train_fusion(records, self.store, self.vocabulary, folder, lambda stage: self.progress(stage, 0, None))

    def _centroids(self, corpus: Corpus) -> None:
        base = None
        if not self.options.fresh and self.store.path(centroid.PART).exists():
            base = centroid.Centroids.load(self.store.path(centroid.PART))
            experiment = self.options.major_only or self.options.leave_out
            if self.options.fresh is None and (experiment or len(corpus) >= NEARLY_AS_MANY * base.records):
                base = None
        found = train_centroids(corpus, self.vocabulary, self.options, self.runner, self.scratch, self.progress, base)
        found.save(self._new(centroid.PART, len(corpus), added=base is not None))

    @property
    def _literature(self) -> Corpus:
        """The papers' methods learn from MEDLINE, and from news only where there is nothing else."""
        return self.spooled.medline or self.spooled.news

    @cached_property
    def _sample(self) -> list[Record]:
        return self._literature.sample(self.options.sample).records()

    @cached_property
    def _news(self) -> list[Record]:
        return self.spooled.news.sample(self.options.sample).records()

    def _replacing(self, part: str, records: Sequence[Record]) -> Path:
        if len(records) < FEWEST_TO_REPLACE and not self.options.fresh:
            raise NewsmeshError(
                f"{len(records)} records are too few to replace {part}. Leave out --method to add them to the model "
                "in use, or give --fresh to replace it all the same."
            )
        return self._new(part, len(records))

    def _new(self, part: str, records: int, added: bool = False) -> Path:
        assert self.store.draft
        self.trained.append(Trained(part, records, added))
        return self.store.draft / part


_RECIPES: dict[str | None, tuple[Callable[[_Run], None], ...]] = {
    None: (_Run.teach,),
    "fusion": (_Run.fusion,),
    "centroid": (_Run.centroids,),
    "exemplar": (_Run.neighbours,),
    "siblings": (_Run.neighbours, _Run.siblings),
    "cooccurrence": (_Run.neighbours, _Run.cooccurrence),
    "transformer": (_Run.transformer,),
    "all": (_Run.centroids, _Run.neighbours, _Run.siblings, _Run.cooccurrence, _Run.health, _Run.fusion),
}
