"""Importing, retagging and correcting, with the real tagger in a real worker."""

import csv
import shutil
from datetime import UTC, date, datetime

import pytest

from model.classifiers.base import Text
from model.errors import NotFoundError
from model.tables import AmbiguousDatesError
from pipeline.archive.corrections import correct, training_rows, undo_correction
from pipeline.intake import batches
from pipeline.intake.importing import import_file
from pipeline.intake.retag import retag
from pipeline.settings import Settings
from pipeline.workers import Workers

NOW = datetime(2026, 3, 18, tzinfo=UTC)
MEASLES, CHOLERA = "D008457", "D002771"
TEXT = "Doctors urged parents to have their children vaccinated against measles after {0} more caught measles."
ROWS = [(f"Measles outbreak: day {day}", TEXT.format(day), f"2024-03-{day:02}", "") for day in range(1, 13)]


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    with Workers(Settings(home=tmp_path_factory.mktemp("model"), workers=1)) as started:
        yield started


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ARTICLES", 4)


def table(folder, rows=ROWS):
    with (folder / "news.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Headline", "Body", "Date", "Link"), *rows])
    return folder / "news.csv"


def query(archive, sql):
    with archive.read() as cursor:
        return cursor.execute(sql).fetchall()


def everything(archive):
    return {name: query(archive, f"FROM {name} ORDER BY ALL") for (name,) in query(archive, "SHOW TABLES")}


def stop_after(count):
    def progress(done, total):
        if done >= count:
            raise InterruptedError

    return progress


def test_import_stores_tags_reports_and_changes_nothing_the_second_time(archive, workers, tmp_path):
    odd = [("", "", "2024-03-01", ""), ("No day", "x", "soon", ""), ("Undated", "", "", "javascript:alert(1)")]
    path = table(tmp_path, [*ROWS, *odd, ROWS[0], ("Stray", "x", "2004-03-01", "echo.example/stray")])
    report = import_file(archive, workers, path, kind="specialist")
    assert (report.rows, report.stored, report.known, report.bad, report.undated) == (17, 14, 1, 2, 1)
    assert [row.number for row in report.bad_rows] == [14, 15]
    assert query(archive, "SELECT origin, name, kind, followed FROM feeds") == [
        ("file", "news.csv", "specialist", False)
    ]
    assert query(archive, "SELECT first, last FROM coverage") == [(date(2024, 3, 1), date(2024, 3, 12))]
    assert query(archive, "SELECT bool_and(backlog), max(url) FROM articles") == [(True, "https://echo.example/stray")]
    assert query(archive, f"SELECT count(*) FROM tags WHERE heading = '{MEASLES}'") == [(12,)]

    before = everything(archive)
    for again in (path, shutil.copy(path, tmp_path / "copy of news.csv")):
        assert import_file(archive, workers, tmp_path / again, kind="specialist").stored == 0
        assert everything(archive) == before


def test_a_refused_file_leaves_no_trace(archive, workers, tmp_path):
    path = table(tmp_path, [*ROWS, ("Late", "x", "01/02/2024", "")])
    before = everything(archive)
    with pytest.raises(AmbiguousDatesError):
        import_file(archive, workers, path)
    assert everything(archive) == before
    assert import_file(archive, workers, path, day_first=True).stored == 13


def test_an_import_that_was_stopped_is_finished_by_running_it_again(archive, workers, tmp_path):
    with pytest.raises(InterruptedError):
        import_file(archive, workers, table(tmp_path), progress=stop_after(4))
    assert query(archive, "FROM coverage") == []
    report = import_file(archive, workers, table(tmp_path))
    assert (report.known, report.stored) == (4, 8) and len(query(archive, "FROM coverage")) == 1


def test_retagging_goes_newest_first_resumes_and_keeps_corrections(archive, workers, tmp_path):
    import_file(archive, workers, table(tmp_path))
    tags = query(archive, "SELECT article, heading FROM tags ORDER BY ALL")
    with archive.write() as cursor:
        cursor.execute("UPDATE articles SET model = 'old'; UPDATE tags SET heading = 'stale'")
    correct(archive, 12, MEASLES, False, NOW)
    correct(archive, 12, CHOLERA, True, NOW, major=True)
    [(revision,)] = query(archive, "SELECT max(revision) FROM articles")

    with pytest.raises(InterruptedError):
        retag(archive, workers, stop_after(4))
    assert query(archive, f"SELECT min(id), count(*) FROM articles WHERE revision > {revision}") == [(9, 4)]
    assert (retag(archive, workers), retag(archive, workers)) == (8, 0)
    assert query(archive, "SELECT article, heading FROM tags ORDER BY ALL") == tags
    [row] = training_rows(archive)
    assert row["health"] and MEASLES not in row["mesh_ui"] and CHOLERA in row["major_ui"]


def test_a_text_that_breaks_the_new_model_keeps_its_tags_and_is_not_tried_for_ever(
    archive, workers, tmp_path, monkeypatch
):
    class Unreadable:
        pass

    import_file(archive, workers, table(tmp_path, ROWS[:1]))
    tags = query(archive, "FROM tags ORDER BY ALL")
    with archive.write() as cursor:
        cursor.execute("UPDATE articles SET model = 'old'")
    monkeypatch.setattr(batches, "Text", lambda title, body: Text(title, Unreadable()))
    assert retag(archive, workers) == 0
    assert query(archive, "FROM tags ORDER BY ALL") == tags
    assert query(archive, "SELECT model FROM articles") == [(workers.model_version(),)]


def test_corrections_count_at_once_and_can_be_undone(archive, workers, tmp_path):
    import_file(archive, workers, table(tmp_path, ROWS[:1]))
    assigned, revision = query(archive, "SELECT heading FROM headings"), query(archive, "SELECT revision FROM articles")
    for (ui,) in assigned:
        correct(archive, 1, ui, True, NOW)
        correct(archive, 1, ui, False, NOW)
    assert query(archive, "FROM headings") == [] and query(archive, "SELECT revision FROM articles") > revision
    assert [(row["health"], row["mesh_ui"]) for row in training_rows(archive)] == [(False, [])]
    with archive.read() as cursor:
        assert cursor.execute("SELECT count(*) FROM corrections WHERE article = 1").fetchall() == [(len(assigned),)]
    undo_correction(archive, 1, MEASLES)
    assert query(archive, "SELECT heading FROM headings") == [(MEASLES,)]
    for article, ui in ((2, MEASLES), (1, "D0")):
        with pytest.raises(NotFoundError):
            correct(archive, article, ui, True, NOW)
