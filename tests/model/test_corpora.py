import gzip

import pytest

from model.corpora.files import list_files, read_records
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.mesh.vocabulary import load_vocabulary
from tests.model.samples import MEASLES, MUMPS, literature, write_lines, write_xml

XML = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "absent.dtd">
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID Version="1">7</PMID>
<Article><Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue></Journal>
<ArticleTitle>Measles <i>in vivo</i> &amp; more</ArticleTitle>
<Abstract><AbstractText Label="AIM">CO<sub>2</sub> rose.</AbstractText><AbstractText>It fell.</AbstractText></Abstract>
</Article><CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections></CommentsCorrectionsList>
<MeshHeadingList>
<MeshHeading><DescriptorName UI="D009107" MajorTopicYN="N">Mumps</DescriptorName></MeshHeading>
<MeshHeading><DescriptorName UI="D008457" MajorTopicYN="N">Measles</DescriptorName>
<QualifierName UI="Q000453" MajorTopicYN="Y">epidemiology</QualifierName></MeshHeading>
</MeshHeadingList></MedlineCitation>
<PubmedData><ArticleIdList><ArticleId IdType="pubmed">7</ArticleId></ArticleIdList><ReferenceList><Reference>
<ArticleIdList><ArticleId IdType="doi">x</ArticleId><ArticleId IdType="pubmed">3</ArticleId></ArticleIdList>
</Reference></ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>"""

NBIB = """
PMID- 7
DP  - 1998 Dec
TI  - Measles in a
      small town.
AB  - It rose.
MH  - Mumps
MH  - Measles/*epidemiology/prevention &
      control

PMID- 8
TI  - Not indexed yet.
"""


def read(*paths):
    return read_records(paths, load_vocabulary())


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def test_xml_gives_text_with_markup_starred_subheadings_and_citations(tmp_path):
    assert read(written(tmp_path / "a.xml", XML)) == [
        Record(
            *("7", "Measles in vivo & more", "CO2 rose. It fell.", (MUMPS, MEASLES), (MEASLES,)),
            year=1998,
            qualifiers=(f"{MEASLES}/Q000453",),
            cited=("3",),
            medline=True,
        )
    ]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_nbib_joins_wrapped_lines_and_finds_headings_by_name(tmp_path, encoding, line_end):
    [record] = read(written(tmp_path / "pubmed.txt", NBIB.replace("\n", line_end), encoding))
    assert (record.id, record.title, record.year) == ("7", "Measles in a small town.", 1998)
    assert (record.mesh, record.major) == ((MUMPS, MEASLES), (MEASLES,))
    assert record.qualifiers[1] == f"{MEASLES}/prevention & control"


def test_updates_apply_in_number_order_however_they_are_named(tmp_path):
    first, second, third = literature(3)
    revised = Record("1", "Revised", "", (MUMPS,), (), year=2024, medline=True)
    update = write_xml(tmp_path / "a/pubmed26n0002.xml.gz", [revised], deleted=["2"])
    baseline = write_xml(tmp_path / "b/pubmed26n0001.xml.gz", [first, second, third])
    assert read(update, baseline) == read(tmp_path) == [revised, third]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("d008457 D009107", (MEASLES, MUMPS)),
        ("measles; MUMPS", (MEASLES, MUMPS)),
        ("Measles, Mumps", (MEASLES, MUMPS)),
        ("Influenza, Human", ("D007251",)),
    ],
)
def test_a_table_may_give_headings_by_id_or_name(tmp_path, cell, expected):
    [record] = read(written(tmp_path / "a.csv", f'My labels\n\nTitle,Abstract,MeSH\nA,B,"{cell}"\n'))
    assert (record.title, record.body, record.mesh, record.major) == ("A", "B", expected, None)


@pytest.mark.parametrize("cell", ["2015", "2015 Spring", "02/03/2015", "42020", "2015-03-02T10:00:00Z"])
def test_a_year_is_read_from_a_date_in_any_spelling(tmp_path, cell):
    [record] = read(written(tmp_path / "a.csv", f"id,title,published,mesh_ui\n1,A,{cell},D008457\nTotal,,,\n"))
    assert record.year == 2015


def test_news_without_headings_is_kept_and_equal_ids_do_not_collide(tmp_path):
    row = {"id": "1", "title": "Cup final", "text": "", "health": False, "mesh_ui": [], "major_ui": []}
    records = read(write_lines(tmp_path / "a.jsonl", [row]), write_lines(tmp_path / "b.jsonl", [row]))
    assert [(record.health, record.major) for record in records] == [(False, ()), (False, ())]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(XML.encode())[:-30], "cannot be read|damaged"),
        (XML[:-40].encode(), "damaged or incomplete"),
        (b"<rss></rss>", "not PubMed XML"),
        (b"title,text\nA,B\n", "has no headings"),
        (b"id,mesh_ui\n1,D008457\n", "has no text"),
        (b"title,mesh_ui\nA,Measles\nB,Meazles\n", "Row 3 .* 'Meazles' is no heading"),
        (b"", "empty"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(NewsmeshError, match=message):
        read(tmp_path / "file")


def test_a_missing_file_or_empty_folder_is_named(tmp_path):
    with pytest.raises(NewsmeshError, match="no file or folder"):
        list_files([tmp_path / "absent"])
    with pytest.raises(NewsmeshError, match="holds no file"):
        list_files([tmp_path])
