"""Identity, dates and stories, through `sift` and `store` on a real archive."""

import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.classifiers.base import ScoredHeading, Tagging
from pipeline.archive.articles import delete_articles
from pipeline.archive.coverage import record_coverage
from pipeline.intake.coverage import covered_spans, merge_spans
from pipeline.intake.identity import canonical_url, without_trackers
from pipeline.intake.records import Incoming, Tagged
from pipeline.intake.store import replace_text, sift, store
from pipeline.intake.stories import Wording, same_story

NOW = datetime(2026, 3, 18, 9, tzinfo=UTC)
DAY = timedelta(days=1)
GENERAL, OTHER, HEALTH, FILE = 1, 2, 3, 4
REPORT = (
    "Measles cases in Eastmere have risen to 41 since January, the county's health board said on Tuesday. Most of "
    "those who fell ill are children under ten who had never been vaccinated, and 6 have needed hospital care. "
    "Clinics will open at weekends in the harbour district, where uptake of the vaccine is lowest. Parents who are "
    "unsure of their child's record were asked to ring their surgery before coming in. The virus spreads through "
    "coughs and can linger in a room for hours. Head teachers have written to families, and a school trip has been "
    "put off until the summer. The board expects the outbreak to last for some weeks yet."
)
COOKIES = (
    "We and our partners store cookies on your device and process personal data to show adverts, measure content and "
    "understand our audience. You can accept all of them, refuse those that are not needed, or change your choice at "
    "any time in the privacy settings at the foot of each page. "
) * 2
MEASLES = Incoming("Measles cases rise in Eastmere", REPORT, "https://echo.example/1", "Echo", NOW - DAY, "1", True)


def tags(*uis):
    return Tagged(Tagging(bool(uis), tuple(ScoredHeading(ui, 0.9) for ui in uis), places=("Kent",) * bool(uis)), "m")


def item(number, **changes):
    chance = random.Random(number)
    words = ["".join(chance.choices("abcdefghiklmnop", k=6)) for _ in range(60)]
    made = Incoming(" ".join(words[:6]), " ".join(words[6:]), f"https://echo.example/{number}", "Echo", NOW - DAY)
    return replace(made, **{"guid": str(number)} | changes)


@pytest.fixture
def poll(archive):
    with archive.write() as cursor:
        cursor.execute(
            "INSERT INTO feeds (origin, url, name, kind, followed) VALUES ('feed', 'a', 'A', 'general', true), "
            "('feed', 'b', 'B', 'general', true), ('feed', 'c', 'C', 'specialist', true), "
            "('file', 'd', 'D', 'general', false)"
        )

    def run(*entries, feed=GENERAL, now=NOW, backlog=False, fetch=lambda entry: entry):
        wanted = [fetch(entry) for entry in sift(archive, feed, entries)]
        return sum(outcome.new for outcome in store(archive, feed, wanted, [tags("D1")] * len(wanted), now, backlog))

    return run


def column(archive, expression, table="articles ORDER BY id"):
    with archive.read() as cursor:
        return [row[0] for row in cursor.execute(f"SELECT {expression} FROM {table}").fetchall()]


def test_a_known_entry_costs_no_page_and_no_write_though_its_page_had_another_address(archive, poll):
    poll(item(1), fetch=lambda entry: replace(entry, url="https://echo.example/moved", text=REPORT, whole=True))
    commits = archive.commits
    assert sift(archive, GENERAL, [item(1)]) == [] and archive.commits == commits
    assert poll(item(1, url="https://echo.example/moved"), feed=OTHER) == 0


def test_a_corrected_headline_that_changes_guid_and_address_is_one_article(archive, poll):
    typo = replace(MEASLES, title="Measels cases rise in Eastmere", url="https://echo.example/1-measels", guid="x")
    poll(typo)
    assert poll(MEASLES, now=NOW + DAY) == poll(typo) == 0
    assert column(archive, "(title, stored::DATE, model, revision)")[0][:3] == (MEASLES.title, NOW.date(), "m")
    assert column(archive, "heading", "tags") == ["D1"]


def test_a_reworded_headline_over_the_same_body_is_one_article(archive, poll):
    poll(MEASLES)
    assert poll(replace(MEASLES, title="Eastmere measles cases grow", url="https://echo.example/b", guid="b")) == 0
    assert column(archive, "title") == ["Eastmere measles cases grow"]


def test_a_corrected_entry_comes_back_with_its_stored_body(archive, poll):
    poll(MEASLES)
    [again] = sift(archive, GENERAL, [replace(MEASLES, title="Clinics open late", text="A summary.", whole=False)])
    assert (again.title, again.text, again.whole) == ("Clinics open late", REPORT, True)


def test_a_guid_is_not_trusted_when_repeated_reused_or_from_another_feed(poll):
    assert poll(*(item(number, guid="same") for number in range(10))) == 10
    assert poll(item(20, guid="first")) == poll(item(21, guid="first")) == poll(item(22, guid="first"), feed=OTHER) == 1
    assert poll(item(21, guid="first", url="https://new-host.example/21")) == 0


def test_a_feed_that_makes_up_new_guids_at_every_poll_does_not_grow_the_archive(archive, poll):
    assert sum(poll(item(1, guid=f"poll-{number}")) for number in range(20)) == 1
    assert len(column(archive, "entry", "sightings")) < 15


def test_items_that_all_link_to_one_page_are_kept_apart(poll):
    entries = [item(number, url="https://echo.example/alerts") for number in range(4)]
    assert (poll(*entries[:3]), poll(*entries)) == (3, 1)
    assert poll(item(7, url="https://echo.example/")) == poll(item(8, url="https://echo.example/")) == 1


def test_old_items_under_new_ids_are_not_new_but_those_missed_in_an_outage_are(archive, poll):
    poll(*(item(number, claimed=NOW - 90 * DAY) for number in range(20)))
    back = [item(number, guid=f"v2-{number}", url=f"https://echo.example/v2/{number}") for number in range(20)]
    assert poll(*back, item(50, claimed=NOW - 3 * DAY), item(51, claimed=NOW - 30 * DAY)) == 2
    assert column(archive, "backlog") == [True] * 20 + [False, True]


def test_editions_of_a_series_are_different_articles(poll):
    week = replace(MEASLES, title="Weekly report: week 11", text="The latest figures.", whole=False)
    assert poll(week) == poll(replace(week, title="Weekly report: week 12", claimed=NOW + 6 * DAY)) == 1
    bulletins = [
        item(number, title="Morning bulletin", text="The news.", claimed=NOW - number * DAY) for number in (5, 6)
    ]
    assert poll(*bulletins) == 2


def test_trackers_are_dropped_and_other_parameters_kept(archive, poll):
    assert poll(item(1, url="https://echo.example/story/?ncid=rss&utm_source=x&ref=rss")) == 1
    assert poll(item(1, url="http://www.echo.example/story#top", title="Reworded", guid="2"), feed=OTHER) == 0
    assert poll(item(2, url="https://echo.example/doc?id=1"), item(3, url="https://echo.example/doc?id=2")) == 2
    assert column(archive, "url")[:2] == ["https://echo.example/story/", "https://echo.example/doc?id=1"]


@given(st.text("ab/?&=#:[%.", max_size=20))
def test_dropping_trackers_never_changes_which_page_is_meant(tail):
    assert canonical_url(without_trackers(f"http://h/{tail}")) == canonical_url(f"https://www.h/{tail}")


def test_missing_and_future_dates_are_settled_once(archive, poll):
    entries = [item(1, claimed=None), item(2, claimed=NOW + 30 * DAY), item(3, claimed=datetime.fromtimestamp(0, UTC))]
    assert (poll(*entries), poll(*entries, now=NOW + DAY)) == (3, 0)
    poll(item(4, claimed=None), item(5, claimed=NOW + 30 * DAY), backlog=True)
    assert set(column(archive, "published")) == {NOW.replace(tzinfo=None)}
    assert column(archive, "dated") == [True, True, True, False, False]
    assert column(archive, "claimed::DATE")[:2] == [None, date(2026, 4, 17)]


def test_an_article_is_stored_once_across_feeds_files_and_racing_polls(archive, poll):
    racing = sift(archive, OTHER, [MEASLES])
    assert poll(replace(MEASLES, text="A summary.", whole=False)) == 1
    assert [outcome.new for outcome in store(archive, OTHER, racing, [tags("D2")], NOW)] == [False]
    assert poll(replace(MEASLES, guid=None), replace(MEASLES, guid=None, url=None), feed=FILE) == 0
    assert column(archive, "(feed, text)") == [(GENERAL, REPORT)] and column(archive, "heading", "tags") == ["D2"]


def test_rows_of_a_file_are_never_lost_to_a_shared_address_or_text(poll):
    assert poll(*(item(number, url="https://echo.example/news", guid=None) for number in range(3)), feed=FILE) == 3
    series = [item(at, url="https://echo.example/all", guid=None, title=f"Measles report {at}") for at in (4, 5, 6)]
    assert poll(*series, feed=FILE) == 3
    assert poll(*(item(9, url=f"https://echo.example/{path}", guid=None) for path in "ab"), feed=FILE) == 2
    assert poll(*(item(8, url=None, guid=None, claimed=NOW - days * DAY) for days in (1, 2, 2)), feed=FILE) == 2


def test_a_general_feed_takes_over_what_a_health_feed_brought_first(archive, poll):
    poll(MEASLES, item(2), feed=HEALTH)
    before = max(column(archive, "revision"))
    poll(MEASLES, feed=GENERAL)
    poll(MEASLES, feed=OTHER)
    assert column(archive, f"(feed, revision > {before})") == [(GENERAL, True), (HEALTH, False)]


def test_deleting_a_feeds_articles_spares_those_that_another_feed_lists(archive, poll):
    poll(item(1), item(2))
    poll(item(2), feed=OTHER)
    record_coverage(archive, GENERAL, [(NOW.date(), NOW.date())])
    gone, spared = column(archive, "id")
    assert delete_articles(archive, GENERAL) == 1
    assert column(archive, "(id, feed)") == [(spared, OTHER)] and column(archive, "id", "deleted_articles") == [gone]
    for table in ("tags", "places", "sightings"):
        assert column(archive, "DISTINCT article", table) == [spared]
    assert column(archive, "feed", "coverage") == [] and poll(item(1)) == 1


def test_reprints_are_all_kept_as_one_story_within_a_week(archive, poll):
    def reprint(host, **changes):
        title = f"{MEASLES.title} - Outlet {host}"
        return replace(MEASLES, title=title, url=f"https://{host}.example/a", source="", guid=None, **changes)

    assert poll(reprint(1), reprint(2)) + poll(reprint(3), reprint(4, claimed=NOW - 40 * DAY), feed=OTHER) == 4
    assert column(archive, "story = 1") == [True, True, True, False]


def test_a_late_body_brings_its_tags_and_its_story(archive, poll):
    poll(MEASLES, item(2, title="Eastmere measles outbreak fills clinics", source="Post"))
    replace_text(archive, 2, "Eastmere measles outbreak fills clinics", REPORT, tags("D2"))
    assert column(archive, "(story, whole, model)") == [(1, True, "m")] * 2
    assert column(archive, "heading", "tags ORDER BY article") == ["D1", "D2"]


@pytest.mark.parametrize(
    ("title", "text", "source", "same"),
    [
        ("Weekend clinics for unvaccinated children", f"By our reporter. {REPORT[:420]} Sign up now.", "Post", True),
        (MEASLES.title, REPORT.replace("have risen", "climbed").replace("41", "42"), "Post", True),
        (MEASLES.title, REPORT.replace("41", "58"), "Echo", False),
        (MEASLES.title, REPORT.replace("41", "9").replace("6 have", "two have"), "Post", False),
        ("Measles cases rise in Westholm", REPORT.replace("Eastmere", "Westholm"), "Post", False),
        (
            MEASLES.title,
            "Eastmere has 41 cases of measles, most in children who missed the vaccine. " * 3,
            "Post",
            False,
        ),
        ("Rovers sack their manager", REPORT, "Post", False),
    ],
)
def test_copies_and_other_reports(title, text, source, same):
    one, other = Wording.of(MEASLES.title, REPORT, "Echo"), Wording.of(title, text, source)
    assert same_story(one, other) == same_story(other, one) == same


def test_boilerplate_merges_neither_articles_nor_stories(archive, poll):
    titles = [f"Measles outbreak closes school in {town} | Sister News" for town in ("Leeds", "York", "Hull", "Bath")]
    assert poll(*(item(at, title=title, text=COOKIES, source=f"S{at % 2}") for at, title in enumerate(titles))) == 4
    assert column(archive, "story = id") == [True] * 4


def days(*numbers):
    return [date(2026, 1, 1) + number * DAY for number in numbers]


@pytest.mark.parametrize(
    ("numbers", "spans"),
    [
        ([], []),
        ([5], [(5, 5)]),
        ([-4000, *range(30)], [(0, 29)]),  # a stray date
        ([-900, -400, *[0, 1] * 20], [(0, 1)]),
        ([*range(30), *range(90, 120)], [(0, 29), (90, 119)]),
        ([*range(30), *range(40, 70)] * 5, [(0, 29), (40, 69)]),
        ([*range(30), *range(32, 60)] * 40, [(0, 29), (32, 59)]),  # a busy source is never silent
        ([day for day in range(61) if day % 7 < 5] * 40, [(0, 60)]),  # but it may keep weekends
        ([0, 3, 4, 30, 33, 50, 51, 80, 95, 97], [(0, 97)]),  # and a quiet one has quiet weeks
    ],
)
def test_covered_spans(numbers, spans):
    assert covered_spans(days(*numbers)) == [tuple(days(*span)) for span in spans]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 5))))
def test_merged_spans_cover_the_same_days(pairs):
    merged = merge_spans(tuple(days(first, first + length)) for first, length in pairs)
    wanted = sorted({day for first, length in pairs for day in days(*range(first, first + length + 1))})
    assert [first + step * DAY for first, last in merged for step in range((last - first).days + 1)] == wanted


def test_coverage_is_merged_and_written_only_when_it_grows(archive):
    record_coverage(archive, 1, [tuple(days(0, 1)), tuple(days(5, 6))])
    record_coverage(archive, 1, [tuple(days(2, 4))])
    commits = archive.commits
    record_coverage(archive, 1, [tuple(days(3, 3))])
    assert column(archive, "[first, last]", "coverage") == [days(0, 6)] and archive.commits == commits
