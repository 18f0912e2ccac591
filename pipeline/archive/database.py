"""Opens the DuckDB file, and hands out cursors for reading and transactions for writing."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

FILE_NAME = "archive.duckdb"
FORMAT_VERSION = 1
SCHEMA = Path(__file__).parent / "schema"

Cursor = duckdb.DuckDBPyConnection


class Archive:
    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        self._connection = duckdb.connect(
            home / FILE_NAME,
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "memory_limit": "700MB"},
        )
        self._connection.execute("SET GLOBAL TimeZone = 'UTC'")
        self._writer = threading.RLock()
        self._transaction: Cursor | None = None
        # Counts committed writes, so that a reader can tell at no cost that nothing has changed.
        self.commits = 0
        with self.write() as cursor:
            if not cursor.execute("SHOW TABLES").fetchall():
                for script in sorted(SCHEMA.glob("*.sql")):
                    cursor.execute(script.read_text(encoding="utf-8"))
                cursor.execute(
                    "CREATE TABLE format AS SELECT ? AS version, ? AS id", [FORMAT_VERSION, uuid.uuid4().hex]
                )
            # An index that was built from another archive, or from before a restore, has another id.
            self.id: str = cursor.execute("SELECT id FROM format").fetchall()[0][0]

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        """A cursor for this thread, whose queries all see the same moment."""
        with self._connection.cursor() as cursor:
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
            with self._connection.cursor() as cursor:
                cursor.execute("BEGIN")
                self._transaction = cursor
                try:
                    yield cursor
                finally:
                    self._transaction = None
                cursor.execute("COMMIT")
                self.commits += 1

    def close(self) -> None:
        with self._writer:
            self._connection.close()
