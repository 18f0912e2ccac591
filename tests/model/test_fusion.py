from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.classifiers.base import Text
from model.errors import NewsmeshError
from model.mesh.vocabulary import FILE_NAME, Heading, load_vocabulary, write_vocabulary
from model.tagger import load_tagger, model_version

FLOOR = [line.split("|") for line in Path(__file__).with_name("floor.txt").read_text(encoding="utf-8").splitlines()]
TEXTS = [Text(title, body) for title, body, _ in FLOOR]


def tags(title, body="", home=None, cutoff=None):
    [tagging] = load_tagger(home=home).classify([Text(title, body)], cutoff)
    return {load_vocabulary(home).name(heading.ui): heading for heading in tagging.headings}


def test_accuracy_stays_above_the_floor():
    taggings = load_tagger().classify(TEXTS)
    mistaken = [
        title for (title, _, names), tagging in zip(FLOOR, taggings, strict=True) if tagging.health != bool(names)
    ]
    assert set(mistaken) <= {"Corruption is a cancer on society, says minister"}  # a limit that docs/model.md states
    expected = {(row, name) for row, (_, _, names) in enumerate(FLOOR) for name in names.split(";") if name}
    found = {(row, load_vocabulary().name(h.ui)) for row, tagging in enumerate(taggings) for h in tagging.headings}
    assert 2 * len(found & expected) / (len(found) + len(expected)) >= 0.83


@pytest.mark.parametrize(
    ("title", "meant", "not_meant"),
    [
        ("Hearing aids may slow dementia in older patients", "Hearing Aids", "Acquired Immunodeficiency Syndrome"),
        ("Who should get a flu vaccine this winter?", "Influenza Vaccines", "World Health Organization"),
        ("Salmonella outbreak traced to ground turkey", "Disease Outbreaks", "Turkey"),
        ("Measles outbreak spreads in Turkey", "Turkey", "Turkeys"),
        ("Breast cancer deaths fall", "Breast Neoplasms", "Neoplasms"),
        ("Cholera outbreak in Papua New Guinea", "Papua New Guinea", "Guinea"),
        ("Hantavirus kills two in New Mexico", "New Mexico", "Mexico"),
        ("Meningitis outbreak: officials said vaccines would be offered", "Disease Outbreaks", "SAIDS Vaccines"),
        ("UK measles cases rise as NHS England urges vaccination in England", "England", "United Kingdom"),
        ("Paediatric anaemia and diarrhoea are rising, doctors say", "Diarrhea", "Humans"),
    ],
)
def test_words_are_taken_in_the_right_sense(title, meant, not_meant):
    found = tags(title)
    assert meant in found
    assert not_meant not in found


@pytest.mark.parametrize("disease", ["Kyasanur Forest Disease", "Melioidosis", "Glanders", "Yaws"])
def test_a_disease_without_news_examples_is_found_and_is_major(disease):
    found = tags(f"{disease} outbreak kills three", f"Health officials confirmed nine cases of {disease.lower()}.")
    assert found[disease].major


def test_evidence_is_words_of_the_text():
    for text, tagging in zip(TEXTS, load_tagger().classify(TEXTS), strict=True):
        assert all(words in f"{text.title} {text.body}" for h in tagging.headings for words in h.evidence)
    found = tags("“Bird flu” outbreak confirmed", "Hens were culled on a poultry farm near Canterbury.")
    assert found["Influenza in Birds"].evidence == ("Bird flu",)
    assert found["England"].evidence == ("Canterbury",)


def test_a_text_gets_the_same_headings_alone_as_in_a_batch():
    tagger = load_tagger()
    for text, together in zip(TEXTS, tagger.classify(TEXTS * 2)[len(TEXTS) :], strict=True):
        [alone] = tagger.classify([text])
        assert {h.ui: h.score for h in alone.headings} == pytest.approx(
            {h.ui: h.score for h in together.headings}, abs=1e-3
        )


def test_a_cutoff_gives_headings_to_any_text():
    assert not tags(*FLOOR[-1][:2])
    assert all(heading.score >= 0.01 for heading in tags(*FLOOR[-1][:2], cutoff=0.01).values())
    assert tags(*FLOOR[-1][:2], cutoff=0.01)


@pytest.mark.parametrize("body", ["", "   ", "?!", "the", "x" * 1_000_000, "A " * 500_000], ids=len)
def test_a_text_without_real_words_is_not_health_news(body):
    assert not tags("", body)


def test_a_very_long_text_is_tagged_by_its_beginning():
    assert "Measles" in tags("Measles outbreak", "Children have measles. " * 200_000)


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.sampled_from(["flu", "Kent", "A&E", "-", "İ", "'s", " ", "\n", ". "]) | st.text(max_size=5)).map(
            "".join
        ),
        min_size=2,
        max_size=2,
    )
)
def test_any_text_gets_ordered_scores(parts):
    scores = [heading.score for heading in tags(*parts, cutoff=0).values()]
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)


def test_the_users_lexicon_takes_effect_at_once(tmp_path):
    story = ("Zorblax fever outbreak spreads", "Doctors have treated nine patients for zorblax fever in hospital.")
    before = model_version(home=tmp_path)
    assert before == model_version()
    (tmp_path / "lexicon.txt").write_text("Zorblax fever = Rift Valley Fever\n")
    found = tags(*story, home=tmp_path)
    assert found["Rift Valley Fever"].evidence == ("Zorblax fever", "zorblax fever")
    assert model_version(home=tmp_path) != before


def test_a_heading_of_a_newer_mesh_is_found_by_name(tmp_path):
    kept = [heading for heading in load_vocabulary() if heading.is_in("C01", "N06", "Z") and heading.name != "Mumps"]
    new = Heading("D999999", "Quillon Virus Disease", ("C01.925.999",), ("Quillon Fever",))
    write_vocabulary(tmp_path / FILE_NAME, 2027, [*kept, new])
    found = tags(
        "Quillon fever outbreak kills three", "Quillon fever is often mistaken for mumps, doctors say.", tmp_path
    )
    assert found["Quillon Virus Disease"].major
    assert all(heading.ui in load_vocabulary(tmp_path) for heading in found.values())


def test_an_unknown_method_is_refused():
    with pytest.raises(NewsmeshError, match="fusion, centroid"):
        load_tagger("magic")
