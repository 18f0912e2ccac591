"""Faults in how feeds are served, and when they are polled."""

import gzip
import logging
import threading
import time
from datetime import timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest

from model.errors import NewsmeshError
from pipeline.collect import collector, filing, schedule
from pipeline.collect.subscriptions import export_opml, list_feeds, remove_feed
from tests.collect.desk import BRIDGE, MEASLES, PRICES, publish, wait_for
from tests.loopback import Reply, ago, item, page, rss


def notes(*days):
    return rss(
        [item(f"Note of day {day}", guid=f"n{day}", date=ago(days=day).replace(second=0, minute=0)) for day in days]
    )


@pytest.mark.parametrize("body", [page("Error", ["Try later."]), "", '{"error": 1}', "<rss version='2.0'><chan"])
def test_what_is_not_a_feed_fails_and_leaves_no_validators(desk, site, body):
    outcome = desk.poll(site.serve("/feed.xml", body, headers={"ETag": '"1"'}))
    assert (outcome.status, "not a feed" in outcome.problem, desk.coverage()) == ("failed", True, [])
    site.serve("/feed.xml", rss([]), headers={"ETag": '"1"'})
    assert desk.poll().status == "ok"
    assert (desk.status().problem, desk.coverage()) == (None, [(0, 0)])


def test_validators_are_sent_back_and_checked_now_and_then(desk, site):
    headers = {"ETag": 'W/"same"', "Last-Modified": format_datetime(ago(days=1), usegmt=True)}
    desk.poll(site.serve("/feed.xml", notes(1), headers=headers))
    site.serve("/feed.xml", notes(0, 1), headers=headers)
    assert [desk.poll().new for _ in range(schedule.MOST_UNCHECKED + 1)] == [0] * schedule.MOST_UNCHECKED + [1]
    sent = site.requests[1].headers
    assert (sent["If-None-Match"], sent["If-Modified-Since"]) == tuple(headers.values())
    assert sent["User-Agent"].startswith("newsmesh/")


def test_validators_from_the_future_are_dropped(desk, site):
    headers = {"ETag": '"same"', "Last-Modified": format_datetime(ago(days=-5000), usegmt=True)}
    desk.poll(site.serve("/feed.xml", notes(1), headers=headers))
    site.serve("/feed.xml", notes(0, 1), headers=headers)
    assert desk.poll().new == 1
    desk.pretend(last_article=ago(days=45))
    assert desk.status().problem == "It has had no new article for 45 days."


@pytest.mark.parametrize(
    ("status", "wait", "seconds"), [(429, "90", 90), (429, None, 60), (403, "date", 600), (503, "9999999", 6 * 3600)]
)
def test_a_host_that_asks_for_a_pause_gets_it_and_others_go_on(desk, site, other, status, wait, seconds):
    wait = format_datetime(ago(seconds=-seconds), usegmt=True) if wait == "date" else wait
    desk.poll(site.serve("/a.xml", status=status, headers={"Retry-After": wait}))
    desk.restart()
    desk.follow(site.serve("/b.xml", notes(1)))
    outcomes = desk.poll(other.serve("/c.xml", notes(2)))
    assert [outcome.status for outcome in outcomes] == ["waiting", "waiting", "ok"]
    assert len(site.requests) == 1
    assert abs(desk.status(2).next_poll - ago(seconds=-seconds)) < timedelta(seconds=15)


def test_feeds_take_turns_at_a_host_that_allows_one_request(desk, site):
    def once(request):
        return Reply(notes(1)) if len(site.requests) == 1 else Reply(status=429, headers={"Retry-After": "60"})

    feeds = [desk.follow(site.serve(f"/{name}.xml", once)) for name in "abc"]
    served = []
    for _ in feeds:
        desk.restart(host_delay=0.05)
        site.requests.clear()
        served += [outcome.feed for outcome in desk.poll() if outcome.status != "waiting"]
        for feed in feeds:
            desk.pretend(feed, paused_until=None)
    assert served == feeds


def test_a_short_pause_is_waited_out(desk, site):
    replies = iter([Reply(status=429, headers={"Retry-After": "1"}), Reply(notes(1))])
    assert desk.poll(site.serve("/feed.xml", lambda _: next(replies))).new == 1
    assert site.requests[1].at - site.requests[0].at > 0.95


def test_a_redirect_to_a_maintenance_page_changes_nothing(desk, site):
    desk.poll(site.serve("/feed", notes(1)))
    link = f'<link rel="alternate" type="application/rss+xml" href="{site.serve("/status.xml", notes(5))}">'
    site.redirect("/feed", site.serve("/maintenance", page("Back soon", [], head=link)), 301)
    assert {desk.poll().status for _ in range(4)} == {"failed"}
    site.serve("/feed", notes(0, 1))
    assert (desk.poll().new, len(desk.articles())) == (1, 2)


@pytest.mark.parametrize(("status", "asked"), [(301, 3), (308, 3), (302, 5), (307, 5)])
def test_only_a_repeated_permanent_redirect_moves_a_feed(desk, site, status, asked):
    desk.follow(site.redirect("/old.xml", site.serve("/new.xml", notes(1)), status))
    for _ in range(5):
        desk.poll()
    assert (len(site.asked("/old.xml")), desk.status().url, len(desk.articles())) == (asked, site.url("/old.xml"), 1)


def test_a_feed_that_is_gone_is_not_asked_again_until_it_is_added_again(desk, site):
    desk.poll(site.serve("/feed.xml", status=410))
    desk.poll_due()
    assert ("no longer polled" in desk.poll().problem, len(site.requests)) == (True, 1)
    assert desk.poll(site.serve("/feed.xml", notes(1))).new == 1


def test_huge_endless_and_broken_feeds_fail_alone(desk, site):
    desk.restart(download_mb=1, download_seconds=0.7)
    outcomes = desk.poll(
        site.serve("/bomb.xml", gzip.compress(b" " * 30_000_000), headers={"Content-Encoding": "gzip"}),
        site.drip("/drip.xml"),
        site.serve("/cut.xml", notes(1), headers={"Content-Length": 9000}),
        site.redirect("/loop.xml", "/loop.xml"),
        "http://nowhere.test/feed.xml",
        site.serve("/good.xml", gzip.compress(notes(1).encode()), headers={"Content-Encoding": "gzip"}),
    )
    causes = ["NEWSMESH_DOWNLOAD_MB", "NEWSMESH_DOWNLOAD_SECONDS", "broke off", "circles", "was not found"]
    assert [cause for cause, outcome in zip(causes, outcomes, strict=False) if cause in outcome.problem] == causes
    assert outcomes[-1].new == 1


def test_requests_to_one_host_keep_their_distance_and_obey_robots(desk, site):
    desk.restart(host_delay=0.1)
    site.serve("/robots.txt", "User-agent: newsmesh\nDisallow: /\nAllow: /open/\nCrawl-delay: 0.3")
    items = [publish(site, "/open/1", MEASLES), publish(site, "/shut/2", PRICES), publish(site, "/open/3", BRIDGE)]
    desk.poll(site.serve("/feed.xml", rss(items)))
    assert sorted(request.path for request in site.requests) == ["/feed.xml", "/open/1", "/open/3", "/robots.txt"]
    gaps = [later.at - earlier.at for earlier, later in pairwise(site.requests)]
    assert min(gaps) > 0.05
    assert gaps[-1] > 0.2
    assert [article.whole for article in desk.articles()] == [False, True, True]


def test_pages_wait_while_robots_cannot_be_read(desk, site):
    site.serve("/robots.txt", status=500)
    desk.poll(site.serve("/feed.xml", rss([publish(site, "/a", MEASLES)])))
    assert site.asked("/a") == []
    site.serve("/robots.txt", status=403)
    desk.poll()
    assert desk.article().whole


def test_polls_slow_down_for_quiet_and_failing_feeds(desk, site):
    def minutes():
        desk.poll()
        return round((desk.status().next_poll - ago()).total_seconds() / 60)

    desk.follow(site.serve("/feed.xml", notes(1)))
    waits = [minutes() for _ in range(8)]
    assert (waits[0], waits[-1], waits) == (15, 120, sorted(waits))
    site.serve("/feed.xml", status=500)
    assert [minutes() for _ in range(7)] == [15, 30, 60, 120, 240, 360, 360]
    site.serve("/feed.xml", notes(0, 1))
    assert minutes() == 15


def test_everything_is_due_at_the_start_and_then_only_what_is_added(desk, site):
    desk.poll(site.serve("/a.xml", notes(1)))
    desk.poll_due()
    desk.follow(site.serve("/b.xml", notes(2)))
    desk.poll_due()
    desk.poll_due()
    assert [request.path for request in site.requests] == ["/a.xml", "/a.xml", "/b.xml"]


@pytest.mark.parametrize(
    ("listed", "covered"),
    [(range(10, 14), [(10, 0)]), (range(11), [(10, 0)]), (range(3), [(10, 10), (2, 0)])],
    ids=["nothing new", "the items span the outage", "they do not"],
)
def test_an_outage_is_a_gap_unless_the_feed_spans_it(desk, site, listed, covered):
    desk.poll(site.serve("/feed.xml", notes(*range(10, 14))))
    desk.pretend_away(10)
    site.serve("/feed.xml", notes(*listed))
    desk.poll()
    assert desk.coverage() == covered


def test_a_busy_feeds_oldest_day_is_not_complete(desk, site):
    items = [item(f"Note {day}.{n}", guid=f"{day}.{n}", date=ago(days=day)) for day in range(4) for n in range(6)]
    desk.poll(site.serve("/feed.xml", rss(items[:-4])))
    assert desk.coverage() == [(2, 0)]


@pytest.mark.parametrize(
    "markup",
    [
        '<link rel="alternate" type="application/rss+xml" title="Comments" href="/c.xml">'
        '<link rel="alternate" type="application/rss+xml" href="/broken.xml">'
        '<link rel="Alternate" type="application/atom+xml" href="rss.xml">',
        "",
    ],
)
def test_a_sites_address_leads_to_its_feed(desk, site, markup):
    site.serve("/c.xml", notes(7, 8))
    site.serve("/health/rss.xml", notes(1))
    assert desk.poll(site.serve("/health/", page("Health", [], head=markup))).new == 1
    assert (desk.poll().status, len(site.asked("/health/"))) == ("unchanged", 1)
    assert desk.follow(site.url("/health/rss.xml")) == 1


def test_a_site_without_a_feed_says_so(desk, site):
    assert "follow it as a site" in desk.poll(site.serve("/", page("Welcome", BRIDGE[1]))).problem


def test_a_password_goes_to_its_own_server_and_nowhere_else(desk, site, caplog):
    caplog.set_level(logging.DEBUG)
    with type(site)() as neighbour:
        site.serve("/feed.xml", rss([publish(site, "/a", MEASLES), publish(neighbour, "/b", PRICES)]))
        urls = [site.url(f"{path}?api_key=sesame").replace("//", "//ann:sesame@") for path in ("/feed.xml", "/no.xml")]
        outcomes = desk.poll(*urls)
    assert {request.headers["Authorization"] for request in site.requests} == {"Basic YW5uOnNlc2FtZQ=="}
    assert {request.headers["Authorization"] for request in neighbour.requests} == {None}
    assert "HTTP 404" in caplog.text
    assert "sesame" not in repr(
        [outcomes, list_feeds(desk.archive), export_opml(desk.archive), desk.articles(), caplog.text]
    )


def test_a_slow_page_holds_up_nothing_and_a_shutdown_loses_nothing(desk, site, other):
    items = [publish(site, "/a", MEASLES), item(PRICES[0], site.drip("/slow"))]
    desk.follow(site.serve("/feed.xml", rss(items), headers={"ETag": '"1"'}))
    desk.collector.poll_due()
    wait_for(desk.articles)
    desk.follow(other.serve("/feed.xml", rss([publish(other, "/b", BRIDGE)])))
    desk.collector.poll_due()
    wait_for(lambda: desk.status(2).last_success and desk.collector.activity().feeds == 1)
    activity = desk.collector.activity()
    assert (activity.done, activity.total, activity.stalled) == (1, 2, False)

    started = time.monotonic()
    desk.restart()
    assert time.monotonic() - started < 10  # the download's deadline is 30 seconds
    site.serve("/slow", page(*PRICES))
    assert [outcome.new for outcome in desk.poll()] == [1, 0]
    assert [(article.whole, article.backlog) for article in desk.articles()] == [(True, True)] * 3


def test_the_newest_articles_are_fetched_first(desk, site):
    desk.restart(host_delay=0.02)
    items = [publish(site, f"/{day}", (f"Day {day}", MEASLES[1]), date=ago(days=day)) for day in (9, 1, 5)]
    desk.poll(site.serve("/feed.xml", rss(items)))
    assert [request.path for request in site.requests][2:] == ["/1", "/5", "/9"]


def test_polling_everything_waits_for_a_poll_under_way_and_reports_progress(desk, site):
    release, seen = threading.Event(), []
    link = site.serve("/a", lambda _: release.wait(10) and Reply(page(*MEASLES)))
    desk.follow(site.serve("/feed.xml", rss([item(MEASLES[0], link)])))
    desk.collector.poll_due()
    wait_for(lambda: site.asked("/a"))
    site.serve("/feed.xml", rss([item(MEASLES[0], link), publish(site, "/b", PRICES)]))
    [outcome] = desk.collector.poll_all(lambda *steps: (seen.append(steps), release.set()))
    assert (outcome.status, outcome.new, len(site.asked("/a"))) == ("ok", 2, 1)
    assert (seen[0], seen[-1]) == ((0, 2), (4, 4))


def test_removing_a_feed_stops_its_poll(desk, site, monkeypatch):
    desk.follow(site.serve("/feed.xml", rss([item(PRICES[0], site.drip("/slow"))])))
    desk.collector.poll_due()
    wait_for(lambda: site.asked("/slow"))
    monkeypatch.setattr(collector, "STALL", timedelta(0))
    assert desk.collector.activity().stalled
    remove_feed(desk.archive, 1)
    desk.poll_due()
    assert (desk.articles(), list_feeds(desk.archive), desk.rows("FROM feed_states")) == ([], [], [])


def test_articles_that_could_not_be_stored_come_with_the_next_poll(desk, site, monkeypatch):
    def full(*_):
        raise NewsmeshError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(filing, "store", full)
        patch.setattr("pipeline.archive.feeds.save_states", full)
        with desk.archive.write() as cursor:
            url = site.serve("/feed.xml", notes(1, 2), headers={"ETag": '"1"'})
            cursor.execute("INSERT INTO feeds VALUES (1, 'feed', ?, 'Post', 'general', true, true, NULL)", [url])
        desk.poll_due()
        desk.poll_due()
        assert len(site.requests) == 1
        assert desk.poll().problem == "The disk is full."
    assert desk.poll().new == 2


def test_a_host_that_always_says_come_back_at_once_is_not_hammered(desk, site):
    desk.follow(site.serve("/feed.xml", status=429, headers={"Retry-After": "0"}))
    for _ in range(3):
        desk.poll_due()
    assert len(site.requests) == 2
