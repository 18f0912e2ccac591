"""The archive's format: creating it, and bringing an older one up to date."""

import uuid
from pathlib import Path

import duckdb

from pipeline.archive.file import ArchiveError, Cursor, completed, connect, copied, plain_errors

SCHEMA = Path(__file__).parent / "schema"
BACKUPS = "backups"

# To change the format, change the schema and append the SQL that takes the format before it there.
MIGRATIONS: list[str] = []


def current_version() -> int:
    return 1 + len(MIGRATIONS)


def create(path: Path) -> None:
    with completed(path) as partial, connect(partial) as connection:
        connection.execute("BEGIN")
        for script in sorted(SCHEMA.glob("*.sql")):
            connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("CREATE TABLE format (version INTEGER NOT NULL, id VARCHAR NOT NULL)")
        connection.execute(f"INSERT INTO format VALUES ({current_version()}, '{uuid.uuid4().hex}')")
        connection.execute("COMMIT")


def checked_version(path: Path) -> int:
    """Only reads, because opening a file for writing already changes it."""
    with connect(path, read_only=True) as connection, plain_errors(path):
        try:
            [(version,)] = connection.execute("SELECT version FROM format").fetchall()
        except (duckdb.CatalogException, duckdb.BinderException, ValueError):
            raise ArchiveError(f"{path} is not a newsmesh archive or backup.") from None
    if version > current_version():
        raise ArchiveError(
            f"{path} was written by a newer newsmesh (format {version}; this one reads up to {current_version()}). "
            "It has not been touched. Upgrade newsmesh to open it."
        )
    return version


def migrate(connection: Cursor, path: Path, version: int) -> None:
    """Backs up, then takes all steps in one transaction."""
    backup = path.parent / BACKUPS / f"format-{version}.duckdb"
    backup.parent.mkdir(exist_ok=True)
    with completed(backup) as partial, copied(connection, partial):
        pass
    try:
        with plain_errors(path), connection.cursor() as cursor:
            cursor.execute("USE archive; BEGIN")
            for step in MIGRATIONS[version - 1 :]:
                cursor.execute(step)
            cursor.execute(f"UPDATE format SET version = {current_version()}")
            cursor.execute("COMMIT")
    except duckdb.Error as error:
        raise ArchiveError(f"Could not bring {path} up to date, and left it as it was: {error}") from error
