import pytest

from pipeline.query.errors import MAX_WILDCARD_WORDS, QueryError
from pipeline.search import word_queries
from tests.search.newsroom import NOW, add, found


@pytest.mark.parametrize(
    ("query", "matches", "misses"),
    [
        ('"measles outbreak"[tiab:~1]', "outbreak of measles", "outbreak of suspected measles"),
        ('"measles outbreak"[ti:~0]', "Outbreak: measles", "outbreak of measles"),
        ('"a b c"[ti:~1]', "c x a x b", "a b x x c"),
        ("tumo*r[ti]", "Tumour", "tumours"),
        ('"vaccin* hesitan*"[tiab]', "vaccine hesitancy", "hesitant vaccinators"),
        ("covid-19[ti]", "COVID‑19", "19 covid cases"),
        ('"the who"', "The WHO", "who the"),
        ("sjogren[ti]", "Sjo\u0308gren’s", "Sjo gren"),
        ("İstanbul[ti]", "ISTANBUL", "stanbul"),
        ("hospital[ti]", "hos\u00adpital", "hospitals"),
    ],
)
def test_words(archive, searcher, query, matches, misses):
    wanted, _ = add(archive, matches), add(archive, misses)
    assert found(searcher, query) == {wanted}


def test_explosion_major_topics_and_heading_words(archive, searcher):
    mild, severe = add(archive, "a", headings=["Dengue"]), add(archive, "b", headings=["*Severe Dengue"])
    pandemic = add(archive, "c", headings=["Pandemics", "Middle Aged"])
    assert found(searcher, "dengue[mh]") == {mild, severe}
    assert found(searcher, "dengue[mh:noexp]") == {mild}
    assert found(searcher, "dengue[majr]") == {severe}
    assert found(searcher, "dengue[majr:noexp]") == set()
    assert found(searcher, "severe deng*[mh]") == {severe}
    assert found(searcher, '"Disease Outbreaks"[MeSH Terms]') == found(searcher, "pandemics[tw]") == {pandemic}
    assert found(searcher, 'outbreaks[tw] OR pandemics[tiab] OR "pandemics middle"[tw]') == set()


def test_untagged_words_find_the_heading_or_the_words(archive, searcher):
    wanted = {add(archive, "a", headings=["Myocardial Infarction"]), add(archive, "Attack", "of the heart")}
    add(archive, "Heart of the city")
    assert found(searcher, "heart attack") == wanted


def test_language_source_place_and_entry_date(archive, searcher):
    english = add(archive, "a", source="BBC News", places=["Kent, England"], headings=["France"])
    french = add(archive, "b", source="BBC News Afrique", language="fr", stored=NOW.replace(day=10))
    assert found(searcher, "eng[la]") == found(searcher, "bbc news[ta]") == {english}
    assert found(searcher, "French[Language]") == found(searcher, "2026/03/10[edat]") == {french}
    assert found(searcher, '"last 7 days"[edat] AND kent[place] AND europe[place]') == {english}
    assert searcher.read("BBC[ta]", NOW).notices == (
        'No article has the source "BBC". The nearest: BBC News; BBC News Afrique.',
    )


def test_a_strategy_of_300_terms(archive, searcher):
    wanted = add(archive, "ward99 closed", "a school99 trip", ["Measles"])
    add(archive, "ward99 closed", "a trip", ["Measles"])
    blocks = [
        " OR ".join(f"ward{n}*[ti]" for n in range(100)),
        " OR ".join(f'"trip school{n}"[tiab:~2]' for n in range(100)),
        " OR ".join(["measles[mh]", *(f'"rash {n}"[tw]' for n in range(99))]),
    ]
    assert found(searcher, " AND ".join(f"({block})" for block in blocks)) == {wanted}


def test_a_wildcard_that_fits_too_many_words_is_refused(archive, searcher):
    wanted = add(archive, "Codes", " ".join(f"code{n}" for n in range(MAX_WILDCARD_WORDS + 1)))
    for query in ("code*", '"code1 c*"'):
        with pytest.raises(QueryError, match="words fit"):
            found(searcher, query)
    with pytest.raises(QueryError, match="too many wildcards"):
        found(searcher, "code" + "*a" * 500)
    assert found(searcher, "code1*") == {wanted}


def test_many_hits_are_read_in_blocks(archive, searcher, monkeypatch):
    monkeypatch.setattr(word_queries, "_HITS_ONE_BY_ONE", 0)
    wanted = {add(archive, title) for title in ["Rash", "Cough", "Rash"] * 20} - set(range(2, 61, 3))
    with archive.write() as cursor:
        cursor.execute("CREATE OR REPLACE SEQUENCE article_ids START 3119999")
    add(archive, "Rash"), add(archive, "Rash")  # on either side of what one aggregation holds
    assert found(searcher, "rash[ti]") == wanted | {3119999, 3120000}
