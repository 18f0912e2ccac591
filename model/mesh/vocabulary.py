"""MeSH headings and their tree."""

import gzip
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

BUNDLED = Path(__file__).resolve().parent.parent / "bundled"
FILE_NAME = "mesh.tsv.gz"

# Humans, Male, Female and Animals say nothing useful about news, so articles never carry them.
CHECK_TAGS = frozenset({"D006801", "D008297", "D005260", "D000818"})

CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques, and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology, and Social Phenomena",
    "J": "Technology, Industry, and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}


@dataclass(frozen=True, slots=True)
class Heading:
    ui: str
    name: str
    tree_numbers: tuple[str, ...]
    entry_terms: tuple[str, ...] = ()
    scope_note: str = ""

    def is_in(self, *branches: str) -> bool:
        """Whether the heading lies in any of these branches, such as "C" or "Z01.542"."""
        return any(number.startswith(branches) for number in self.tree_numbers)


def term_key(term: str) -> str:
    """A term without its letter case, accents and punctuation, which is how terms are compared."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", term))
    return " ".join(re.findall(r"[^\W_]+", plain.casefold()))


class Vocabulary:
    """One year of MeSH. Rows are parsed when asked for, so that a short command does not pay for 30,000."""

    def __init__(self, path: Path) -> None:
        year, rows, terms = gzip.decompress(path.read_bytes()).split(b"\n\n", 2)
        self.year = int(year)
        self._rows = dict(row.split("\t", 1) for row in rows.decode().split("\n"))
        self._term_lines = terms
        self._headings: dict[str, Heading] = {}

    def __contains__(self, ui: object) -> bool:
        return ui in self._rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Heading]:
        return (self[ui] for ui in self._rows)

    def __getitem__(self, ui: str) -> Heading:
        if ui not in self._headings:
            numbers, name, terms, note = self._rows[ui].split("\t")
            self._headings[ui] = Heading(ui, name, tuple(numbers.split()), tuple(filter(None, terms.split("|"))), note)
        return self._headings[ui]

    def name(self, ui: str) -> str:
        """The heading's name, or its id if this year's MeSH does not know it."""
        return self[ui].name if ui in self else ui

    def find(self, term: str) -> Heading | None:
        """The heading with this id, name or entry term."""
        if term.strip().upper() in self:
            return self[term.strip().upper()]
        return next((self[ui] for _, ui in self.terms_starting(term_key(term) + "\t")), None)

    def terms_starting(self, prefix: str) -> Iterator[tuple[str, str]]:
        """(term key, heading id) for every name and entry term whose key starts with `prefix`, in order."""
        for position in range(bisect_left(self._terms, prefix), len(self._terms)):
            if not self._terms[position].startswith(prefix):
                return
            key, _, ui = self._terms[position].partition("\t")
            yield key, ui

    def descendants(self, ui: str) -> set[str]:
        """Every narrower heading, under any of the heading's tree numbers."""
        return {self._heading_at[below] for number in self[ui].tree_numbers for below in self._below(number)} - {ui}

    def ancestors(self, ui: str) -> set[str]:
        """Every broader heading, above any of the heading's tree numbers."""
        return {above for number in self[ui].tree_numbers for above in self._lineage(number)} - {ui}

    def parents(self, ui: str) -> list[Heading]:
        return self._at(number.rpartition(".")[0] for number in self[ui].tree_numbers)

    def children(self, ui: str) -> list[Heading]:
        return self._at(
            below
            for number in self[ui].tree_numbers
            for below in self._below(number)
            if below.rpartition(".")[0] == number
        )

    def roots(self, category: str) -> list[Heading]:
        """The broadest headings of one of the `CATEGORIES`."""
        return self._at(f"{category}{number:02}" for number in range(100))

    def paths(self, ui: str) -> list[str]:
        """The names from the category down to the heading, one path for each tree number."""
        return [
            "/".join([CATEGORIES[number[0]], *map(self.name, self._lineage(number))])
            for number in self[ui].tree_numbers
        ]

    def _at(self, numbers: Iterable[str]) -> list[Heading]:
        found = {self[self._heading_at[number]] for number in numbers if number in self._heading_at}
        return sorted(found, key=lambda heading: heading.name)

    def _below(self, number: str) -> list[str]:
        # "/" is the character after ".", so this slice holds exactly the numbers that extend `number`.
        return self._numbers[bisect_left(self._numbers, number + ".") : bisect_left(self._numbers, number + "/")]

    def _lineage(self, number: str) -> list[str]:
        parts = number.split(".")
        numbers = (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        return [self._heading_at[number] for number in numbers if number in self._heading_at]

    @cached_property
    def _heading_at(self) -> dict[str, str]:
        return {number: ui for ui, row in self._rows.items() for number in row[: row.index("\t")].split()}

    @cached_property
    def _numbers(self) -> list[str]:
        return sorted(self._heading_at)

    @cached_property
    def _terms(self) -> list[str]:
        return self._term_lines.decode().split("\n")


def write_vocabulary(path: Path, year: int, headings: Iterable[Heading]) -> None:
    """Write the year, the headings and their sorted terms, as three blocks with an empty line between them."""
    headings = sorted(headings, key=lambda heading: heading.ui)
    rows = [
        "\t".join(
            " ".join(cell.split())
            for cell in (h.ui, " ".join(h.tree_numbers), h.name, "|".join(h.entry_terms), h.scope_note)
        )
        for h in headings
    ]
    # Where one heading's name is another's entry term, the name wins.
    terms = {term_key(term): h.ui for h in headings for term in h.entry_terms} | {
        term_key(h.name): h.ui for h in headings
    }
    blocks = [str(year), "\n".join(rows), "\n".join(sorted(f"{key}\t{ui}" for key, ui in terms.items() if key))]
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(gzip.compress("\n\n".join(blocks).encode(), mtime=0))
    unfinished.replace(path)


def load_vocabulary(home: Path | None = None) -> Vocabulary:
    """The MeSH that the user installed in the data folder, or else the bundled one."""
    path = home / FILE_NAME if home and (home / FILE_NAME).exists() else BUNDLED / FILE_NAME
    return _read(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read(path: Path, _modified: int) -> Vocabulary:
    return Vocabulary(path)
