import pytest

from model.errors import NewsmeshError
from pipeline.trends.comparison import before_and_after
from tests.trends.desk import day, noon


def compare(desk, marked=28, today=60, **more):
    return before_and_after(desk.searcher, "smoking[mh]", day(marked), noon(today), **more)


def fill(desk, feed, smoking_by_day, daily=20):
    for number, count in enumerate(smoking_by_day):
        desk.write(feed, number, ["Smoking"], count=count)
        desk.write(feed, number, count=max(daily - count, 0))


def test_a_doubled_share_is_a_rise_by_100_percent(desk):
    fill(desk, desk.feed("Herald", (0, 55)), [2] * 28 + [4] * 28)
    result = compare(desk)
    assert (result.before.stories, result.after.stories, result.after.total) == (56, 112, 560)
    assert result.verdict == "The share rose by 100% (95% interval +45% to +175%)."
    assert desk.found(result.after.query, noon(60)) == 112


def test_a_feed_that_began_after_the_date_changes_nothing(desk):
    fill(desk, desk.feed("Herald", (0, 55)), [2] * 56)
    desk.outlet("Quit Weekly", 30, 55, shares={"Smoking": 0.9})
    result = compare(desk)
    assert (result.feeds, result.change) == (("Herald",), pytest.approx(0))
    assert result.verdict.startswith("No clear change")


def test_one_busy_day_is_no_clear_change(desk):
    fill(desk, desk.feed("Herald", (0, 55)), [1] * 40 + [35] + [1] * 15, daily=40)
    result = compare(desk)
    assert result.change > 1
    assert result.low < 0


def test_too_few_stories_give_no_percentage(desk):
    fill(desk, desk.feed("Herald", (0, 55)), [1] * 3 + [0] * 25 + [1] * 28)
    result = compare(desk)
    assert (result.change, result.low, result.high) == (None, None, None)
    assert "3 before and 28 after" in result.verdict
    assert "%" not in result.verdict


def test_both_sides_are_whole_finished_weeks_of_equal_length(desk):
    fill(desk, desk.feed("Herald", (0, 48)), [2] * 49)
    result = compare(desk, today=48)
    assert (result.before.first, result.after.last, result.after.days) == (day(14), day(41), 14)
    assert compare(desk, today=48, days=10).before.days == 10


def test_no_feed_on_both_sides(desk):
    desk.outlet("Early", 0, 27)
    desk.outlet("Late", 28, 55)
    assert compare(desk).verdict.startswith("No feed was collected on both sides")
    with pytest.raises(NewsmeshError, match="no finished day of news before"):
        compare(desk, marked=-3)
