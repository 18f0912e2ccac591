"""The tantivy index of the articles' words. It lives in the data folder, and can always be rebuilt from the archive."""

import json
import logging
import shutil
import threading
from collections.abc import Callable
from typing import TypeVar

import tantivy

from model.errors import NewsmeshError
from model.mesh.vocabulary import Vocabulary, load_vocabulary
from pipeline.archive import reading
from pipeline.archive.database import Archive, Cursor
from pipeline.archive.file import FULL, DiskFullError
from pipeline.query.words import ANALYZER, prepared
from pipeline.search.index import Index

FOLDER = "words"
# Ids are read out in blocks, as a sum of one bit for each article. A float holds 52 bits exactly.
BLOCK = 52

_LAYOUT = 1  # raise it when the schema or the meaning of a word changes
_STATE_ID = 0  # no article has it; the document under it says what the index holds, and is committed with the rest
_WRITER_BYTES = 150_000_000

T = TypeVar("T")
log = logging.getLogger(__name__)


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("title", "text", "headings", "source"):
        builder.add_text_field(field, tokenizer_name="words")
    builder.add_unsigned_field("id", indexed=True, fast=True)
    builder.add_unsigned_field("bit", fast=True)
    builder.add_bytes_field("state", stored=True)
    return builder.build()


SCHEMA = _schema()


class WordIndex:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._folder = archive.home / FOLDER
        self._lock = threading.RLock()
        self._index: tantivy.Index | None = None
        self._writer: tantivy.IndexWriter | None = None  # kept open, so that it can merge in the background
        self._seen: tuple[int, Vocabulary] | None = None
        self._discards = 0

    def use(self, level: Index, work: Callable[[tantivy.Searcher], T]) -> T:
        """Run `work` on the words once they are as recent as `level`. A damaged index is rebuilt first."""
        discards = self._discards
        try:
            return work(self._current(level))
        except BaseException as error:
            if not _is_damage(error):
                raise
        with self._lock:
            if self._discards == discards:  # or else another thread has met the same damage
                log.warning("The word index in %s cannot be used, and is being rebuilt.", self._folder)
                self._discard()
            return work(self._current(level))

    def close(self) -> None:
        """Let merges finish, and release the folder."""
        with self._lock:
            if self._writer:
                self._writer.wait_merging_threads()
            self._index = self._writer = self._seen = None

    def _discard(self) -> None:
        self._index = self._writer = self._seen = None
        self._discards += 1
        shutil.rmtree(self._folder, ignore_errors=True)

    def _open(self) -> tantivy.Index:
        if self._index is None:
            self._folder.mkdir(exist_ok=True)
            self._index = tantivy.Index(SCHEMA, str(self._folder))
            self._index.register_tokenizer("words", ANALYZER)
            self._index.config_reader(reload_policy="manual")
        return self._index

    def _current(self, level: Index) -> tantivy.Searcher:
        """A full disk is no damage: throwing the index away would only leave more to write."""
        try:
            return self._searcher(level)
        except (ValueError, OSError) as error:
            if FULL.search(str(error)):
                raise DiskFullError(self._archive.home) from error
            raise

    def _searcher(self, level: Index) -> tantivy.Searcher:
        with self._lock:
            vocabulary = load_vocabulary(self._archive.home)
            if self._seen is None or self._seen[0] < level.revision or self._seen[1] is not vocabulary:
                with self._archive.read() as cursor:
                    self._catch_up(cursor, vocabulary)
                    self._seen = (reading.latest_revision(cursor), vocabulary)
            return self._open().searcher()

    def _catch_up(self, cursor: Cursor, vocabulary: Vocabulary) -> None:
        # Heading names are indexed as words, so another year's MeSH needs another index.
        origin, latest = [_LAYOUT, self._archive.id, vocabulary.year], reading.latest_revision(cursor)
        built_from, revision = self._state()
        if built_from == origin and revision < latest:
            self._write(cursor, vocabulary, revision, [origin, latest])
        documents = self._open().searcher().num_docs
        if built_from != origin or revision > latest or documents != reading.count_articles(cursor) + 1:
            if built_from:
                log.warning("The word index in %s does not match the archive, and is being rebuilt.", self._folder)
            self._discard()
            self._write(cursor, vocabulary, None, [origin, latest])

    def _state(self) -> tuple[list[object], int]:
        searcher = self._open().searcher()
        for _, address in searcher.search(tantivy.Query.term_query(SCHEMA, "id", _STATE_ID), 1).hits:
            origin, revision = json.loads(searcher.doc(address)["state"][0])
            return origin, revision
        return [], 0

    def _write(self, cursor: Cursor, vocabulary: Vocabulary, since: int | None, state: list[object]) -> None:
        """Index what has changed since a revision or, into an empty index, everything."""
        writer = self._open_writer()
        try:
            if since is not None:
                # By query, because deleting by term takes a number for a signed one, and so deletes nothing.
                stale = [_STATE_ID, *reading.deleted_since(cursor, since).tolist(), *reading.ids_since(cursor, since)]
                writer.delete_documents_by_query(tantivy.Query.term_set_query(SCHEMA, "id", stale))
            for article, title, text, source, headings in reading.texts_since(cursor, since or 0):
                document = tantivy.Document(title=prepared(title), text=prepared(text), source=prepared(source))
                for ui in headings:
                    document.add_text("headings", vocabulary.name(ui))
                document.add_unsigned("id", article)
                document.add_unsigned("bit", 1 << article % BLOCK)
                writer.add_document(document)
            marker = tantivy.Document()
            marker.add_unsigned("id", _STATE_ID)
            marker.add_bytes("state", json.dumps(state).encode())
            writer.add_document(marker)
            writer.commit()
        except BaseException:
            self._writer = None  # and with it what was not committed
            raise
        self._open().reload()

    def _open_writer(self) -> tantivy.IndexWriter:
        if self._writer is None:
            try:
                self._writer = self._open().writer(_WRITER_BYTES, num_threads=1)
            except ValueError as error:
                if "LockBusy" in str(error):
                    raise NewsmeshError(f"Another search is writing to {self._folder}. Close it first.") from None
                raise
        return self._writer


def _is_damage(error: BaseException) -> bool:
    """tantivy reports everything as a ValueError or as a Rust panic, whose class cannot be imported."""
    if isinstance(error, ValueError):
        return not str(error).startswith(("An invalid argument", "Aborting aggregation"))
    return isinstance(error, OSError) or type(error).__name__ == "PanicException"
