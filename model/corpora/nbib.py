"""The MEDLINE text format, which PubMed saves as `.nbib` or `.txt`."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from model.corpora.records import Record, year_in
from model.corpora.xml_stream import open_bytes
from model.mesh.vocabulary import Vocabulary

_FIELD = re.compile(r"([A-Z]{2,4}) {0,2}-(?: |$)(.*)")


def read_nbib(path: Path, vocabulary: Vocabulary, encoding: str) -> Iterator[Record]:
    """The format gives headings by name. A name that this MeSH does not know is passed on as it stands."""
    fields: dict[str, list[str]] = defaultdict(list)
    values = [""]
    with io.TextIOWrapper(open_bytes(path), encoding=encoding, errors="replace") as lines:
        for line in lines:
            if field := _FIELD.match(line.removeprefix("\ufeff")):
                if field[1] == "PMID" and fields:
                    yield _record(fields, vocabulary)
                    fields.clear()
                values = fields[field[1]]
                values.append(field[2].strip())
            elif line.startswith((" ", "\t")):
                values[-1] = f"{values[-1]} {line.strip()}".strip()
    if fields:
        yield _record(fields, vocabulary)


def _record(fields: dict[str, list[str]], vocabulary: Vocabulary) -> Record:
    mesh, major, qualifiers = [], [], []
    for entry in fields["MH"]:
        name, *subheadings = entry.replace("*", "").split("/")
        heading = vocabulary.find(name)
        ui = heading.ui if heading else name
        mesh.append(ui)
        qualifiers += [f"{ui}/{subheading}" for subheading in subheadings]
        if "*" in entry:
            major.append(ui)
    return Record(
        id="".join(fields["PMID"]),
        title=" ".join(fields["TI"]),
        body=" ".join(fields["AB"]),
        mesh=tuple(mesh),
        major=tuple(major),
        year=year_in(" ".join(fields["DP"])),
        qualifiers=tuple(qualifiers),
        medline=True,
    )
