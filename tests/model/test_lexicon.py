import pytest

from model.errors import NewsmeshError
from model.mesh.lexicon import load_lexicon
from model.mesh.vocabulary import load_vocabulary


def names(phrase, home=None):
    return [load_vocabulary().name(ui) for ui in load_lexicon(home).find(phrase)]


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("Bird  Flu", "Influenza in Birds"),
        ("a&e", "Emergency Service, Hospital"),
        ("GPs", "General Practitioners"),
        ("breast cancer", "Breast Neoplasms"),
        ("wegovy", "Glucagon-Like Peptide-1 Receptor Agonists"),
    ],
)
def test_everyday_words_name_headings(phrase, name):
    assert names(phrase) == [name]


def test_hints_and_false_friends_name_nothing():
    assert names("lockdown") == names("went viral") == names("") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "line", ["the lurgy, bird flu = Common Cold", "the lurgy; bird flu\tcommon cold", "The Lurgy,bird flu=D003139"]
)
def test_the_users_lines_add_and_replace_however_they_are_saved(tmp_path, line, encoding):
    (tmp_path / "lexicon.txt").write_text(f"# ours\r\n\r\n{line}\r\n", encoding=encoding)
    assert names("the lurgy", tmp_path) == names("bird flu", tmp_path) == ["Common Cold"]
    assert names("avian flu", tmp_path) == ["Influenza in Birds"]


@pytest.mark.parametrize(
    ("line", "problem"), [("lurgy", "line 2: write it like"), ("lurgy = Colds!!x", "line 2: MeSH has no")]
)
def test_a_bad_line_is_named(tmp_path, line, problem):
    (tmp_path / "lexicon.txt").write_text(f"\n{line}\n")
    with pytest.raises(NewsmeshError, match=problem):
        load_lexicon(tmp_path)
