"""The way in to searching: keeps the indexes level with the archive, reads queries and finds their articles."""

import threading

from model.mesh.vocabulary import Vocabulary, load_vocabulary
from pipeline.archive import reading
from pipeline.archive.database import Archive
from pipeline.search.index import Index


class Searcher:
    """One for each open archive, shared by all threads."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._index = Index(load_vocabulary(archive.home))
        self._commits_seen = -1
        self._lock = threading.Lock()

    @property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self.archive.home)

    def index(self) -> Index:
        """The index with everything that has been committed. Hold on to it to get figures that agree."""
        with self._lock:
            commits, vocabulary = self.archive.commits, self.vocabulary
            new_mesh = vocabulary is not self._index.vocabulary
            if commits != self._commits_seen or new_mesh:
                with self.archive.read() as cursor:
                    if new_mesh or reading.latest_revision(cursor) != self._index.revision:
                        changes = reading.changes_since(cursor, self._index.revision)
                        self._index = self._index.after(changes, vocabulary)
                self._commits_seen = commits
            return self._index
