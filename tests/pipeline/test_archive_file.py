import os
import resource
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from model.mesh import lexicon, vocabulary
from pipeline.archive import versions
from pipeline.archive.backup import USER_FILES, backup, daily_backup, restore
from pipeline.archive.database import FILE_NAME, RESTORED_NAME, Archive
from pipeline.archive.file import ArchiveError, DiskFullError, InUseError
from pipeline.archive.files import file_feed
from pipeline.query import topic_file
from pipeline.signals import priority_list

NOW = datetime(2026, 3, 18, 9, tzinfo=UTC)


def query(archive, sql):
    with archive.read() as cursor:
        return cursor.execute(sql).fetchall()


def names(home):
    with closing(Archive(home)) as archive:
        return [name for (name,) in query(archive, "SELECT name FROM feeds ORDER BY id")]


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def add_bulk(archive, rows=20_000):
    with archive.write() as cursor:
        cursor.execute(f"INSERT INTO places SELECT 1, md5(random()::VARCHAR) FROM range({rows})")


@contextmanager
def disk_full_at(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_nested_write_fails_with_the_outer_one(archive):
    with pytest.raises(ZeroDivisionError), archive.write():
        file_feed(archive, "a", "general")
        raise ZeroDivisionError
    assert query(archive, "FROM feeds") == []


def test_a_creation_that_was_killed_is_started_again(tmp_path):
    (tmp_path / f"{FILE_NAME}.partial").write_bytes(b"half a header")
    (tmp_path / f"{FILE_NAME}.partial.wal").write_bytes(b"half a log")
    assert names(tmp_path) == []
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_a_newer_archive_is_refused_untouched_even_with_an_open_log(tmp_path):
    Archive(tmp_path).close()
    script = "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); c.execute('UPDATE format SET version = 99')"
    subprocess.run([sys.executable, "-c", f"{script}; os._exit(0)", tmp_path / FILE_NAME], check=True)
    before = snapshot(tmp_path)
    with pytest.raises(ArchiveError, match="newer newsmesh"):
        Archive(tmp_path)
    assert len(before) == 2 and snapshot(tmp_path) == before


def test_a_second_process_is_told_that_the_archive_is_in_use(archive):
    script = "import pathlib, sys; from pipeline.archive.database import Archive; Archive(pathlib.Path(sys.argv[1]))"
    run = subprocess.run([sys.executable, "-c", script, archive.home], capture_output=True, text=True)
    assert "is open in another program" in run.stderr


def test_a_migration_backs_up_first_and_is_all_or_nothing(archive, monkeypatch):
    file_feed(archive, "a", "general")
    archive.close()
    steps = ["ALTER TABLE feeds ADD COLUMN colour VARCHAR DEFAULT 'red'", "SELECT no_such_thing"]
    monkeypatch.setattr(versions, "MIGRATIONS", steps)
    with pytest.raises(ArchiveError, match="left it as it was"):
        Archive(archive.home)

    steps[1] = "CREATE TABLE extra AS SELECT 1"
    with closing(Archive(archive.home)) as migrated:
        assert query(migrated, "SELECT name, colour, version FROM feeds, format, extra") == [("a", "red", 3)]
    with duckdb.connect(archive.home / "backups" / "format-1.duckdb", read_only=True) as old:
        assert old.execute("SELECT name, version FROM feeds, format").fetchall() == [("a", 1)]


@pytest.mark.parametrize(("failing", "rows"), [("log", 20_000), ("checkpoint", 20_000), ("checkpoint", 1_000)])
def test_a_full_disk_gives_a_message_and_the_archive_goes_on_once_there_is_room(archive, failing, rows):
    """A large write goes straight to the file, and a small one reaches it with a later checkpoint."""
    if failing == "checkpoint":
        with archive.cursor() as cursor:
            cursor.execute("SET GLOBAL checkpoint_threshold = '500KB'")
    saved = 0
    with disk_full_at(archive.path.stat().st_size + 2_000_000):
        with pytest.raises(DiskFullError, match="is full"):
            while True:
                add_bulk(archive, rows)
                saved += rows
        [(readable,)] = query(archive, "SELECT count(*) FROM places")
    assert saved and readable in (saved, saved + rows)
    add_bulk(archive)
    archive.close()
    with closing(Archive(archive.home)) as again:
        assert query(again, "SELECT count(*) FROM places") == [(readable + 20_000,)]


def test_a_backup_that_fills_the_disk_leaves_nothing_and_harms_nothing(archive, tmp_path):
    add_bulk(archive, 200_000)
    (folder := tmp_path / "small disk").mkdir()
    with disk_full_at(1_000_000), pytest.raises(DiskFullError):
        backup(archive, folder)
    assert list(folder.iterdir()) == []
    add_bulk(archive)
    assert backup(archive, folder).exists()


def test_closing_interrupts_a_long_read(archive):
    started, ended = threading.Event(), []

    def read():
        with pytest.raises(duckdb.Error) as error, archive.read() as cursor:
            started.set()
            cursor.execute("SELECT sum(hash(range)) FROM range(100000000000)").fetchall()
        ended.append(error)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    started.wait()
    thread.join(0.1)
    archive.close()
    thread.join(10)
    assert ended and names(archive.home) == []


def test_a_backup_taken_during_writes_holds_one_moment(archive, tmp_path):
    stop = threading.Event()

    def write():
        while not stop.is_set():
            with archive.write() as cursor:
                cursor.execute("INSERT INTO places VALUES (nextval('article_ids'), 'Kent')")
                cursor.execute("INSERT INTO tags VALUES (currval('article_ids'), 'D008457', 1, true)")

    thread = threading.Thread(target=write)
    thread.start()
    try:
        thread.join(0.2)
        saved = backup(archive, tmp_path / "o'clock.backup")
    finally:
        stop.set()
        thread.join()
    assert restore(tmp_path / "elsewhere", saved) is None
    with closing(Archive(tmp_path / "elsewhere")) as restored:
        [(places, highest)] = query(restored, "SELECT count(*), max(article) FROM places")
        assert query(restored, "SELECT count(*) FROM tags") == [(places,)] and places
        with restored.write() as cursor:
            assert cursor.execute("SELECT nextval('article_ids')").fetchall()[0][0] > highest


def test_restore_brings_back_tables_and_files_and_keeps_what_it_replaces(archive):
    home = archive.home
    file_feed(archive, "before", "general")
    (home / "lexicon.txt").write_text("jab = Vaccination")
    (home / "token").write_text("sesame-0123456789")
    tables = query(archive, "SHOW TABLES")
    saved = backup(archive)
    file_feed(archive, "after", "general")
    (home / "lexicon.txt").write_text("changed")
    (home / "topics.txt").write_text("added")
    with pytest.raises(InUseError):
        restore(home, saved)
    archive.close()

    kept = restore(home, saved)
    assert b"sesame" not in saved.read_bytes() and (home / "token").exists()
    assert (home / "lexicon.txt").read_text() == "jab = Vaccination" and not (home / "topics.txt").exists()
    assert (kept / "lexicon.txt").read_text() == "changed"
    with closing(Archive(home)) as restored:
        assert restored.id != archive.id and query(restored, "SHOW TABLES") == tables
    assert names(home) == ["before"]
    restore(home, kept / FILE_NAME)
    assert names(home) == ["before", "after"]


@pytest.mark.parametrize("damage", ["cut", "overwritten", "text", "empty", "other database"])
def test_a_damaged_backup_changes_nothing(archive, tmp_path, damage):
    add_bulk(archive, 100_000)
    saved = backup(archive, tmp_path)
    archive.close()
    whole = saved.read_bytes()
    half = len(whole) // 2
    if damage == "other database":
        saved.unlink()
        duckdb.connect(saved).close()
    else:
        overwritten = whole[:half] + os.urandom(99) + whole[half + 99 :]
        saved.write_bytes({"cut": whole[:half], "overwritten": overwritten, "text": b"hello", "empty": b""}[damage])
    before = snapshot(archive.home)
    with pytest.raises(ArchiveError, match=r"damaged|not a newsmesh"):
        restore(archive.home, saved)
    assert snapshot(archive.home) == before


def test_a_damaged_archive_is_named_and_can_be_restored(archive):
    file_feed(archive, "a", "general")
    saved = backup(archive)
    archive.close()
    archive.path.write_bytes(b"\0" * 20_000)
    with pytest.raises(ArchiveError, match="restore a backup"):
        Archive(archive.home)
    restore(archive.home, saved)
    assert names(archive.home) == ["a"]


def test_a_restore_killed_between_its_two_renames_is_finished(archive):
    file_feed(archive, "a", "general")
    archive.close()
    shutil.move(archive.path, archive.home / RESTORED_NAME)
    assert names(archive.home) == ["a"]


def test_backups_carry_every_file_that_users_edit():
    assert set(USER_FILES) == {module.FILE_NAME for module in (lexicon, vocabulary, topic_file, priority_list)}


def test_a_backup_overwrites_nothing(archive):
    with pytest.raises(ArchiveError, match="already there"):
        backup(archive, archive.path)
    with pytest.raises(ArchiveError, match="Cannot write"):
        backup(archive, archive.home / "no folder" / "backup")


def test_daily_backups_keep_the_last_few_and_leave_others_alone(archive):
    assert daily_backup(archive, 2, NOW) is None  # nothing to lose yet
    file_feed(archive, "a", "general")
    assert daily_backup(archive, 0, NOW) is None
    by_hand = backup(archive)
    made = [daily_backup(archive, 2, NOW + timedelta(hours=12 * half)) for half in range(6)]
    assert [path is not None for path in made] == [True, False] * 3
    assert set(by_hand.parent.iterdir()) == {by_hand, made[2], made[4]}
