"""Backups. Each is one DuckDB file: the archive's tables, and one more with the files that users edit."""

import shutil
import threading
import uuid
from datetime import datetime
from pathlib import Path

import duckdb

from pipeline.archive.database import FILE_NAME, RESTORED_NAME, Archive
from pipeline.archive.file import ArchiveError, DiskFullError, InUseError, completed, connect, copied, log_of
from pipeline.archive.versions import BACKUPS, checked_version
from pipeline.clock import utc_now

# The token and the lock are not among these, nor are trained models and indexes, which can be made again.
USER_FILES = ("lexicon.txt", "topics.txt", "priority-diseases.txt", "mesh.tsv.gz")
SPARE_BYTES = 50_000_000  # a backup must leave the archive room to go on

_one_at_a_time = threading.Lock()


def backup(archive: Archive, path: Path | None = None) -> Path:
    """Writes one moment of the archive to a new file, or into a folder, while reading and writing go on."""
    path = (path or _folder(archive.home)).expanduser().resolve()
    try:
        with _one_at_a_time:
            if path.is_dir():
                path = _unused(path, f"newsmesh-{utc_now():%Y-%m-%d-%H%M%S}", ".duckdb")
            if path.exists() or path.name == RESTORED_NAME:
                raise ArchiveError(f"{path} is already there. Choose another name for the backup.")
            if shutil.disk_usage(path.parent).free < (needed := archive.path.stat().st_size + SPARE_BYTES):
                raise ArchiveError(f"The disk is too full for a backup in {path.parent}: it needs {needed >> 20:,} MB.")
            with completed(path) as partial, archive.cursor() as cursor, copied(cursor, partial) as copy:
                cursor.execute(f"CREATE TABLE {copy}.user_files (name VARCHAR NOT NULL, content BLOB NOT NULL)")
                for file in _user_files(archive.home):
                    cursor.execute(f"INSERT INTO {copy}.user_files VALUES (?, ?)", [file.name, file.read_bytes()])
    except OSError as error:
        raise ArchiveError(f"Cannot write the backup {path}: {error.strerror}.") from None
    return path


def daily_backup(archive: Archive, kept: int, now: datetime) -> Path | None:
    """Makes today's backup unless it is there, then deletes all but the last few. Call it as often as you like."""
    path = archive.home / BACKUPS / f"daily-{now:%Y-%m-%d}.duckdb"
    if not kept or path.exists():
        return None
    with archive.read() as cursor:
        # An archive that was lost and made anew must not push the good backups out.
        if not cursor.execute("SELECT 1 FROM feeds LIMIT 1").fetchall():
            return None
    with _one_at_a_time:
        for abandoned in _folder(archive.home).glob("*.partial*"):
            if abandoned.is_file():
                abandoned.unlink()
    backup(archive, path)
    older = sorted(set(path.parent.glob("daily-????-??-??.duckdb")) - {path}, reverse=True)
    for old in older[kept - 1 :]:
        old.unlink()
    return path


def restore(home: Path, path: Path) -> Path | None:
    """Puts a backup in the archive's place. Returns the folder that now holds what was replaced, if anything was."""
    archive = home / FILE_NAME
    if not path.is_file():
        raise ArchiveError(f"There is no backup at {path}.")
    if archive.exists() and path.samefile(archive):
        raise ArchiveError(f"{path} is the archive itself. Backups are in {home / BACKUPS}.")
    home.mkdir(parents=True, exist_ok=True)
    _check_closed(archive)
    files = _unpack(path, home / RESTORED_NAME)

    # An archive that was set aside carries no files, and then those in the data folder stay.
    replaced = _user_files(home) if files is not None else []
    kept = None
    if archive.exists() or replaced:
        kept = _unused(_folder(home), f"replaced-{utc_now():%Y-%m-%d-%H%M%S}")
        kept.mkdir()
        for file in (archive, log_of(archive), *replaced):
            if file.exists():
                shutil.move(file, kept / file.name)
    for name, content in files or []:
        if name in USER_FILES:
            (home / name).write_bytes(content)
    Archive(home).close()  # takes the restored file's place, and migrates it if need be
    return kept


def _unpack(path: Path, target: Path) -> list[tuple[str, bytes]] | None:
    """Copying reads every block and tests its checksum, so a damaged backup is found before anything is replaced."""
    try:
        checked_version(path)
        with completed(target) as partial, connect(path, read_only=True) as source, copied(source, partial) as copy:
            source.execute(f"UPDATE {copy}.format SET id = ?", [uuid.uuid4().hex])
            source.execute(f"DROP TABLE IF EXISTS {copy}.user_files")
            if ("user_files",) not in source.execute("SHOW TABLES").fetchall():
                return None
            return source.execute("SELECT name, content FROM user_files").fetchall()
    except (DiskFullError, InUseError):
        raise
    except (ArchiveError, duckdb.Error) as error:
        if isinstance(error, ArchiveError) and error.__cause__ is None:
            raise
        raise ArchiveError(f"{path} is damaged or is no newsmesh backup. Nothing was changed.") from error


def _check_closed(archive: Path) -> None:
    try:
        if archive.exists():
            connect(archive, read_only=True).close()
    except InUseError:
        raise
    except (ArchiveError, duckdb.Error):
        pass  # a damaged archive is what a restore is for


def _user_files(home: Path) -> list[Path]:
    return [home / name for name in USER_FILES if (home / name).is_file()]


def _folder(home: Path) -> Path:
    (home / BACKUPS).mkdir(exist_ok=True)
    return home / BACKUPS


def _unused(folder: Path, stem: str, suffix: str = "") -> Path:
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
