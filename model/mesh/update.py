"""Installs a newer year of MeSH from NLM's descriptor XML, so that all that was saved under the old one still works."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from zipfile import is_zipfile

from model.corpora.download import download, new_client
from model.corpora.xml_stream import read_elements
from model.errors import NewsmeshError
from model.mesh.vocabulary import FILE_NAME, Heading, Vocabulary, load_vocabulary, term_key, write_vocabulary

_RETIRED = " (retired)"


@dataclass(frozen=True, slots=True)
class Changes:
    year: int
    headings: int  # in NLM's file
    added: int
    renamed: int
    moved: int
    retired: int  # no longer in NLM's file, and kept here


def year_of(name: str) -> int | None:
    """The year in a name like desc2026.gz."""
    found = re.search(r"(?<!\d)20\d\d(?!\d)", name)
    return int(found[0]) if found else None


def update_vocabulary(home: Path, source: str, year: int | None = None) -> Changes:
    """`source` is a file or a web address."""
    if not source.lower().startswith(("http://", "https://")):
        return _install(home, Path(source), year)
    # NLM gives no checksum for this file and changes it daily, so a broken download is not taken up again later.
    with TemporaryDirectory() as folder, new_client() as client:
        file = Path(folder, Path(urlsplit(source).path).name or "desc")
        download(client, source, file)
        return _install(home, file, year)


def _install(home: Path, source: Path, year: int | None) -> Changes:
    old = load_vocabulary(home)
    if not source.is_file():
        raise NewsmeshError(f"There is no file {source}.")
    if is_zipfile(source):
        raise NewsmeshError(f"{source.name} is a zip archive. Unpack it first, or use NLM's .gz file.")
    new = {heading.ui: heading for heading in read_descriptors(source)}
    if not new:
        raise NewsmeshError(f"{source.name} holds no MeSH descriptors. NLM's file is named like desc{old.year}.xml.")
    year = year or year_of(source.name)
    if year is None:
        raise NewsmeshError(f"The name {source.name} does not say which year of MeSH it holds. Give it with --year.")
    if year < old.year:
        raise NewsmeshError(f"{source.name} is MeSH {year}, which is older than the MeSH {old.year} in use.")

    owners = {term_key(term): h.ui for h in new.values() for term in (*h.entry_terms, h.name)}
    retired = sorted((h for h in old if h.ui not in new), key=lambda h: min(map(len, h.tree_numbers), default=0))
    headings = {ui: _with_old_terms(h, old[ui], owners) if ui in old else h for ui, h in new.items()}
    heading_at = {number: h.ui for h in new.values() for number in h.tree_numbers}
    for heading in retired:
        headings[heading.ui] = kept = _retire(heading, old, headings, heading_at, owners)
        heading_at |= dict.fromkeys(kept.tree_numbers, kept.ui)
    write_vocabulary(home / FILE_NAME, year, headings.values())

    both = [(old[ui], heading) for ui, heading in new.items() if ui in old]
    return Changes(
        year,
        headings=len(new),
        added=len(new) - len(both),
        renamed=sum(before.name != after.name for before, after in both),
        moved=sum(set(before.tree_numbers) != set(after.tree_numbers) for before, after in both),
        retired=len(retired),
    )


def read_descriptors(path: Path) -> Iterator[Heading]:
    for record in read_elements(path, ("DescriptorRecord",)):
        ui, name = record.findtext("DescriptorUI", "").strip(), record.findtext("DescriptorName/String", "").strip()
        numbers = tuple(filter(None, ((n.text or "").strip() for n in record.iterfind("TreeNumberList/TreeNumber"))))
        if not (re.fullmatch(r"D\d+", ui) and name and all(re.fullmatch(r"[A-NVZ]\d\d(\.\w+)*", n) for n in numbers)):
            raise NewsmeshError(
                f"{path.name}, line {record.sourceline}: a descriptor has a bad id, name or tree number."
            )
        terms = (term.text for term in record.iterfind("ConceptList/Concept/TermList/Term/String"))
        note = record.findtext("ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote", "")
        yield Heading(ui, name, numbers, tuple(dict.fromkeys(t for t in terms if t and t != name)), note.strip())


def _with_old_terms(heading: Heading, before: Heading, owners: dict[str, str]) -> Heading:
    """Saved queries name headings by their old names. A term that NLM now gives to another heading goes to that."""
    dropped = [term for term in (before.name, *before.entry_terms) if term_key(term) not in owners]
    return replace(heading, entry_terms=(*heading.entry_terms, *dropped))


def _retire(
    heading: Heading, old: Vocabulary, headings: dict[str, Heading], heading_at: dict[str, str], owners: dict[str, str]
) -> Heading:
    """A deleted heading stays in the tree, so that a broader search still finds the articles that carry it.

    If NLM merged it into another, it goes under that one, which takes over its name. Otherwise it follows its parents.
    """
    terms = tuple(term for term in heading.entry_terms if term_key(term) not in owners)
    if successor := owners.get(term_key(heading.name.removesuffix(_RETIRED))):
        numbers = [f"{number}.{heading.ui}" for number in headings[successor].tree_numbers]
        headings[successor] = replace(headings[successor], entry_terms=(*headings[successor].entry_terms, *terms))
        return Heading(
            heading.ui, heading.name.removesuffix(_RETIRED) + _RETIRED, tuple(numbers), (), heading.scope_note
        )
    numbers = []
    parent_at = {number: parent.ui for parent in old.parents(heading.ui) for number in parent.tree_numbers}
    for number in heading.tree_numbers:
        above = number.rpartition(".")[0]
        parent = parent_at.get(above)
        if number not in heading_at and heading_at.get(above, parent if parent not in headings else None) == parent:
            numbers.append(number)
        elif parent in headings:
            numbers += [f"{place}.{heading.ui}" for place in headings[parent].tree_numbers[:1]]
    return replace(heading, tree_numbers=tuple(dict.fromkeys(numbers)), entry_terms=terms)
