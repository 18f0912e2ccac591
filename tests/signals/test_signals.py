import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.archive.database import Archive
from pipeline.search.searcher import Searcher
from pipeline.signals.report import open_signals, signals
from pipeline.signals.rising import is_rising
from tests.trends.desk import EVERYDAY, Desk, day, noon

OUTBREAK = ["*Meningitis", "Disease Outbreaks", "Universities", "England"]


def raised(desk, today=400, **more):
    return [(s.name, (s.day - day(0)).days) for s in signals(desk.searcher, noon(today), **more).signals]


def outbreak(desk, feed, first, counts, headings=OUTBREAK, **more):
    for number, count in enumerate(counts, first):
        desk.write(feed, number, headings, count=count, **more)


def test_an_outbreak_is_one_signal_named_after_the_disease(desk):
    feed = desk.outlet("Herald", 0, 99)
    outbreak(desk, feed, 70, [1, 4, 6, 5, 3, 0, 1], places=["Kent, England"])
    outbreak(desk, feed, 73, [3, 3], ["*Meningococcal Vaccines", "*Meningitis", "Students"])
    [signal] = signals(desk.searcher, noon(400)).signals
    assert (signal.name, signal.day, signal.kind, signal.stories) == ("Meningitis", day(71), "burst", 5)
    assert (signal.first, signal.last, signal.open, signal.total_stories) == (day(70), day(76), False, 26)
    assert {part.name for part in signal.companions} == {
        "Disease Outbreaks",
        "Universities",
        "Meningococcal Vaccines",
        "Students",
    }
    assert [place.name for place in signal.places] == ["Kent, England"]
    assert desk.found(signal.query, noon(400)) == signal.found == 26
    assert all(desk.found(part.query, noon(400)) == part.stories for part in signal.places + signal.companions)
    assert {point.day: point.stories for point in signal.series}[day(72)] == 6


def test_expected_is_the_usual_share_of_each_days_news(desk):
    feed = desk.feed("Herald", (0, 60))
    for number in range(60):
        desk.write(feed, number, ["Asthma"])
        desk.write(feed, number, count=19)
    desk.write(feed, 60, ["Asthma"], count=20)
    desk.write(feed, 60, count=20)
    [signal] = open_signals(desk.searcher, noon(400)).signals
    assert (signal.stories, signal.expected, signal.series[0].expected) == (20, 2, 1)


def test_two_outbreaks_at_once_are_two_signals(desk):
    feed = desk.outlet("Herald", 0, 80)
    outbreak(desk, feed, 70, [5, 5], ["*Measles", "Disease Outbreaks"])
    outbreak(desk, feed, 70, [5, 5], ["*Dengue", "Disease Outbreaks"])
    assert sorted(raised(desk)) == [("Dengue", 70), ("Measles", 70)]


def test_a_signal_on_a_subject_does_not_swallow_an_outbreak(desk):
    feed = desk.outlet("Herald", 0, 80)
    outbreak(desk, feed, 66, [6] * 10, ["*Vaccination"])
    outbreak(desk, feed, 72, [5], ["*Measles", "Vaccination"])
    assert raised(desk) == [("Measles", 72), ("Vaccination", 66)]


def test_an_outbreak_is_not_swallowed_by_a_pandemic_that_its_stories_mention(desk):
    feed = desk.outlet("Herald", 0, 80)
    outbreak(desk, feed, 60, [8] * 21, ["*COVID-19"])
    outbreak(desk, feed, 70, [5], ["*Measles", "COVID-19"])
    outbreak(desk, feed, 75, [5], ["*COVID-19", "Myocarditis"])
    assert raised(desk) == [("Measles", 70), ("COVID-19", 60)]


def test_a_usual_disease_in_a_new_place_is_named_after_both(desk):
    feed = desk.outlet("Herald", 0, 100, shares={**EVERYDAY, "Cholera": 0.2})
    outbreak(desk, feed, 90, [2, 2, 2], ["*Cholera", "Haiti"])
    [signal] = signals(desk.searcher, noon(400)).signals
    assert (signal.name, signal.title, signal.total_stories, signal.expected) == ("Cholera", "Cholera: Haiti", 6, 0)
    assert desk.found(signal.query, noon(400)) == 6


def test_a_signal_closes_when_one_on_the_disease_takes_its_stories_over(desk):
    feed = desk.outlet("Herald", 0, 80)
    outbreak(desk, feed, 70, [5], ["*Disease Outbreaks"])
    outbreak(desk, feed, 72, [8] * 9, ["*COVID-19", "Disease Outbreaks"])
    assert [(s.name, s.open) for s in signals(desk.searcher, noon(80)).signals] == [
        ("COVID-19", True),
        ("Disease Outbreaks", False),
    ]


def test_the_same_outbreak_tagged_more_broadly_is_no_new_signal(desk):
    feed = desk.outlet("Herald", 0, 80)
    outbreak(desk, feed, 70, [5, 1, 1], ["*Meningitis, Meningococcal"])
    outbreak(desk, feed, 71, [9, 9], ["*Meningitis"])
    [signal] = signals(desk.searcher, noon(75)).signals
    assert (signal.name, signal.found) == ("Meningitis, Meningococcal", 25)


def test_a_few_stories_that_share_only_a_category_are_no_signal(desk):
    feed = desk.outlet("Herald", 0, 80)
    for number, name in enumerate(["Burns", "Contusions", "Neck Injuries", "Eye Injuries"]):
        desk.write(feed, 64 + 2 * number, [f"*{name}"])
    assert raised(desk) == []


def test_a_slow_rise(desk):
    feed = desk.outlet("Herald", 0, 190)
    outbreak(desk, feed, 20, [1, *[0] * 29] * 4, ["*Influenza, Human"])
    outbreak(desk, feed, 150, [1, 0, 0] * 13, ["*Influenza, Human"])
    [signal] = open_signals(desk.searcher, noon(190)).signals
    assert (signal.name, signal.kind) == ("Influenza, Human", "slow")


def test_a_long_event_stays_one_open_signal(desk):
    feed = desk.outlet("Herald", 0, 300, daily=10)
    outbreak(desk, feed, 60, [5] * 241, ["*COVID-19"])
    [signal] = signals(desk.searcher, noon(300)).signals
    assert (signal.day, signal.open, signal.total_expected) == (day(60), True, 0)


def test_a_second_outbreak_is_a_second_signal(desk):
    feed = desk.outlet("Herald", 0, 160)
    outbreak(desk, feed, 60, [5, 5, 2])
    outbreak(desk, feed, 150, [7, 5, 2])
    assert raised(desk) == [("Meningitis", 150), ("Meningitis", 60)]
    assert raised(desk, since=day(61)) == [("Meningitis", 150)]


def test_a_second_wave_does_not_count_the_first_again(desk):
    feed = desk.outlet("Herald", 0, 130)
    outbreak(desk, feed, 90, [4])
    outbreak(desk, feed, 102, [1, 0, 1] * 8)
    second, first = signals(desk.searcher, noon(130)).signals
    assert (first.last, second.first, second.total_stories) == (day(90), day(102), 16)


def test_a_busy_day_is_no_signal(desk):
    feed = desk.outlet("Herald", 0, 80)
    desk.publish(feed, 70, 70, daily=600)
    assert raised(desk) == []


def test_a_weekly_column_is_no_signal(desk):
    feed = desk.outlet("Herald", 0, 120)
    outbreak(desk, feed, 0, [12, 0, 0, 0, 0, 0, 0] * 17, ["*Diet"])
    assert raised(desk) == []


@pytest.mark.parametrize("origin", ["feed", "file"])
def test_a_new_feed_is_no_signal_and_hides_none(desk, origin):
    feed = desk.outlet("Herald", 0, 130, origin=origin)
    desk.outlet("Dementia Daily", 70, 130, shares={"Dementia": 0.6, "Parkinson Disease": 0.3}, origin=origin)
    outbreak(desk, feed, 72, [5])
    assert raised(desk) == [("Meningitis", 72)]


def test_the_end_of_an_outage_is_no_signal(desk):
    desk.outlet("Herald", 0, 150)
    journal = desk.feed("Journal", (0, 30), (120, 150))
    for first, last, daily in [(0, 30, 10), (120, 120, 200), (121, 150, 10)]:
        desk.publish(journal, first, last, daily, {"Dementia": 0.6, "Parkinson Disease": 0.3})
    assert raised(desk) == []


def test_a_new_model_is_no_signal(desk):
    feed = desk.feed("Herald", (0, 120))
    desk.publish(feed, 0, 69)
    desk.publish(feed, 70, 120, shares={**EVERYDAY, "Risk Factors": 0.3}, model="second")
    assert raised(desk) == []
    assert signals(desk.searcher, noon(75)).note.endswith("Signals will resume on 30 March 2026.")


def test_copies_of_one_report_are_no_signal(desk):
    feed = desk.outlet("Herald", 0, 80)
    desk.write(feed, 70, OUTBREAK, count=40, story=desk.write(feed, 70, OUTBREAK))
    desk.write(feed, 75, OUTBREAK, count=40, dated=False)
    assert raised(desk) == []


def test_where_all_headings_come_in_clumps_a_clump_is_no_signal(desk):
    feed = desk.feed("Wire", (0, 70))
    names = [heading.name for heading in desk.searcher.vocabulary if heading.is_in("C16.320.565")][:150]
    for number in range(71):
        desk.write(feed, number, count=50)
        for name in desk.chance.choice(names, 20):
            desk.write(feed, number, [name], count=6)
    outbreak(desk, feed, 65, [6], ["Mumps"])
    outbreak(desk, feed, 65, [40], ["Measles"])
    found = raised(desk)
    assert ("Measles", 65) in found
    assert len(found) <= 6, "of 1,140 clumps, a few of which fell on one heading in one week"
    assert ("Mumps", 65) not in found


def test_files_that_continue_each_other_share_their_history(desk):
    for week in range(10):
        feed = desk.outlet(f"week-{week}.csv", week * 7, week * 7 + 6, origin="file", source="Herald")
    outbreak(desk, feed, 66, [5], source="Herald")
    assert raised(desk) == [("Meningitis", 66)]


def test_a_sparse_archive_keeps_a_signal_open_between_reports(desk):
    feed = desk.feed("Agency", (0, 720), kind="official")
    for number in range(0, 720, 5):
        desk.write(feed, number, [["Cholera", "Yellow Fever", "Plague"][number % 3]])
    outbreak(desk, feed, 600, [1, 0, 1, 0, 1, 1, *[0] * 12, 1, *[0] * 15, 1], ["*Marburg Virus Disease"])
    [signal] = signals(desk.searcher, noon(9000)).signals
    assert (signal.name, signal.last, signal.open) == ("Marburg Virus Disease", day(634), False)


def test_a_morning_raises_nothing_that_the_whole_day_would_not(desk):
    feed = desk.outlet("Herald", 0, 69, daily=60)
    desk.write(feed, 70, ["*State Medicine"], count=5)
    assert raised(desk, today=70) == []
    outbreak(desk, feed, 70, [5])
    assert raised(desk, today=70) == [("Meningitis", 70)]


def test_with_too_little_history_it_says_when_signals_begin(desk):
    assert "14 days after a feed has brought 10" in signals(desk.searcher, noon(0)).note
    feed = desk.outlet("Herald", 0, 5)
    outbreak(desk, feed, 5, [9])
    report = signals(desk.searcher, noon(5))
    assert (report.signals, report.begins) == ((), day(14))
    assert report.note.endswith("Signals will begin on 19 January 2026.")


def test_an_area_keeps_the_signals_with_a_story_there(desk):
    feed = desk.outlet("Herald", 0, 72)
    outbreak(desk, feed, 70, [5], places=["Kent, England"])
    outbreak(desk, feed, 71, [2], ["*Meningitis", "France"])
    outbreak(desk, feed, 70, [5], ["*Dengue", "Brazil"])
    [signal] = open_signals(desk.searcher, noon(72), "Kent[place] OR Wales[mh]").signals
    assert (signal.name, signal.total_stories, signal.found, desk.found(signal.query, noon(72))) == (
        "Meningitis",
        7,
        5,
        5,
    )


@settings(max_examples=2)
@given(st.integers(0, 1000))
def test_arriving_news_gives_what_a_fresh_replay_does_and_never_rewrites_the_past(tmp_path_factory, seed):
    archive = Archive(tmp_path_factory.mktemp("home"))
    desk, chance = Desk(archive), np.random.default_rng(seed)
    feed, past, today = desk.feed("Herald", (0, 330)), [], -1
    while today < 300:
        first, today = today + 1, today + int(chance.choice([2, 9, 70]))
        desk.publish(feed, first, today, daily=8)
        name = chance.choice(["Measles", "Meningitis", "Dementia", "Vaccination"])
        outbreak(desk, feed, max(first, today - 3), chance.integers(0, 8, 2), [name, "Disease Outbreaks"])
        report = signals(desk.searcher, noon(today + 1))
        assert report == signals(Searcher(archive), noon(today + 1))
        facts = [(s.day, s.ui, s.stories, s.expected, s.first) for s in report.signals]
        assert [fact for fact in facts if fact[0] < day(first)] == past
        past = facts
    assert past
    outbreak(desk, feed, 250, [9], ["Cholera"])
    assert ("Cholera", 250) in raised(desk, today + 1)
    assert signals(desk.searcher, noon(today + 1)) == signals(Searcher(archive), noon(today + 1))
    archive.close()


def test_one_query_rises_once_and_then_no_longer(desk):
    feed = desk.outlet("Herald", 0, 120)
    outbreak(desk, feed, 70, [1, 3, 2, 2], places=["Kent, England"])

    def rise(query, today):
        return is_rising(desk.searcher, desk.searcher.read(query, noon(today)).term, noon(today))

    assert rise("Kent[place]", 70) is None
    assert [(r.day, r.first, r.stories) for r in (rise("Kent[place]", 71), rise("Kent[place]", 75))] == [
        (day(71), day(70), 4),
        (day(71), day(70), 8),
    ]
    assert rise("obesity[mh]", 75) is None
    desk.write(feed, 90, ["Obesity"], places=["Kent, England"])
    assert rise("Kent[place]", 91) is None
    assert rise("plague[mh]", 91) is None
