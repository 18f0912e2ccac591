from datetime import UTC, date, datetime

import pytest

from model.errors import NotFoundError
from pipeline.archive.corrections import correct
from pipeline.search.articles import article_view, matching_articles
from pipeline.search.headings import categories, children, complete, heading_page
from pipeline.search.highlight import highlights
from pipeline.search.related import related
from pipeline.search.results import search
from tests.search.newsroom import NOW, add, stories, ui


def marked(text, spans):
    return [text[start:end] for start, end in spans]


def test_an_empty_archive(searcher):
    result = search(searcher, "measles", NOW, order="best", page=3)
    assert (result.stories, result.page, result.pages, result.rows, result.histogram.bars) == (0, 1, 1, (), ())


def test_a_story_is_one_row_on_the_day_of_its_earliest_article(archive, searcher):
    later = add(archive, "Measles in Kent", day="2026-03-12", source="Post")
    earliest = add(archive, "Rash in Kent", day="2026-03-10T23:59", story=later)
    add(archive, "Measles in Kent", day="2026-03-13", story=later, source="Mail")
    undated = add(archive, "Measles leaflet", day="2026-03-01", dated=False)
    result = search(searcher, "measles[ti]", NOW)
    assert (result.stories, result.articles, result.undated) == (2, 3, 1)
    assert [row.id for row in result.rows] == [later, undated]
    assert [(copy.id == earliest, copy.source) for copy in result.rows[0].copies] == [(True, "Herald"), (False, "Mail")]
    assert [(bar.first, bar.stories) for bar in result.histogram.bars] == [(date(2026, 3, 10), 1)]


@pytest.mark.parametrize(
    ("day", "by", "first", "last"),
    [
        ("2025-10-01", "week", date(2025, 9, 29), date(2025, 10, 5)),
        ("2020-02-10", "month", date(2020, 2, 1), date(2020, 2, 29)),
        ("1965-06-01", "year", date(1965, 1, 1), date(1965, 12, 31)),
    ],
)
def test_longer_spans_get_longer_bars(archive, searcher, day, by, first, last):
    add(archive, "a", day=day), add(archive, "b")
    histogram = search(searcher, "", NOW).histogram
    assert (histogram.by, histogram.bars[0].first, histogram.bars[0].last) == (by, first, last)
    assert [stories(searcher, bar.query) for bar in histogram.bars if bar.stories] == [1, 1]


def test_best_match_puts_main_subjects_before_passing_mentions(archive, searcher):
    about = add(archive, "Measles spreads", "Measles is back.", ["*Measles"], day="2026-03-01")
    carried = add(archive, "Clinics open", "For measles and more.", ["Measles"], day="2026-03-02")
    passing = add(archive, "A life", "She once had measles. " + "Then she sang. " * 30, day="2026-03-03")
    assert [row.id for row in search(searcher, "measles", NOW, order="best").rows] == [about, carried, passing]
    assert [row.id for row in search(searcher, "measles", NOW).rows] == [passing, carried, about]


def test_filters_quote_awkward_names_and_drop_out_once_applied(archive, searcher):
    source = "The “Daily” [Mail] AND (Post)*"
    add(archive, "a", headings=["Mpox (monkeypox)", "France"], source=source, places=["St. Mary's, England"])
    add(archive, "b", source=source.upper())
    result = search(searcher, "a[ti] OR b[ti]", NOW)
    assert [option.query for option in result.headings] == ['(a[ti] OR b[ti]) AND "Mpox (monkeypox)"[mh]']
    assert [option.label for option in result.places] == ["France", "St. Mary's, England"]
    assert [(option.stories, stories(searcher, option.query)) for option in result.sources] == [(2, 2)]
    assert search(searcher, result.headings[0].query, NOW).headings == ()


def test_the_snippet_shows_the_match(archive, searcher):
    add(archive, "😀 Rubeola’s back", "Nothing here. " * 400 + "Then\ncame the Bird-Flu. " + "More. " * 99, ["Measles"])
    [row] = search(
        searcher, 'measles[mh] AND "bird flu" NOT back[ti:~0] OR came[ti] OR then[ti] OR "bird flu"', NOW
    ).rows
    assert marked(row.title, row.title_spans) == ["Rubeola"]
    assert row.snippet.startswith("… ") and len(row.snippet) < 280
    assert marked(row.snippet, row.snippet_spans) == ["Bird-Flu"]


def test_highlights_of_wildcards_and_proximity(searcher):
    text = "Outbreak of measles: Vaccinés, measles and no outbreak"
    term = searcher.read('"measles outbreak"[tiab:~1] OR vaccin*', NOW).term
    assert marked(text, highlights(term, text)) == ["Outbreak", "measles", "Vaccinés"]


def test_articles_are_listed_one_by_one(archive, searcher):
    first = add(archive, "Rash", "Body", ["Child", "*Measles"], day="2026-03-01T08:30")
    copy = add(archive, "Rash", day="2026-03-03", story=first)
    other = add(archive, "Rash", day="2026-03-02")
    term = searcher.read("rash", NOW).term
    listed = list(matching_articles(searcher, term))
    assert [(article.id, article.story) for article in listed] == [(copy, first), (other, other), (first, first)]
    assert listed[2].published == datetime(2026, 3, 1, 8, 30, tzinfo=UTC)
    assert [heading.name for heading in listed[2].headings] == ["Measles", "Child"]
    assert [article.id for article in matching_articles(searcher, term, limit=1, offset=1)] == [other]


def test_the_article_view_shows_corrections(archive, searcher):
    article = add(archive, "Rash", headings=["Measles"], places=["Kent, England"])
    copy = add(archive, "Rash", story=article)
    correct(archive, article, ui("Measles"), False, NOW)
    correct(archive, article, ui("Rubella"), True, NOW)
    view = article_view(searcher, article)
    assert [(heading.name, heading.corrected) for heading in view.article.headings] == [("Rubella", True)]
    assert [heading.name for heading in view.removed] == ["Measles"]
    assert (view.article.places, [other.id for other in view.copies]) == (("Kent, England",), [copy])
    with pytest.raises(NotFoundError):
        article_view(searcher, 99)


@pytest.mark.parametrize(
    ("query", "own", "missed", "text"),
    [
        ('"Mental Health"[mh]', "Mental Health", "Mental Disorders", "mental health"),
        ("vaccination[mh]", "Vaccination", "Vaccines", "vaccination"),
        ("influenza[mh]", "Influenza, Human", "Influenza in Birds", "avian influenza"),
        ("cholera[mh]", "Cholera", "Cholera Vaccines", "cholera"),
    ],
)
def test_related_headings_say_what_they_would_add(archive, searcher, query, own, missed, text):
    add(archive, "Kent", headings=[own])
    for title in ("Kent", "Kent", "Leeds"):
        add(archive, title, text, [missed])
    offers = {offer.label: offer for offer in related(searcher, f"kent[ti] AND {query}", NOW)}
    assert offers[missed].added == 2
    assert all(stories(searcher, offer.query) == 1 + offer.added for offer in offers.values())
    assert related(searcher, f"kent[ti] NOT {query}", NOW) == ()


def test_completion_knows_synonyms_everyday_words_and_misspellings(archive, searcher):
    add(archive, "a", headings=["Influenza in Birds", "Measles"])
    assert [(c.name, c.stories, c.matched) for c in complete(searcher, "Rubeo", 1)] == [("Measles", 1, "rubeola")]
    assert complete(searcher, "bird fl")[0].name == complete(searcher, "birds infl")[0].name == "Influenza in Birds"
    assert complete(searcher, "measels")[0].clause == '"Measles"[mh]'
    assert "Humans" not in [choice.name for choice in complete(searcher, "humans")]
    assert [(choice.name, choice.stories) for choice in complete(searcher, "virus dis", 1)] == [("Virus Diseases", 1)]


def test_browsing_counts_stories_with_narrower_headings(archive, searcher):
    first = add(archive, "a", headings=["*Severe Dengue", "Mosquito Control"])
    add(archive, "a", headings=["Dengue"], story=first), add(archive, "b", headings=["Dengue"])
    assert {category.letter: category.stories for category in categories(searcher)}["C"] == 2
    assert (children(searcher, "C")[0].name, children(searcher, "C")[0].stories) == ("Infections", 2)
    page = heading_page(searcher, "dengue")
    assert (page.stories, page.own_stories, page.major_stories) == (2, 2, 1)
    assert [(heading.name, heading.stories) for heading in page.narrower] == [("Severe Dengue", 1)]
    assert [(other.name, stories(searcher, other.clause)) for other in page.together] == [("Mosquito Control", 1)]
    with pytest.raises(NotFoundError, match="Dengue"):
        heading_page(searcher, "dengeu")
