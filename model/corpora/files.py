"""Any file of labelled texts, whatever its format, and the order in which several apply."""

import codecs
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from model.corpora.labelled import read_labelled
from model.corpora.nbib import read_nbib
from model.corpora.pubmed import read_pubmed
from model.corpora.records import Record
from model.corpora.xml_stream import open_bytes
from model.errors import NewsmeshError
from model.mesh.vocabulary import Vocabulary

NLM_FILE = re.compile(r"pubmed\d\dn\d{4}")
_SUFFIXES = (".xml", ".xml.gz", ".nbib", ".parquet", ".jsonl", ".csv", ".tsv", ".xlsx")


def list_files(paths: Sequence[Path]) -> list[Path]:
    """The files, and those in the folders. NLM's are put in number order, since a later one revises an earlier."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise NewsmeshError(f"There is no file or folder {path}.")
        inside = sorted(file for file in path.rglob("[!.]*") if file.name.lower().endswith(_SUFFIXES))
        if path.is_dir() and not inside:
            raise NewsmeshError(f"The folder {path} holds no file that ends in {', '.join(_SUFFIXES)}.")
        files += inside or [path]
    files = list({file.resolve(): file.absolute() for file in files}.values())
    numbered = iter(sorted((file for file in files if NLM_FILE.match(file.name)), key=lambda file: file.name))
    return [next(numbered) if NLM_FILE.match(file.name) else file for file in files]


def read_file(path: Path, vocabulary: Vocabulary) -> Iterator[Record]:
    """The file's records as they stand, revisions included."""
    try:
        with open_bytes(path) as file:
            sample = file.read(4096)
    except (OSError, EOFError, zlib.error) as error:
        raise NewsmeshError(f"{path} cannot be read: {error}") from error
    encoding = "utf-16" if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    start = sample.decode(encoding, "replace").lstrip()
    if start.startswith("<"):
        if "<PubmedArticleSet" not in start:
            raise NewsmeshError(f"{path.name} is not PubMed XML: it has no PubmedArticleSet.")
        return read_pubmed(path)
    if re.search(r"^PMID- ", start, re.MULTILINE) and not start.startswith("PAR1"):
        return read_nbib(path, vocabulary, encoding)
    return read_labelled(path, vocabulary)


def read_records(paths: Sequence[Path], vocabulary: Vocabulary) -> list[Record]:
    """The labelled records of all the files in memory, with revisions and deletions applied."""
    latest: dict[object, Record] = {}
    for file in list_files(paths):
        for record in read_file(file, vocabulary):
            latest[record.pmid or object()] = record
    return [record for record in latest.values() if record.is_labelled]
