"""Faults in what feeds list, each through a real poll."""

import base64
import json
from datetime import UTC, datetime

import pytest

from pipeline.collect.subscriptions import update_feed
from tests.collect.desk import BRIDGE, MEASLES, PRICES, publish
from tests.loopback import ago, item, page, rss


def utc(moment):
    return moment.replace(tzinfo=UTC)


def test_an_article_arrives_with_its_body_headings_and_outlet(desk, site):
    published = ago(hours=2)
    outcome = desk.poll(site.serve("/feed.xml", rss([publish(site, "/a", MEASLES, date=published)])))
    article = desk.article()
    assert (outcome.status, outcome.new, outcome.name) == ("ok", 1, "Harbour Post")
    assert (article.title, article.text, article.whole) == (MEASLES[0], "\n".join(MEASLES[1]), True)
    assert (article.source, article.url, utc(article.published)) == ("Harbour Post", site.url("/a"), published)
    assert "D008457" in {tag.heading for tag in desk.rows("FROM tags")}
    assert desk.poll().status == "unchanged"
    assert len(site.asked("/a")) == 1


def test_a_corrected_headline_with_a_new_guid_and_link_is_the_same_article(desk, site):
    date = ago(hours=1)
    wrong = publish(site, "/7-measels", ("Measels cases rise in Eastport", MEASLES[1]), guid="7-measels", date=date)
    desk.poll(site.serve("/feed.xml", rss([wrong])))
    first = desk.article()
    site.serve("/feed.xml", rss([publish(site, "/7-measles", MEASLES, guid="7-measles", date=date)]))
    assert desk.poll().new == 0
    assert (desk.article().title, desk.article().stored) == (MEASLES[0], first.stored)


def test_one_guid_on_every_item_and_in_another_feed_hides_nothing(desk, site):
    same = [publish(site, "/a", MEASLES, guid="1"), publish(site, "/b", PRICES, guid="1")]
    desk.poll(site.serve("/one.xml", rss(same)), site.serve("/two.xml", rss([publish(site, "/c", BRIDGE, guid="1")])))
    assert len(desk.articles()) == 3


def test_an_item_without_link_or_guid_is_skipped_and_reported(desk, site):
    items = [publish(site, "/a", MEASLES), item("Orphan"), item("Note", summary="Clinic shut.", guid="n-1")]
    outcome = desk.poll(site.serve("/feed.xml", rss(items)))
    assert (outcome.new, outcome.skipped) == (2, 1)
    assert [article.url for article in desk.articles()] == [site.url("/a"), None]
    assert "1 item was skipped" in desk.status().problem
    assert not desk.status().failing


def test_old_items_under_new_ids_add_nothing_but_an_unseen_one_gets_in(desk, site):
    def items(prefix):
        return [
            publish(site, f"/{n}", story, guid=f"{prefix}{n}", date=old) for n, story in enumerate([MEASLES, PRICES])
        ]

    old, missed = ago(days=80), ago(days=3)
    desk.poll(site.serve("/feed.xml", rss(items("old-"))))
    site.serve("/feed.xml", rss([*items("new-"), publish(site, "/missed", BRIDGE, date=missed)]))
    assert desk.poll().new == 1
    assert sorted(utc(article.published) for article in desk.articles()) == [old, old, missed]


def test_trackers_do_not_make_a_second_article_but_other_parameters_do(desk, site):
    site.serve("/story/", page(*MEASLES))
    items = [item(MEASLES[0], site.url(f"/story/{query}")) for query in ("?utm_source=rss&fbclid=x", "")]
    desk.poll(
        site.serve("/feed.xml", rss([*items, publish(site, "/d?id=1", PRICES), publish(site, "/d?id=2", BRIDGE)]))
    )
    assert {article.url for article in desk.articles()} == {
        site.url(path) for path in ("/story/", "/d?id=1", "/d?id=2")
    }


def test_google_links_lead_to_the_publisher_where_they_can(desk, site):
    target = site.serve("/a", page(*MEASLES)).encode()
    token = base64.urlsafe_b64encode(b"\x08\x13\x22" + bytes([len(target)]) + target + b"\xd2\x01\x00").decode()
    others = '<ol><li><a href="/x">Clinic opens</a> Quay Times</li><li><a href="/y">Ebola returns</a> Wire</li></ol>'
    source = '<source url="https://quay.example">Quay Times</source>'
    google = "https://news.google.com/rss/articles/"
    items = [
        item(f"{MEASLES[0]} - Quay Times", google + token.rstrip("=") + "?oc=5", extra=source),
        item("Clinic opens - Quay Times", google + "CBMiBUFVX3lx?oc=5", others, extra=source),
        item(PRICES[0], "https://www.google.com/url?sa=t&url=" + site.serve("/b", page(*PRICES))),
    ]
    desk.poll(site.serve("/feed.xml", rss(items, "Google News")))
    opaque, alert, decoded = desk.articles()
    assert (opaque.title, opaque.text, opaque.whole, opaque.source) == ("Clinic opens", "", False, "Quay Times")
    assert (decoded.title, decoded.url, decoded.whole, decoded.source) == (
        MEASLES[0],
        site.url("/a"),
        True,
        "Quay Times",
    )
    assert (alert.url, alert.whole, alert.source) == (site.url("/b"), True, f"127.0.0.1:{site.port}")
    assert [(body.due, "Google News" in body.problem) for body in desk.rows("FROM missing_bodies")] == [(None, True)]


def test_future_and_missing_dates_are_set_once_to_first_sight(desk, site):
    desk.poll(site.serve("/feed.xml", rss([])))
    claimed = ago(days=-30)
    items = [publish(site, "/a", MEASLES, date=claimed), publish(site, "/b", PRICES, date=None)]
    site.serve("/feed.xml", rss(items))
    desk.poll()
    undated, future = before = desk.articles()
    assert (future.published, utc(future.claimed)) == (future.stored, claimed)
    assert (undated.published, undated.claimed, undated.dated) == (undated.stored, None, True)
    site.serve("/feed.xml", rss([*items, publish(site, "/c", BRIDGE)]))
    desk.poll()
    assert desk.articles()[:2] == before


def test_odd_dates_and_zones_are_read_from_their_text(desk, site):
    dates = ["2021/7/28 16:08:42", "2024-03-01T00:45:00+03:00", "Mon, 03 Jun 2024 09:00:00 IST"]
    items = [item(f"Notice {n}", guid=f"n{n}", date=date) for n, date in enumerate(dates)]
    update_feed(desk.archive, desk.follow(site.serve("/feed.xml", rss(items))), zone="europe/dublin")
    desk.poll()
    assert [utc(article.published) for article in desk.articles()] == [
        datetime(2021, 7, 28, 15, 8, 42, tzinfo=UTC),
        datetime(2024, 2, 29, 21, 45, tzinfo=UTC),
        datetime(2024, 6, 3, 8, tzinfo=UTC),
    ]


@pytest.mark.parametrize(
    ("encoding", "declared", "header"),
    [("utf-8", "utf-8", None), ("cp1252", "windows-1252", "text/xml"), ("cp1252", "utf-8", "text/xml; charset=cp1252")],
)
def test_feed_and_page_are_decoded_as_they_declare(desk, site, encoding, declared, header):
    title, text = "Café’s owner fined", "The café’s owner paid £200 for keeping crème brûlée warm."
    html = page(title, [text], head=f'<meta charset="{encoding}">').encode(encoding)
    feed = rss([item(title, site.serve("/a", html))]).replace("utf-8", declared).encode(encoding)
    desk.poll(site.serve("/feed.xml", feed, headers={"Content-Type": header}))
    assert (desk.article().title, desk.article().text) == (title, text)


def test_entities_and_formatting_leave_titles_but_real_signs_stay(desk, site):
    titles = [
        "A Parkinson&#39;s <b>drug</b> &amp; more",
        "B Dose for children <5 and >65",
        "C <script>x()</script> R&D",
    ]
    items = [item(title, summary="For those <5, <i>half</i> a dose.", guid=title[0]) for title in titles]
    desk.poll(site.serve("/feed.xml", rss(items)))
    assert [article.title for article in desk.articles()] == ["A Parkinson's drug & more", *titles[1:]]
    assert desk.articles()[0].text == "For those <5, half a dose."


def test_relative_links_follow_xml_base_or_else_the_final_address(desk, site):
    site.serve("/en/news/1", page(*MEASLES))
    site.serve("/base/2", page(*PRICES))
    site.serve(
        "/en/feed.xml",
        f"""<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Post</title><link href="/"/>
        <entry><title>{MEASLES[0]}</title><id>1</id><link href="news/1"/></entry>
        <entry xml:base="/base/"><title>{PRICES[0]}</title><id>2</id><link href="2"/></entry>
        <entry><title>Trick</title><id>3</id><link href="javascript:x()"/></entry></feed>""",
    )
    desk.poll(site.redirect("/old/feed.xml", "/en/feed.xml"))
    assert [article.url for article in desk.articles()] == [site.url("/base/2"), site.url("/en/news/1"), None]


def test_a_first_poll_is_history_filed_by_its_dates(desk, site):
    dated = [item(f"Bulletin {day}", guid=f"b{day}", date=ago(days=day)) for day in range(2, 90, 3)]
    undated = [item(f"Leaflet {n}", guid=f"u{n}") for n in range(10)]
    stray = item("About this feed", guid="about", date=ago(days=900))
    desk.poll(site.serve("/feed.xml", rss([*dated, *undated, stray])))
    assert all(article.backlog for article in desk.articles())
    assert not any(article.dated and article.published.date() == ago().date() for article in desk.articles())
    assert desk.coverage() == [(89, 0)]
    site.serve("/feed.xml", rss([publish(site, "/a", MEASLES), *dated]))
    desk.poll()
    assert [article.title for article in desk.articles() if not article.backlog] == [MEASLES[0]]


def test_full_text_in_the_feed_saves_fetching_the_page(desk, site):
    content = "".join(f"<p>{line}</p>" for line in MEASLES[1] * 6)
    items = [
        {"id": 1, "url": site.url("/a"), "title": MEASLES[0], "content_html": content, "date_published": "2025-02-03"},
        {"id": 2, "url": site.serve("/b", page(*PRICES)), "title": PRICES[0], "content_text": "Prices rose."},
        "not an item",
    ]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Post", "items": items}
    outcome = desk.poll(site.serve("/feed.json", json.dumps(feed)))
    assert (outcome.new, outcome.skipped, site.asked("/a")) == (2, 1, [])
    assert [(article.whole, article.text.count("\n")) for article in desk.articles()] == [(True, 2), (True, 17)]


def test_the_outbreak_service_of_who_is_read_as_a_feed(desk, site):
    report = {
        "Title": "Cholera – Examplia",
        "UrlName": "2025-DON001",
        "PublicationDateAndTime": "2025-01-09T17:00:00Z",
        "Summary": "<p>Forty cases of cholera&nbsp;were reported.</p>",
        "Epidemiology": None,
        "Advice": "Boil water.",
    }
    desk.poll(site.serve("/api/news/diseaseoutbreaknews", json.dumps({"value": [report]})))
    article = desk.article()
    assert article.url == "https://www.who.int/emergencies/disease-outbreak-news/item/2025-DON001"
    assert (article.text, article.whole) == ("Forty cases of cholera were reported.\nBoil water.", True)
    assert utc(article.published) == datetime(2025, 1, 9, 17, tzinfo=UTC)
    assert "$orderby=PublicationDateAndTime%20desc" in site.requests[0].path
