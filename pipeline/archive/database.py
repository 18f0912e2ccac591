"""Opens the DuckDB file, and hands out cursors for reading and transactions for writing."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from pipeline.archive.file import ArchiveError, Cursor, connect, log_of, plain_errors
from pipeline.archive.versions import checked_version, create, current_version, migrate

__all__ = ["FILE_NAME", "RESTORED_NAME", "Archive", "Cursor"]

FILE_NAME = "archive.duckdb"
RESTORED_NAME = "restored.duckdb"  # a checked backup, in the moment before it takes the archive's place


class Archive:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / FILE_NAME
        self._writer = threading.RLock()
        self._transaction: Cursor | None = None
        self._opening = threading.RLock()
        self._cursors: set[Cursor] = set()
        self._closed = False
        # Counts committed writes, so that a reader can tell at no cost that nothing has changed.
        self.commits = 0
        self._prepare_file()
        version = checked_version(self.path)
        self._connection: Cursor | None = connect(self.path)
        try:
            if version < current_version():
                migrate(self._connection, self.path, version)
            # An index that was built from another archive, or from before a restore, has another id.
            self.id: str = self._connection.execute("SELECT id FROM format").fetchall()[0][0]
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        """A cursor for this thread, whose queries all see the same moment."""
        with self.cursor() as cursor:
            cursor.execute("BEGIN")
            yield cursor

    @contextmanager
    def write(self) -> Iterator[Cursor]:
        """One transaction, which a nested call joins.

        Writers take turns, because DuckDB fails conflicting ones instead of queueing them.
        """
        with self._writer:
            if self._transaction is not None:
                yield self._transaction
                return
            with self.cursor() as cursor:
                cursor.execute("BEGIN")
                self._transaction = cursor
                try:
                    yield cursor
                finally:
                    self._transaction = None
                cursor.execute("COMMIT")
                self.commits += 1

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        """A cursor outside any transaction."""
        with plain_errors(self.path):
            with self._opening:
                if self._closed:
                    raise ArchiveError("The archive has been closed, because newsmesh is stopping.")
                connection = self._connection = self._connection or connect(self.path)
                cursor = connection.cursor()
                self._cursors.add(cursor)
            try:
                yield cursor.execute("USE archive")
            except duckdb.Error as error:
                # After a failed checkpoint, as on a full disk, DuckDB refuses everything until it is opened again.
                broken = isinstance(error, duckdb.FatalException) or "has been invalidated" in str(error)
                with self._opening:
                    if broken and self._connection is connection:
                        self._disconnect()
                        self.commits += 1  # the last commit may have reached the log
                raise
            finally:
                with self._opening:
                    self._cursors.discard(cursor)
                with suppress(duckdb.ResourceInUseException):  # another thread is closing it
                    cursor.close()

    def close(self) -> None:
        """Waits for a write that is under way, and interrupts reads and backups."""
        with self._writer, self._opening:
            self._closed = True
            self._disconnect()

    def _disconnect(self) -> None:
        while self._connection is not None:
            try:
                self._connection.close()
                self._connection = None
            except duckdb.ResourceInUseException:
                for cursor in self._cursors:
                    with suppress(duckdb.Error):
                        cursor.interrupt()
                time.sleep(0.01)

    def _prepare_file(self) -> None:
        try:
            self.home.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ArchiveError(f"Cannot make the data folder {self.home}: {error.strerror}.") from None
        if self.path.exists():
            return
        if (self.home / RESTORED_NAME).exists():
            log_of(self.path).unlink(missing_ok=True)
            (self.home / RESTORED_NAME).replace(self.path)
        else:
            create(self.path)
