"""Pages that hold something other than the article, or more than it."""

import os
import time

import pytest

from pipeline.archive.bodies import body_problem
from pipeline.collect import reading
from pipeline.collect.content import tasks
from pipeline.collect.content.extraction import read_page
from pipeline.collect.records import Page, PageJob, Response
from tests.collect.desk import BRIDGE, MEASLES, PRICES, publish
from tests.loopback import item, page, rss

SUMMARY = "Eleven more children are ill."
CONSENT = [
    "We and our 214 partners store and access information on your device to show you advertising that suits you.",
    "By clicking Accept all, you agree to our use of cookies, including those that measure your health interests.",
    "You can withdraw your consent at any time through the link at the foot of every page of this website.",
]
OFFER = [
    "Subscribe now to continue reading.",
    "Our award-winning reporters cover cancer, diabetes and dementia every day, so that you need look nowhere else.",
    "Twelve weeks cost one pound, and after that you pay the standard rate each month until you tell us to stop.",
]
NOTICE = [
    "This publication belongs to a group of regional newspapers with offices along the whole northern coast.",
    "Visitors from your region are kindly asked to consult the printed edition, which newsagents can order.",
    "The group regrets any inconvenience, and is working with its advisers on a lasting solution for everyone.",
]


def paragraphs(lines):
    return "".join(f"<p>{line}</p>" for line in lines)


def collect(desk, site, html, **reply):
    desk.poll(site.serve("/feed.xml", rss([item(MEASLES[0], site.serve("/news/1", html, **reply), SUMMARY)])))
    return desk.article()


def read(html, title=PRICES[0]):
    return read_page(PageJob(Response("http://site.test/a", html.encode()), "http://site.test/a", title))


@pytest.mark.parametrize("notice", [CONSENT, NOTICE])
def test_a_story_in_an_aside_is_found_behind_a_notice(desk, site, notice):
    html = f"<html><body><main>{paragraphs(notice)}</main><aside>{paragraphs(MEASLES[1])}</aside></body></html>"
    article = collect(desk, site, html)
    assert (article.text, article.whole) == ("\n".join(MEASLES[1]), True)


def test_a_consent_notice_alone_leaves_the_summary(desk, site):
    article = collect(desk, site, page("Your choices", CONSENT))
    assert (article.text, article.whole) == (SUMMARY, False)
    assert "consent notice" in body_problem(desk.archive, article.id)


def test_one_body_under_unrelated_headlines_is_taken_back(desk, site):
    def listed(path, story):
        return item(story[0], site.serve(path, page("Harbour Post", NOTICE)), story[1][0])

    desk.poll(site.serve("/feed.xml", rss([listed("/1", MEASLES)])))
    site.serve("/feed.xml", rss([listed("/1", MEASLES), listed("/2", PRICES), listed("/3", BRIDGE)]))
    desk.poll()
    desk.poll()
    articles = desk.articles()
    assert [(article.text, article.whole) for article in articles] == [
        (s[1][0], False) for s in (PRICES, MEASLES, BRIDGE)
    ]
    assert len({article.story for article in articles}) == 3


def test_reprints_under_their_own_headlines_keep_the_body(desk, site):
    titles = [MEASLES[0], "Nurses to offer vaccine at primary schools"]
    desk.poll(site.serve("/feed.xml", rss([publish(site, f"/{n}", (t, MEASLES[1])) for n, t in enumerate(titles)])))
    assert [article.whole for article in desk.articles()] == [True, True]


@pytest.mark.parametrize(("teaser", "kept"), [(MEASLES[1][:1], MEASLES[1][0]), ([], SUMMARY)])
def test_a_paywall_leaves_the_teaser_or_the_summary(desk, site, teaser, kept):
    article = collect(desk, site, page(MEASLES[0], teaser + OFFER))
    assert (article.text, article.whole) == (kept, False)
    assert "paywall" in body_problem(desk.archive, article.id)


def test_a_list_of_other_headlines_is_not_stored_or_tagged(desk, site):
    latest = '<h2>Latest News</h2><ul><li><a href="/e">Ebola outbreak spreads to a second city</a></li></ul>'
    article = collect(desk, site, page(*MEASLES, inside=latest))
    assert article.text == "\n".join(MEASLES[1])
    assert "D019142" not in {tag.heading for tag in desk.rows("FROM tags")}


@pytest.mark.parametrize(
    "markup",
    [
        "<h3>Most read</h3><ol><li>Ebola outbreak spreads to a second city.</li><li>Mayor resigns</li></ol>",
        "<p><strong>More from the Post</strong></p><p>Ebola outbreak spreads</p><p>Mayor resigns</p>",
        '<p>READ MORE: <a href="/e">Ebola outbreak spreads to a second city</a></p>',
        '<p><b><a href="/e">Ebola outbreak spreads to a second city</a></b></p>',
        '<h4>Editors chose</h4><ul><li><a href="/e">Ebola reaches a second city</a> 2 hours ago</li></ul>',
        '<div><h2>You may also like</h2><div><h3><a href="/e">Fever spreads to a city</a></h3>'
        "<p>It is Ebola.</p></div></div>",
        '<a href="/e"><h3>Fever spreads to a second city</h3><p>Doctors say that it is Ebola.</p></a>',
    ],
)
@pytest.mark.parametrize("times", [1, 8])
def test_other_headlines_go_and_the_story_goes_on(markup, times):
    lines = [f"{line[:-1]}, part {n}." for n in range(times) for line in PRICES[1]]
    text = read(page(PRICES[0], lines[:-1], inside=markup + paragraphs(lines[-1:]))).text
    assert "Ebola" not in text
    assert all(line in text for line in lines)


@pytest.mark.parametrize(
    "line",
    [
        "The bakery recalled its cookies and other biscuits after salmonella was found in the flour.",
        "“We use cookies to reward the children,” the nurse said.",
        "Patients must register with a surgery to continue treatment, and can give their consent online.",
        "The latest news from the hospital is that the ward has reopened.",
        "Teachers urged children to keep reading during the holidays.",
    ],
)
def test_news_that_sounds_like_a_notice_stays(line):
    found = read(page(PRICES[0], [PRICES[1][0], line, PRICES[1][1]]))
    assert (line in found.text, found.problem) == (True, None)


def test_a_short_article_keeps_only_its_own_words():
    after = "<aside><h2>Elsewhere</h2><p>Rabies warning after a fox bite.</p></aside><footer>Terms of use.</footer>"
    assert read(page(PRICES[0], PRICES[1][:1], after=after)).text == PRICES[1][0]


@pytest.mark.parametrize("front", ["/", "/news/"])
def test_a_redirect_to_a_front_page_is_a_missing_body(desk, site, front):
    site.serve(front, page("Welcome", BRIDGE[1]))
    article = collect(desk, site, "", status=301, headers={"Location": front})
    assert (article.text, article.whole, article.url) == (SUMMARY, False, site.url("/news/1"))


@pytest.mark.parametrize(
    "title", ["Page not found", "404 – Not Found", "Sorry, we can’t find that page", "Just a moment..."]
)
def test_an_error_page_that_answers_200_is_a_missing_body(desk, site, title):
    article = collect(desk, site, page(title, NOTICE))
    assert (article.text, article.whole) == (SUMMARY, False)


def test_a_redirect_to_the_article_gives_its_address(desk, site):
    article = collect(desk, site, "", status=302, headers={"Location": site.serve("/real", page(*MEASLES))})
    assert (article.url, article.whole) == (site.url("/real"), True)


def test_a_missing_body_is_tried_again_when_due(desk, site):
    assert collect(desk, site, "Down", status=500).text == SUMMARY
    assert (desk.status().extracted, "HTTP 500" in desk.status().problem) == (0, True)
    site.serve("/news/1", page(*MEASLES))
    desk.poll_due()
    assert not desk.article().whole
    with desk.archive.write() as cursor:
        cursor.execute("UPDATE missing_bodies SET due = due - INTERVAL 1 HOUR")
    desk.pretend(next_poll=None)
    desk.poll_due()
    assert (desk.article().text, desk.status().extracted, desk.status().problem) == ("\n".join(MEASLES[1]), 1, None)
    assert "D008457" in {tag.heading for tag in desk.rows("FROM tags")}
    assert desk.rows("FROM missing_bodies") == []


def test_a_file_is_not_downloaded_twice(desk, site):
    assert collect(desk, site, b"%PDF-1.7", headers={"Content-Type": "application/pdf"}).text == SUMMARY
    desk.poll()
    assert len(site.asked("/news/1")) == 1


def test_a_page_that_hangs_or_crashes_its_worker_costs_only_itself(desk, site, monkeypatch):
    def read_pages(jobs):
        for job in jobs:
            if job.asked.endswith("/crash"):
                os._exit(1)
            if job.asked.endswith("/hang"):
                time.sleep(60)
        return [Page(MEASLES[1][0]) for _ in jobs]

    monkeypatch.setattr(tasks, "read_pages", read_pages)
    monkeypatch.setattr(reading, "PAGE_SECONDS", 1.5)
    items = [publish(site, "/crash", PRICES), publish(site, "/a", MEASLES), publish(site, "/hang", BRIDGE)]
    assert desk.poll(site.serve("/feed.xml", rss(items))).new == 3
    assert [article.whole for article in desk.articles()] == [False, True, False]


def test_an_offer_goes_whole_even_where_it_starts_without_a_known_wording():
    offer = ["Support local news", OFFER[1], OFFER[0], *[OFFER[2]] * 3]
    assert read(page(PRICES[0], PRICES[1][:1] + offer)).text == PRICES[1][0]


def test_a_plea_above_a_short_story_is_no_paywall():
    lines = PRICES[1] + BRIDGE[1]
    found = read(page(PRICES[0], ["Subscribe today for the best of the Post.", *lines]))
    assert (found.text, found.problem) == ("\n".join(lines), None)


def test_menus_do_not_pad_a_short_page():
    menus = '<div><a href="/r">Rabies</a> | <a href="/m">Malaria</a></div><ul><li><a href="/e">Ebola</a></li></ul>'
    assert read(f"<html><body>{menus}<h1>{PRICES[0]}</h1><p>{PRICES[1][0]}</p></body></html>").text == PRICES[1][0]
