"""The rows in `feeds` that stand for imported files."""

from pipeline.archive.database import Archive

KINDS = ("general", "specialist", "official")


def file_feed(archive: Archive, name: str, kind: str) -> int:
    """A file of the same name is the same feed, so that a monthly export builds up one history."""
    with archive.write() as cursor:
        found = cursor.execute("SELECT id FROM feeds WHERE origin = 'file' AND url = ?", [name]).fetchall()
        insert = "INSERT INTO feeds (origin, url, name, kind, followed) VALUES ('file', $1, $1, $2, false) RETURNING id"
        return (found or cursor.execute(insert, [name, kind]).fetchall())[0][0]


def drop_if_empty(archive: Archive, feed: int) -> bool:
    """Forgets a file that holds no article of its own, such as a renamed copy of another."""
    with archive.write() as cursor:
        if cursor.execute("SELECT 1 FROM articles WHERE feed = ? LIMIT 1", [feed]).fetchall():
            return False
        for table, column in (("sightings", "feed"), ("coverage", "feed"), ("feeds", "id")):
            cursor.execute(f"DELETE FROM {table} WHERE {column} = ?", [feed])
        return True
