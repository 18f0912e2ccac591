"""How queries are read, shown as the text that users are shown."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.query.errors import MAX_CHARACTERS, MAX_NESTING, MAX_TERMS, QueryError
from pipeline.query.reader import read_query
from pipeline.query.terms import leaves
from pipeline.query.writing import narrow, widen

NOW = datetime(2026, 3, 18, 12, tzinfo=UTC)
MEASLES, MUMPS = '("Measles"[mh] OR "measles"[all])', '("Mumps"[mh] OR "mumps"[all])'
VACCINE = '("Vaccines"[mh] OR "vaccines"[all] OR "vaccine"[all])'


def read(query, history=()):
    return read_query(query, None, NOW, history)


def refusal(query, history=()):
    with pytest.raises(QueryError) as raised:
        read(query, history)
    return raised.value


REFERENCE = [
    ("measles OR mumps AND vaccine", f"({MEASLES} OR {MUMPS}) AND {VACCINE}"),
    ("measles OR (mumps AND vaccine)", f"{MEASLES} OR ({MUMPS} AND {VACCINE})"),
    (
        "dengue NOT brazil OR zika",
        '(("Dengue"[mh] OR "dengue"[all]) NOT ("Brazil"[mh] OR "brazil"[all])) '
        'OR ("Zika Virus Infection"[mh] OR "zika virus infection"[all] OR "zika"[all])',
    ),
    ("cholera[ti] yemen[ti]", '"cholera"[ti] AND "yemen"[ti]'),
    ("measles[ti] or mumps[ti]", '"measles"[ti] OR "mumps"[ti]'),
    ("hand, foot and mouth disease[mh]", '"Hand, Foot and Mouth Disease"[mh]'),
    (
        "heart attack",
        '"Myocardial Infarction"[mh] OR "myocardial infarction"[all] OR "heart attack"[all]'
        ' OR ("heart"[all] AND "attack"[all])',
    ),
    ('"heart attack"', '"heart attack"[all]'),
    ("“bird flu”[Title/Abstract]", '"bird flu"[tiab]'),
    ("bird flu [TIAB]", '"bird flu"[tiab]'),
    ("avian flu[mh]", '"Influenza in Birds"[mh]'),
    ('"Disease Outbreaks"[MeSH Terms]', '"Disease Outbreaks"[mh]'),
    ("dengue[mh:noexp]", '"Dengue"[mh:noexp]'),
    ("dengue[majr]", '"Dengue"[majr]'),
    ("dengue[majr:noexp]", '"Dengue"[majr:noexp]'),
    ('"Mpox (monkeypox)"[mh]', '"Mpox (monkeypox)"[mh]'),
    ('"Mpox, Monkeypox"[mh]', '"Mpox (monkeypox)"[mh]'),
    ("pandemics[tw]", '"pandemics"[tw]'),
    ("vaccin*", '"vaccin*"[all]'),
    ("tumo*r[ti]", '"tumo*r"[ti]'),
    ('"vaccin* hesitan*"[tiab]', '"vaccin* hesitan*"[tiab]'),
    ("covid-19[ti]", '"covid 19"[ti]'),
    ('"measles outbreak"[tiab:~1]', '"measles outbreak"[tiab:~1]'),
    ('"measles outbreak"[ti:~0]', '"measles outbreak"[ti:~0]'),
    ('"measles outbreak*"[tiab:~3]', '"measles outbreak*"[tiab]'),
    ("2026/02[dp]", "2026/02/01:2026/02/28[dp]"),
    ("2025:2026/03[dp]", "2025/01/01:2026/03/31[dp]"),
    ('cholera AND "last 7 days"[edat]', '("Cholera"[mh] OR "cholera"[all]) AND 2026/03/11:9999/12/31[edat]'),
    ('eng[la] AND "BBC News"[ta]', '"en"[la] AND "BBC News"[ta]'),
    (
        '("Dengue"[Mesh] OR dengue[tiab]) AND ("Disease Outbreaks"[Mesh] OR outbreak*[tiab]) AND english[lang]',
        '("Dengue"[mh] OR "dengue"[tiab]) AND ("Disease Outbreaks"[mh] OR "outbreak*"[tiab]) AND "en"[la]',
    ),
    (
        '("coronavirus"[MeSH Terms] OR "NCOV") AND 2019/11/01[PDAT] : 3000/12/31[PDAT]',
        '("Coronavirus"[mh] OR "ncov"[all]) AND 2019/11/01:3000/12/31[dp]',
    ),
]
AS_PEOPLE_TYPE = [
    ("", "all[sb]"),
    ("measles\u00a0[ mesh : No Exp ]\n", '"Measles"[mh:noexp]'),
    ("(bird flu OR cholera[mh])[ti]", '"bird flu"[ti] OR "Cholera"[mh]'),
    ("(measles or mumps)[mh]", '"Measles"[mh] OR "Mumps"[mh]'),
    ("a[ti]|b[ti]&c[ti]", '("a"[ti] OR "b"[ti]) AND "c"[ti]'),
    ("a[ti] AND NOT b[ti]", '"a"[ti] NOT "b"[ti]'),
    ("A&E[ti]", '"a e"[ti]'),
    ("Sjögren’s[ti]", '"sjogren s"[ti]'),
    ("paediatric obesity[mh]", '"Pediatric Obesity"[mh]'),
    ("D008457[mh]", '"Measles"[mh]'),
    ("family doctor[mh]", '"General Practitioners"[mh]'),
    ('"bird flu*"', '"bird flu*"[all]'),
    ("measles in yemen", f'{MEASLES} AND ("Yemen"[mh] OR "yemen"[all])'),
    ("measles,mumps", f"{MEASLES} AND {MUMPS}"),
    ("measles/mumps", f"{MEASLES} AND {MUMPS}"),
    ("vitamin d", '"Vitamin D"[mh] OR "vitamin d"[all]'),
    ("WHO", '"World Health Organization"[mh] OR "world health organization"[all]'),
    ("humans", '"humans"[all]'),
    ("2026-03-15[dp]", "2026/03/15[dp]"),
    ("15th March 2026[dp]", "2026/03/15[dp]"),
    ("15/03/2026[dp]", "2026/03/15[dp]"),
    ("Feb 2024 : Mar 2024[dp]", "2024/02/01:2024/03/31[dp]"),
    ('"2022/01/01":"2022/02"[pdat]', "2022/01/01:2022/02/28[dp]"),
    ('"last year"[crdt]', "2025/03/18:9999/12/31[edat]"),
    ("1. measles[ti]\n2. mumps[ti]\n#3 #1 NOT #2", '"measles"[ti] NOT "mumps"[ti]'),
]


@pytest.mark.parametrize(("query", "expected"), REFERENCE + AS_PEOPLE_TYPE)
def test_reading(query, expected):
    reading = read(query)
    assert reading.text == expected
    assert list(leaves(read(reading.text).term)) == list(leaves(reading.term))


def test_a_name_keeps_its_and_among_untagged_words():
    reading = read("foot and mouth disease and cholera")
    assert reading.text.startswith('("Foot-and-Mouth Disease"[mh] OR')
    assert reading.text.endswith('AND ("Cholera"[mh] OR "cholera"[all])')


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ("measles[ti] or mumps[ti]", "read as the operator OR"),
        ("flu*", "needs 4 characters"),
        ('"measles outbreak*"[tiab:~3]', "does not work with wildcards"),
        ("measles or mumps[ti]", "read as one phrase"),
        ("measles -mumps", "Write NOT"),
        ("measles adj3 outbreak", "[tiab:~3]"),
        ("measles in yemen", "left out: in"),
    ],
)
def test_what_was_not_read_as_typed_gets_a_notice(query, notice):
    assert notice in " ".join(read(query).notices)


def test_a_short_wildcard_is_the_plain_word():
    assert read("flu*").term == read("flu").term


def test_history_goes_in_parentheses():
    reading = read("#3 AND #1", ["a[ti] OR b[ti]", "(broken", "c[ti] NOT #1"])
    assert reading.query == "(c[ti] NOT (a[ti] OR b[ti])) AND (a[ti] OR b[ti])"
    assert reading.text == '("c"[ti] NOT ("a"[ti] OR "b"[ti])) AND ("a"[ti] OR "b"[ti])'


@pytest.mark.parametrize(
    ("query", "said", "offer"),
    [
        ("measles/ep", "subheadings", "measles"),
        ("measles/prevention and control AND yemen", "subheadings", "measles AND yemen"),
        ("hypertension/therapy[mh:noexp]", "subheadings", '"Hypertension"[mh:noexp]'),
        ("measles[mh] AND transmission[sh]", "subheadings", "measles[mh]"),
        ("dengue[mh] NOT (animals [mh] NOT humans [mh])", "so animals[mh] and humans[mh] cannot", "dengue[mh]"),
        (
            "randomized [tiab] OR placebo [tiab] OR drug therapy [sh]",
            "subheadings",
            "randomized[tiab] OR placebo[tiab]",
        ),
        (
            '"Colorectal Neoplasms/drug therapy"[MAJR] AND '
            '("2022/01/01"[Date - Publication] : "3000"[Date - Publication])',
            "subheadings",
            '"Colorectal Neoplasms"[majr] AND 2022/01/01:3000[Date - Publication]',
        ),
        (
            "middle aged[mh] OR aged, 80 and over[mh] OR female[mh]",
            "check tags",
            "middle aged[mh] OR aged, 80 and over[mh]",
        ),
        ("measles AND review[pt]", "[pt]", "measles"),
        ("measels[mh] OR (mumsp[mh] AND humans[mh])", "Measles", '"Measles"[mh] OR "Mumps"[mh]'),
        ("measles or mumps[mh]", "no heading", "(measles[mh] OR mumps[mh])"),
        ("(measels[mh] OR mumps", "never closed", '"Measles"[mh] OR mumps'),
        ("03/04/2026[dp]", "either way round", "2026/04/03[dp]"),
        ("2026:2025[dp]", "ends before", "2025:2026[dp]"),
        ('"Measles"/drug therapy[mh]', "subheadings", '"Measles"[mh]'),
        ("bird flu 2026[dp]", "not a date", "(bird flu AND 2026[dp])"),
        ("flu[titel]", "[titel]", "flu[ti]"),
    ],
)
def test_a_refusal_offers_a_query_that_runs(query, said, offer):
    error = refusal(query)
    assert said in str(error)
    assert error.suggestions[0] == offer


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("(flu OR", "OR"),
        ("NOT flu", "NOT"),
        ("cholera AND flu[xyz]", "flu[xyz]"),
        ("flu OR notaheading[mh]", "notaheading[mh]"),
        ('"a b"[mh:~2]', '"a b"[mh:~2]'),
        ("flu AND #4", "#4"),
        ('flu AND "bird', '"'),
        ("flu) OR a", ")"),
        ("flu AND ()", "()"),
        ("flu OR AND a", "AND"),
        ("flu AND 2026/02/30[dp]", "2026/02/30[dp]"),
        ("flu AND klingon[la]", "klingon[la]"),
        ("???", "???"),
    ],
)
def test_an_error_points_at_the_place(query, place):
    error = refusal(query)
    assert error.query[error.position : error.position + error.length] == place


def test_limits():
    assert "characters" in str(refusal("a" * (MAX_CHARACTERS + 1)))
    assert "characters" in str(refusal("#40", ["flu", *(f"#{n} OR #{n}" for n in range(1, 40))]))
    assert "terms" in str(refusal(" OR ".join(f"w{n}[ti]" for n in range(MAX_TERMS + 1))))
    assert "100 words" in str(refusal('"' + "a " * 101 + '"'))
    assert read("a OR (" * MAX_NESTING + "b" + ")" * MAX_NESTING).text
    assert "nested" in str(refusal("a OR (" * (MAX_NESTING + 1) + "b" + ")" * (MAX_NESTING + 1)))


def test_a_query_builders_parentheses_are_no_nesting():
    query = "(" * 300 + "w[ti]" + "".join(f" OR w{n}[ti])" for n in range(300))
    assert len(list(leaves(read(query).term))) == 301


def test_narrowing_and_widening_show_their_order():
    assert narrow("", "a[ti]") == "a[ti]"
    assert narrow("a AND b", "c[ti]") == "a AND b AND c[ti]"
    assert narrow("a or b", "c OR d") == "(a or b) AND (c OR d)"
    assert narrow("1 a\n2 #1 OR b", "c") == "((a) OR b) AND c"
    assert widen("a OR b", '"c" "d"') == 'a OR b OR ("c" "d")'


PIECES = ['"', "(", ")", "[", "]", ":", "*", "#1", "/", "-", " ", " AND ", " or ", " NOT ", "flu", "cholera", "2026"]
TAGS = ["[mh]", "[ti]", "[ti:~1]", "[dp]", "[ta]", "[la]", "[place]", "[topic]"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES + TAGS) | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_is_read_or_refused_with_offers_that_run(query):
    try:
        reading = read(query, ["measles"])
    except QueryError as error:
        assert 0 <= error.position <= error.position + error.length <= len(error.query)
        assert all(read(offer).text for offer in error.suggestions)
    else:
        assert set(leaves(read(reading.text).term)) == set(leaves(reading.term))
