import os
import socket
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.classifiers import centroid, neighbours
from model.classifiers.base import Text
from model.corpora.files import read_records
from model.errors import NewsmeshError
from model.features import count_terms
from model.mesh.vocabulary import load_vocabulary
from model.store import ModelStore
from model.training import executors, spool
from model.training.executors import Runner, local_runner
from model.training.options import Options, no_progress
from model.training.trainer import Trained, train
from tests.model.samples import (
    DIABETES,
    FRANCE,
    HUMANS,
    INFECTIONS,
    MEASLES,
    MUMPS,
    RUBELLA,
    literature,
    small_home,
    write_lines,
    write_xml,
)

FRESH = Options(fresh=True)
RECORDS = literature()


@pytest.fixture
def home(tmp_path):
    small_home(tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def files(tmp_path):
    return [write_xml(tmp_path / f"pubmed26n000{n}.xml.gz", RECORDS[n * 50 : n * 50 + 50]) for n in range(4)]


def centroids_of(home):
    return centroid.Centroids.load(ModelStore(home).path(centroid.PART))


def cosines(centroids, body):
    return dict(zip(centroids.uis, centroids.similarities(count_terms([Text("", body)])).toarray()[0], strict=True))


@pytest.mark.parametrize("shard_records", [30_000, 60])
def test_a_centroid_is_the_mean_of_its_own_and_its_descendants_records(home, files, monkeypatch, shard_records):
    monkeypatch.setattr(spool, "SHARD_RECORDS", shard_records)
    train(files, "centroid", home, FRESH)
    found = centroids_of(home)
    vectors = found.features.tfidf(count_terms([record.text for record in RECORDS])).toarray()
    [query] = found.features.tfidf(count_terms([Text("", "rash and jaw swelling")])).toarray()
    for ui, under in ((MUMPS, {MUMPS}), (INFECTIONS, {MEASLES, MUMPS, RUBELLA})):
        mean = vectors[[bool(under.intersection(record.mesh)) for record in RECORDS]].mean(axis=0)
        mean[np.argsort(mean)[: -centroid.CENTROID_TERMS]] = 0
        assert cosines(found, "rash and jaw swelling")[ui] == pytest.approx(
            query @ mean / np.linalg.norm(mean), abs=0.002
        )


@pytest.mark.parametrize(
    ("choice", "gone"),
    [({"major_only": True}, {FRANCE, HUMANS}), ({"leave_out": ("z", "Mumps", "C18")}, {FRANCE, MUMPS})],
)
def test_minor_headings_or_branches_can_be_left_out(home, files, choice, gone):
    train(files, "centroid", home, Options(**choice))
    assert {heading.ui for heading in load_vocabulary(home)} - set(centroids_of(home).uis) == gone


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.lists(st.integers(1, 6), max_size=5), st.lists(st.integers(1, 6), max_size=2)), max_size=3)
)
def test_streaming_applies_revisions_and_deletions_as_reading_in_memory_does(edits):
    with TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "SHARD_RECORDS", 2)
        folder, sources = Path(name), iter(RECORDS)
        paths = [
            write_xml(folder / f"{n}.xml", [replace(next(sources), id=str(pmid)) for pmid in pmids], deleted)
            for n, (pmids, deleted) in enumerate(edits)
        ]
        streamed = spool.spool(paths, folder, Runner(), no_progress).medline.records()
        assert sorted(streamed, key=str) == sorted(read_records(paths, load_vocabulary()), key=str)


def test_corrections_are_added_to_the_model_in_use(home, files, tmp_path):
    train(files, "exemplar", home, FRESH)
    train(files, "centroid", home, FRESH)
    before = cosines(centroids_of(home), "glucose pump")
    rows = [{"id": n, "title": "Chipmunk cheeks", "text": f"day {n}", "mesh_ui": [MUMPS, "D000099999"]} for n in (1, 2)]
    for _ in range(2):
        outcome = train([write_lines(tmp_path / "corrections.jsonl", rows)], None, home, Options())

    assert outcome.parts == [Trained(centroid.PART, 2, added=True), Trained(neighbours.PART, 2, added=True)]
    assert outcome.unknown == {"D000099999"}
    assert cosines(centroids_of(home), "glucose pump")[DIABETES] == pytest.approx(before[DIABETES], abs=0.01)
    learnt = cosines(centroids_of(home), "chipmunk cheeks")
    assert max(learnt, key=learnt.get) == MUMPS
    index = neighbours.NeighbourIndex.load(ModelStore(home).path(neighbours.PART))
    assert len(index.ids) == len(RECORDS) + 2
    votes = index.votes(index.nearest(count_terms([Text("", "chipmunk"), Text("", "koplik")]), 5)).toarray()
    assert votes[:, [index.uis.index(MUMPS), index.uis.index(MEASLES)]] == pytest.approx(np.eye(2))


def test_much_the_same_corpus_again_replaces_the_centroids(home, files, tmp_path):
    train(files, "centroid", home, FRESH)
    outcome = train([*files, write_xml(tmp_path / "update.xml", [], deleted=["1"])], None, home, Options())
    assert outcome.parts == [Trained(centroid.PART, len(RECORDS) - 1)]


def test_a_few_records_do_not_replace_a_part_unasked(home, files):
    with pytest.raises(NewsmeshError, match="200 records are too few"):
        train(files, "exemplar", home, Options())
    assert ModelStore(home).names() == ["bundled"]


def test_a_model_takes_effect_only_when_whole_and_can_be_given_up(home, files):
    store = ModelStore(home)
    versions = [store.version()]
    for method in ("centroid", "exemplar"):
        train(files, method, home, FRESH, lambda *_: versions.append(store.version()))
        assert len(set(versions[-2:])) == 1
        assert store.version() not in versions
        versions.append(store.version())
    assert store.parts(store.name()) == [centroid.PART, neighbours.PART]

    files[0].write_bytes(files[0].read_bytes()[:-10])
    with pytest.raises(NewsmeshError, match="pubmed26n0000"):
        train(files, "centroid", home, FRESH)
    assert store.version() == versions[-1]
    assert len(store.names()) == 3

    latest = store.go_back()
    store.go_back()
    assert store.version() == versions[0]
    with pytest.raises(NewsmeshError, match="no earlier one"):
        store.go_back()
    store.activate(latest)
    assert store.version() == versions[-1]


def test_two_trainings_do_not_run_in_one_data_folder(home, files):
    with ModelStore(home).new_model(), pytest.raises(NewsmeshError, match="is being trained"):
        train(files, "centroid", home, FRESH)


def test_the_latest_year_and_undated_records_are_kept_from_training(home, tmp_path):
    path = write_xml(tmp_path / "all.xml", [*RECORDS, replace(RECORDS[0], id="999", year=None)])
    outcome = train([path], "centroid", home, replace(FRESH, hold_out_latest_year=True))
    assert outcome.held_out == [record for record in RECORDS if record.year == 2022]
    assert centroids_of(home).records == sum(record.year < 2022 for record in RECORDS)


def trained_bytes(files, home, **choices):
    train(files, "centroid", home, replace(FRESH, **choices))
    return ModelStore(home).path(centroid.PART).read_bytes()


def test_worker_processes_give_the_same_file(home, files):
    assert trained_bytes(files, home, workers=2) == trained_bytes(files, home, workers=1)


def test_a_dead_worker_process_is_reported():
    with pytest.raises(NewsmeshError, match="worker process died"), local_runner(2) as runner:
        list(runner.map(os._exit, [(1,)]))


def test_a_dask_cluster_gives_the_same_file(home, files):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert trained_bytes(files, home, scheduler=cluster.scheduler_address) == trained_bytes(files, home)


@pytest.mark.parametrize("scheme", ["tcp", "nonsense"])
def test_a_scheduler_that_is_not_there_is_reported(home, files, monkeypatch, scheme):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused, pytest.raises(NewsmeshError, match="No Dask scheduler answers"):
        unused.bind(("127.0.0.1", 0))
        trained_bytes(files, home, scheduler=f"{scheme}://127.0.0.1:{unused.getsockname()[1]}")
