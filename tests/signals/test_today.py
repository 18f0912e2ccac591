import pytest

from model.errors import NewsmeshError
from pipeline.signals.leading import leading_topics
from pipeline.signals.priority import priority_stories
from pipeline.signals.priority_list import (
    FILE_NAME,
    load_priority_diseases,
    priority_text,
    reset_priority_diseases,
    save_priority_diseases,
)
from pipeline.signals.report import open_signals
from tests.trends.desk import day, noon


def grouped(desk, today, **more):
    diseases = priority_stories(desk.searcher, noon(today), **more)
    for news in [*diseases, *(place for disease in diseases for place in disease.places)]:
        assert desk.found(news.query, noon(today)) == news.stories
    return [(disease.name, [(place.place, place.stories) for place in disease.places]) for disease in diseases]


def test_an_empty_archive_has_nothing_to_tell(desk):
    assert grouped(desk, 0) == []
    assert leading_topics(desk.searcher, noon(0)).topics == ()
    assert open_signals(desk.searcher, noon(0)).signals == ()


def test_the_first_story_on_the_first_day_is_shown(desk):
    feed = desk.feed("Herald", (0, 0))
    desk.write(feed, 0, ["*Measles", "London", "England"], places=["London, England"])
    desk.write(feed, 0, ["Cholera", "*Sanitation"])
    desk.write(feed, 0, ["*Obesity"])
    assert grouped(desk, 0) == [("Measles", [("London", 1)])]


def test_stories_are_grouped_by_disease_and_place(desk):
    feed = desk.feed("Herald", (0, 30))
    desk.write(feed, 16, ["*Plague"])
    story = desk.write(feed, 28, ["*Meningitis, Meningococcal", "England"], places=["Kent, England"], count=3)
    copy = desk.write(feed, 29, ["*Meningitis", "England"], places=["Kent, England"], story=story)
    desk.write(feed, 29, ["*Meningitis", "England"])
    desk.write(feed, 29, ["*Meningitis"])
    desk.write(feed, 30, ["*Cholera", "Sudan"])
    meningitis = ("Meningitis", [("Kent, England", 3), ("England", 1), ("", 1)])
    assert grouped(desk, 30) == grouped(desk, 900) == [("Cholera", [("Sudan", 1)]), meningitis]
    assert grouped(desk, 30, area="Kent[place]") == [("Meningitis", [("Kent, England", 3)])]
    assert priority_stories(desk.searcher, noon(30))[1].places[0].articles[0] == copy


def test_a_story_without_a_date_is_shown_from_when_it_was_seen(desk):
    feed = desk.feed("Herald", (0, 30))
    desk.write(feed, 28)
    desk.write(feed, 30, ["*Anthrax"], dated=False)
    assert grouped(desk, 30) == [("Anthrax", [("", 1)])]


def test_the_list_can_be_edited_and_reset(desk):
    home, vocabulary = desk.archive.home, desk.searcher.vocabulary
    bundled = load_priority_diseases(home, vocabulary)
    save_priority_diseases(home, vocabulary, "# ours\r\n\r\n SCABIES # in care homes\r\nbird flu")
    with pytest.raises(NewsmeshError, match=r"“meesles” \(line 2\)"):
        save_priority_diseases(home, vocabulary, "Mumps\nmeesles")
    assert [disease.name for disease in load_priority_diseases(home, vocabulary)] == ["Scabies", "Influenza in Birds"]
    (home / FILE_NAME).write_text("Scabies\nMumps\n", encoding="utf-16")
    assert priority_text(home).split() == ["Scabies", "Mumps"]
    reset_priority_diseases(home)
    assert load_priority_diseases(home, vocabulary) == bundled


def test_leading_topics_against_the_days_before(desk):
    feed = desk.feed("Herald", (0, 13))
    desk.write(feed, 6, ["*Obesity"], count=5)
    desk.write(feed, 7, ["*Obesity", "Child", "Wales"], count=2)
    desk.write(feed, 13, ["*Asthma", "*Air Filters", "Child"], count=3)
    result = leading_topics(desk.searcher, noon(500))
    assert (result.first, result.last, result.same_feeds) == (day(7), day(13), True)
    assert [(topic.name, topic.stories, topic.before) for topic in result.topics] == [
        ("Asthma", 3, 0),
        ("Obesity", 2, 5),
    ]
    assert [desk.found(topic.query, noon(500)) for topic in result.topics] == [3, 2]
    assert [topic.name for topic in leading_topics(desk.searcher, noon(500), area="Wales[mh]").topics] == ["Obesity"]
    assert leading_topics(desk.searcher, noon(500), days=10).topics[0].before is None
    desk.feed("Late", (9, 13))
    assert not leading_topics(desk.searcher, noon(500)).same_feeds
