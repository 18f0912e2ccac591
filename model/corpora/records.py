"""A text with the headings that somebody gave it."""

import re
from dataclasses import dataclass

from model.classifiers.base import Text


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    title: str
    body: str
    mesh: tuple[str, ...]
    major: tuple[str, ...] | None = None  # None where the source does not mark major topics
    health: bool | None = None  # None where the source does not say, as in MEDLINE
    year: int | None = None
    qualifiers: tuple[str, ...] = ()  # heading and subheading, as "D008457/Q000453" or "D008457/epidemiology"
    cited: tuple[str, ...] = ()  # PMIDs
    medline: bool = False  # whether the id is a PMID
    must_find: tuple[tuple[str, str], ...] = ()  # ("disease", heading id) and the like, in sets with no full labels

    @property
    def text(self) -> Text:
        return Text(self.title, self.body)

    @property
    def pmid(self) -> int | None:
        return int(self.id) if self.medline and self.id.isdecimal() and len(self.id) < 10 else None

    @property
    def is_labelled(self) -> bool:
        """False for a MEDLINE record that is deleted or not indexed yet. News may rightly have no headings."""
        return bool(self.mesh) or not self.medline


def year_in(date: str) -> int | None:
    """The year of a date in any spelling, such as "1998 Dec-1999 Jan"."""
    found = re.search(r"(?:1[89]|20)\d\d", date)
    return int(found[0]) if found else None
