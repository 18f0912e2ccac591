"""PubMed's XML: baseline files, update files and E-utilities downloads."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from model.corpora.records import Record, year_in
from model.corpora.xml_stream import read_elements

_PMID = etree.XPath("string(MedlineCitation/PMID)", smart_strings=False)
_TITLE = etree.XPath("string(MedlineCitation/Article/ArticleTitle)", smart_strings=False)
_DATE = etree.XPath("string(MedlineCitation/Article/Journal/JournalIssue/PubDate)", smart_strings=False)
_ABSTRACT = etree.XPath("MedlineCitation/Article/Abstract/AbstractText")
_HEADINGS = etree.XPath("MedlineCitation/MeshHeadingList/MeshHeading/*")
_CITED = etree.XPath("PubmedData//Reference/ArticleIdList/ArticleId[@IdType='pubmed']/text()", smart_strings=False)


def read_pubmed(path: Path) -> Iterator[Record]:
    """Every record in the file's order, indexed or not. A deletion comes as a revision with nothing in it."""
    for element in read_elements(path, ("PubmedArticle", "PubmedBookArticle", "DeleteCitation")):
        if element.tag == "PubmedArticle":
            yield _record(element)
        elif element.tag == "DeleteCitation":
            yield from (Record((pmid.text or "").strip(), "", "", (), medline=True) for pmid in element.iter("PMID"))


def _record(article: etree._Element) -> Record:
    mesh, major, qualifiers = [], [], []
    for name in _HEADINGS(article):
        if name.tag == "DescriptorName":
            mesh.append(name.get("UI") or name.text or "")
        elif mesh:
            qualifiers.append(f"{mesh[-1]}/{name.get('UI') or name.text}")
        # A heading is also a major topic when one of its subheadings is starred.
        if mesh and name.get("MajorTopicYN") == "Y":
            major.append(mesh[-1])
    return Record(
        id=_PMID(article).strip(),
        title=_TITLE(article),
        body=" ".join(
            etree.tostring(part, method="text", encoding=str, with_tail=False) for part in _ABSTRACT(article)
        ),
        mesh=tuple(mesh),
        major=tuple(dict.fromkeys(major)),
        year=year_in(_DATE(article)),
        qualifiers=tuple(qualifiers),
        cited=tuple(_CITED(article)),
        medline=True,
    )
