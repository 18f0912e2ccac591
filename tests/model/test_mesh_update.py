import pytest

from model.errors import NewsmeshError
from model.mesh.update import Changes, update_vocabulary
from model.mesh.vocabulary import Heading, load_vocabulary
from model.store import ModelStore
from tests.model.samples import HEADINGS, INFECTIONS, MEASLES, MUMPS, RUBELLA, VIRAL, descriptor_xml, small_home

NEW = "D000099999"
# Virus Diseases moves, Measles is renamed, Mumps is deleted, and Rubella is merged into a new heading.
NEXT_YEAR = [
    Heading(INFECTIONS, "Infections", ("C01",)),
    Heading(VIRAL, "Virus Diseases", ("C01.950",)),
    Heading(MEASLES, "Morbilli", ("C01.950.100",), (), "A rash."),
    Heading(NEW, "Spotted Fevers", ("C01.925",), ("Rubella",)),
    *HEADINGS[5:],
]


def update(home, content, name="desc2027.gz", year=None):
    (home / name).write_bytes(content)
    return update_vocabulary(home, str(home / name), year)


@pytest.fixture
def home(tmp_path):
    small_home(tmp_path)
    return tmp_path


@pytest.mark.parametrize("times", [1, 2])
def test_old_names_and_stored_ids_keep_working(home, times):
    for _ in range(times):
        update(home, descriptor_xml(NEXT_YEAR))
    vocabulary = load_vocabulary(home)
    assert vocabulary.find("spotted fevers").ui == NEW
    assert vocabulary.find("Measles") == vocabulary.find("rubeola") == vocabulary[MEASLES]
    assert (vocabulary[MEASLES].name, vocabulary[MEASLES].scope_note) == ("Morbilli", "A rash.")
    assert vocabulary.find("Mumps").ui == MUMPS
    assert vocabulary.descendants(VIRAL) == {MEASLES, MUMPS}
    assert vocabulary.find("Rubella").ui == NEW
    assert vocabulary.descendants(NEW) == {RUBELLA}


def test_the_changes_are_counted_and_the_model_version_moves_on(home):
    before = ModelStore(home).version()
    assert update(home, descriptor_xml(NEXT_YEAR)) == Changes(2027, headings=8, added=1, renamed=1, moved=2, retired=2)
    assert ModelStore(home).version() != before


def test_a_file_with_only_some_headings_leaves_the_others_in_place(home):
    update(home, descriptor_xml(HEADINGS[2:3]))
    assert sorted(load_vocabulary(home), key=str) == sorted(HEADINGS, key=str)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("desc2020.gz", descriptor_xml(NEXT_YEAR), "older than the MeSH 2024"),
        ("mesh.xml", descriptor_xml(NEXT_YEAR), "--year"),
        ("desc2027.gz", descriptor_xml(NEXT_YEAR)[:-20], "damaged or incomplete"),
        ("qual2027.xml", b"<QualifierRecordSet/>", "no MeSH descriptors"),
        ("desc2027.gz", descriptor_xml([Heading(NEW, "Odd", ("X",))]), "bad id, name or tree number"),
    ],
    ids=["older", "no year", "cut short", "qualifiers", "bad number"],
)
def test_a_faulty_file_changes_nothing(home, name, content, message):
    with pytest.raises(NewsmeshError, match=message):
        update(home, content, name)
    assert load_vocabulary(home).year == 2024
