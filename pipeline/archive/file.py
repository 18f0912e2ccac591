"""The archive as a file: opening it, making and copying it so that a kill leaves no half, and its faults in words."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from model.errors import NewsmeshError

Cursor = duckdb.DuckDBPyConnection

CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "500MB",
    "threads": min(os.cpu_count() or 1, 4),  # each needs its share of that memory
}
# Changing one text rewrites the texts of its whole row group, which at the default size takes seconds.
ROW_GROUP_SIZE = 16_384
FULL = re.compile(r"No space left|Disk quota exceeded|File too large|not enough space|disk is full", re.IGNORECASE)
IN_USE = re.compile(r"Could not set lock|used by another process|file handle conflict|already open", re.IGNORECASE)


class ArchiveError(NewsmeshError):
    """The archive or a backup cannot be read or written."""


class DiskFullError(ArchiveError):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"The disk that holds {folder} is full, so nothing more can be saved. What was saved before is safe. "
            "Free some space and try again; a running server carries on by itself."
        )


class InUseError(ArchiveError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is open in another program. Stop the newsmesh server, or that program, first.")


def connect(path: Path, read_only: bool = False) -> Cursor:
    """The file is attached, because only then can its row groups be given a size."""
    connection = duckdb.connect(config=CONFIG | {"temp_directory": f"{path}.tmp"})
    with plain_errors(path):
        connection.execute("SET GLOBAL TimeZone = 'UTC'")
        _attach(connection, path, "archive", read_only)
        return connection.execute("USE archive")


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Puts faults of the disk and the file into words. A fault in a query is a bug, and passes."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        if FULL.search(str(error)):
            raise DiskFullError(path.parent) from error
        if isinstance(error, duckdb.Error) and IN_USE.search(str(error)):
            raise InUseError(path) from error
        if isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.SerializationException):
            raise ArchiveError(f"Cannot use {path}. If it is damaged, restore a backup. {error}") from error
        raise


@contextmanager
def completed(path: Path) -> Iterator[Path]:
    """A name to write a database under. It becomes `path` only once it is whole."""
    partial = path.with_name(f"{path.name}.partial")
    remove(partial)
    try:
        with plain_errors(path):
            yield partial
            if log_of(partial).exists():  # closing could not move the log into the file, and says nothing of it
                raise DiskFullError(path.parent)
            partial.chmod(0o600)  # watches hold the addresses of webhooks
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            log_of(path).unlink(missing_ok=True)  # that of an earlier file would be replayed into this one
            partial.replace(path)
    finally:
        remove(partial)


@contextmanager
def copied(cursor: Cursor, target: Path) -> Iterator[str]:
    """Copies one moment of the cursor's database to a new file, which stays attached under the name yielded."""
    name = f"copy_{uuid.uuid4().hex}"
    _attach(cursor, target, name)
    try:
        cursor.execute(f"COPY FROM DATABASE archive TO {name}")
        yield name
    finally:
        cursor.execute(f"DETACH {name}")


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    log_of(path).unlink(missing_ok=True)


def _attach(cursor: Cursor, path: Path, name: str, read_only: bool = False) -> None:
    quoted = str(path.absolute()).replace("'", "''")
    options = "READ_ONLY" if read_only else f"ROW_GROUP_SIZE {ROW_GROUP_SIZE}"
    cursor.execute(f"ATTACH '{quoted}' AS {name} (TYPE duckdb, {options})")
