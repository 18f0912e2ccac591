"""A small MeSH and an invented literature on it, in each format that training reads."""

import gzip
import json
import random
from html import escape

from model.corpora.records import Record
from model.mesh.vocabulary import FILE_NAME, Heading, load_vocabulary, write_vocabulary

INFECTIONS, VIRAL, MEASLES, MUMPS, RUBELLA = "D007239", "D014777", "D008457", "D009107", "D012409"
DIABETES, INSULIN, FRANCE, HUMANS = "D003920", "D007328", "D005602", "D006801"
HEADINGS = [
    Heading(INFECTIONS, "Infections", ("C01",)),
    Heading(VIRAL, "Virus Diseases", ("C01.925",)),
    Heading(MEASLES, "Measles", ("C01.925.100",), ("Rubeola",)),
    Heading(MUMPS, "Mumps", ("C01.925.200",)),
    Heading(RUBELLA, "Rubella", ("C01.925.300",)),
    Heading(DIABETES, "Diabetes Mellitus", ("C18.452", "C19.246")),
    Heading(INSULIN, "Insulin", ("D06.472",)),
    Heading(FRANCE, "France", ("Z01.542",)),
    Heading(HUMANS, "Humans", ("B01.050",)),
]
WORDS = {
    MEASLES: "measles rash koplik spots cough morbillivirus",
    MUMPS: "mumps parotid swelling orchitis saliva jaw",
    RUBELLA: "rubella congenital cataract pregnancy togavirus deafness",
    DIABETES: "diabetes glucose insulin pancreas glycaemia pump",
}
FILLER = "patients study clinic outcome cohort followed treated hospital reported cases"


def small_home(folder):
    write_vocabulary(folder / FILE_NAME, 2024, HEADINGS)
    return load_vocabulary(folder)


def literature(count=200):
    chance = random.Random(0)
    records = []
    for number in range(count):
        topic = list(WORDS)[number % 4]
        words = chance.choices(WORDS[topic].split(), k=12) + chance.choices(FILLER.split(), k=10)
        major = (topic, INSULIN) if topic == DIABETES else (topic,)
        mesh = (*major, HUMANS, *[FRANCE] * (number % 23 == 0))
        year = 2020 + number * 3 // count
        records.append(Record(str(number + 1), words[0], " ".join(words), mesh, major, year=year, medline=True))
    return records


def write_xml(path, records, deleted=()):
    def article(record):
        headings = "".join(
            f'<MeshHeading><DescriptorName UI="{ui}" MajorTopicYN="{"NY"[ui in (record.major or ())]}"/></MeshHeading>'
            for ui in record.mesh
        )
        return (
            f"<PubmedArticle><MedlineCitation><PMID>{record.id}</PMID><Article><Journal><JournalIssue><PubDate>"
            f"<Year>{record.year}</Year></PubDate></JournalIssue></Journal><ArticleTitle>{escape(record.title)}"
            f"</ArticleTitle><Abstract><AbstractText>{escape(record.body)}</AbstractText></Abstract></Article>"
            f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>"
        )

    deletions = "".join(f"<PMID>{pmid}</PMID>" for pmid in deleted)
    articles = "".join(map(article, records))
    xml = f"<PubmedArticleSet>{articles}<DeleteCitation>{deletions}</DeleteCitation></PubmedArticleSet>"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(xml.encode()) if path.suffix == ".gz" else xml.encode())
    return path


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def descriptor_xml(headings):
    def record(heading):
        numbers = "".join(f"<TreeNumber>{number}</TreeNumber>" for number in heading.tree_numbers)
        terms = "".join(f"<Term><String>{term}</String></Term>" for term in (heading.name, *heading.entry_terms))
        return (
            f"<DescriptorRecord><DescriptorUI>{heading.ui}</DescriptorUI><DescriptorName><String>{heading.name}"
            f"</String></DescriptorName><TreeNumberList>{numbers}</TreeNumberList><ConceptList>"
            f'<Concept PreferredConceptYN="Y"><ScopeNote>{heading.scope_note}\n </ScopeNote>'
            f"<TermList>{terms}</TermList></Concept></ConceptList></DescriptorRecord>"
        )

    return gzip.compress(f"<DescriptorRecordSet>{''.join(map(record, headings))}</DescriptorRecordSet>".encode())
