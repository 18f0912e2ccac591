import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.errors import NewsmeshError
from pipeline.trends.intervals import wilson
from pipeline.trends.series import stories_query, trends
from pipeline.trends.view import View
from tests.trends.desk import day, noon

MEASLES = "measles[mh]"


def points(desk, today=100, query=MEASLES, **view):
    return trends(desk.searcher, [query], noon(today), View(**view)).lines[0].points


def test_wilson_gives_newcombes_published_intervals():
    low, high = wilson(np.array([81, 0, 1]), np.array([263, 20, 29]))
    assert low.round(4).tolist() == [0.2553, 0, 0.0061]
    assert high.round(4).tolist() == [0.3662, 0.1611, 0.1718]


def test_a_story_counts_once_on_its_first_day_and_matches_if_any_copy_does(desk):
    feed = desk.feed("Herald", (0, 2))
    story = desk.write(feed, 0)
    desk.write(feed, 2, ["Measles"], story=story, count=2)
    desk.write(feed, 0, count=3)
    first, second, _ = points(desk, by="day")
    assert (first.stories, first.articles, first.matching, first.total, first.share) == (1, 2, 1, 4, 0.25)
    assert first.low < 0.25 < first.high
    assert (second.stories, second.total, second.share) == (0, 0, None)


def test_days_without_collection_are_gaps_and_their_periods_partial(desk):
    feed = desk.feed("Herald", (0, 9), (21, 30))
    desk.write(feed, 8, ["Measles"])
    weeks = points(desk, today=30)
    assert [week.stories for week in weeks] == [0, 1, None, 0, 0]
    assert [week.partial for week in weeks] == [False, True, False, False, False]
    assert [week.unfinished for week in weeks] == [False] * 4 + [True]
    assert (weeks[2].total, weeks[2].share, weeks[2].articles) == (None, None, None)


def test_a_stray_old_item_is_counted_but_gets_no_share(desk):
    feed = desk.feed("Herald", (14, 20))
    desk.write(feed, 1, ["Measles"])
    assert [(week.stories, week.share, week.partial) for week in points(desk)][:2] == [
        (1, None, True),
        (None, None, False),
    ]


def test_shares_are_over_general_feeds_while_counts_are_over_all(desk):
    general, journal = desk.feed("Herald", (0, 6)), desk.feed("Journal", (0, 6), kind="specialist")
    story = desk.write(journal, 0, ["Measles"], count=5)
    desk.write(general, 1, ["Measles"], story=story)
    desk.write(general, 1, ["Obesity"])
    desk.write(general, 1, count=8)
    desk.write(general, 1, count=10, language="fr")
    desk.write(general, 1, ["Measles"], dated=False)
    result = trends(desk.searcher, [MEASLES], noon(9))
    assert result.note == "Shares are of all news in English from 1 general feed."
    assert [(week.stories, week.matching, week.total) for week in result.lines[0].points] == [(5, 1, 10)]
    assert points(desk, of="health")[0].share == 0.5
    assert points(desk, kinds=("general", "specialist"))[0].share == 5 / 14
    assert points(desk, kinds=("official",))[0].share is None


def test_without_general_feeds_shares_are_over_the_others(desk):
    desk.write(desk.feed("Agency", (0, 6), kind="official"), 0, ["Measles"])
    assert trends(desk.searcher, [MEASLES], noon(9)).kinds == ("official",)


def test_changes_of_feeds_are_marked_and_the_steady_view_leaves_those_feeds_out(desk):
    herald, late = desk.feed("Herald", (0, 27)), desk.feed("Late", (14, 27))
    desk.feed("Patchy", (0, 6), (10, 20))
    desk.feed("Old export", (0, 3), origin="file")
    desk.feed("Not yet polled today", (0, 26))
    desk.write(late, 15, ["Measles"], count=9)
    desk.write(herald, 15, ["Measles"])
    assert [(mark.day, mark.feed, mark.change) for mark in trends(desk.searcher, [""], noon(27)).marks] == [
        (day(4), "Old export", "ended"),
        (day(7), "Patchy", "stopped"),
        (day(10), "Patchy", "resumed"),
        (day(14), "Late", "began"),
        (day(21), "Patchy", "stopped"),
    ]
    steady = trends(desk.searcher, [MEASLES], noon(27), View(steady=True))
    assert (steady.feeds, steady.marks, steady.lines[0].stories) == (("Herald", "Not yet polled today"), (), 1)


def test_exports_of_one_outlet_continue_each_other(desk):
    desk.outlet("january.csv", 0, 13, origin="file", source="Herald")
    desk.outlet("february.csv", 14, 27, origin="file", source="Herald")
    desk.outlet("other.csv", 14, 27, origin="file", source="Gazette")
    result = trends(desk.searcher, [""], noon(99))
    assert [(mark.feed, mark.change) for mark in result.marks] == [("other.csv", "began")]
    assert [week.stories for week in points(desk, query="", steady=True)] == [140] * 4


def test_every_point_agrees_with_the_search_for_its_stories(desk):
    desk.outlet("Herald", 3, 70, daily=6, shares={"Measles": 0.2, "Mumps": 0.2})
    query = "measles[mh] OR mumps[mh]"

    @settings(max_examples=15)
    @given(st.sampled_from(["day", "week", "month"]), st.integers(-10, 60), st.integers(0, 40))
    def check(by, first, length):
        found = points(desk, query=query, by=by, first=day(first), last=day(first + length))
        assert (found[0].period, found[-1].last) == (day(first), day(first + length))
        for point in found:
            listing = stories_query(desk.searcher, query, point.period, point.last)
            assert (point.stories or 0) == desk.found(listing, noon(100))

    check()
    months = points(desk, query=query, by="month")
    assert [month.period for month in months] == [date(2026, 1, 1), date(2026, 2, 1), date(2026, 3, 1)]
    assert sum(month.stories for month in months) == desk.found(query, noon(100))


def test_an_empty_archive_and_a_future_range_have_no_points(desk):
    assert points(desk) == ()
    desk.outlet("Herald", 0, 3)
    assert points(desk, first=day(200)) == ()


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"by": "year"}, "day, week, month"),
        ({"kinds": ("local",)}, "general"),
        ({"first": day(2), "last": day(1)}, "after its end"),
        ({"by": "day", "first": date.min}, "shorter"),
    ],
)
def test_a_bad_view_is_refused(desk, view, message):
    with pytest.raises(NewsmeshError, match=message):
        points(desk, **view)


def test_trends_import_neither_scipy_nor_pandas():
    code = (
        "import sys, pipeline.trends.series, pipeline.trends.breakdown; print({'scipy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
