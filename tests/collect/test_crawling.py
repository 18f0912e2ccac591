import pytest

from model.errors import NewsmeshError
from pipeline.collect.subscriptions import list_feeds
from tests.collect.desk import BRIDGE, MEASLES, PRICES
from tests.loopback import ago, page


def links(*targets):
    return "<ul>" + "".join(f'<li><a href="{target}">Go</a></li>' for target in targets) + "</ul>"


def dated(moment):
    return f'<meta property="article:published_time" content="{moment.isoformat()}">'


@pytest.fixture
def home(site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /staff")
    site.serve("/measles", page(*MEASLES, head=dated(ago(days=20)), after=links("/", "deep/bridge")))
    site.serve("/prices", page(*PRICES))
    site.serve("/deep/bridge", page(*BRIDGE))
    site.serve("/hidden", page("Hidden", BRIDGE[1], head='<meta name="robots" content="noindex">'))
    targets = [
        "/measles",
        "/measles#top",
        "/prices?utm_source=home",
        "/staff",
        "/hidden",
        "/gone",
        "/a.pdf",
        "mailto:x",
    ]
    return site.serve("/", page("Welcome", [], after=links(*targets)))


@pytest.mark.parametrize(("depth", "stories"), [(0, []), (1, [PRICES, MEASLES]), (2, [PRICES, MEASLES, BRIDGE])])
def test_a_crawl_stores_the_pages_within_its_depth(desk, site, home, depth, stories):
    crawled = desk.collector.crawl(home, depth)
    titles = [title for title, _ in stories]
    assert sorted(found.title for found in crawled) == [article.title for article in desk.articles()] == titles
    paths = [request.path for request in site.requests]
    assert len(paths) == len(set(paths))
    assert not {"/staff", "/a.pdf"} & set(paths)


def test_crawling_again_adds_nothing_and_follows_nothing(desk, home):
    desk.collector.crawl(home)
    assert len(desk.collector.crawl(home)) == len(desk.articles()) == 3
    assert [(feed.origin, feed.followed, feed.articles) for feed in list_feeds(desk.archive)] == [("site", False, 3)]
    assert [article.published.date() for article in desk.articles() if article.dated] == [ago(days=20).date()]


def test_with_a_heading_it_only_lists_the_pages_under_it(desk, site, home):
    assert [found.url for found in desk.collector.crawl(home, heading={"D008457"})] == [site.url("/measles")]
    assert (desk.articles(), list_feeds(desk.archive)) == ([], [])


def test_a_crawl_stays_on_its_site_and_within_its_limit(desk, site):
    with type(site)() as neighbour:
        away = neighbour.serve("/a", page(*PRICES))
        site.serve("/p", lambda request: site.replies["/"])
        home = site.serve(
            "/", page(*BRIDGE, after=links(away, site.redirect("/out", away), *(f"/p?n={n}" for n in range(50))))
        )
        desk.collector.crawl(home, depth=5, limit=10)
    assert (len(site.requests) - len(site.asked("/robots.txt")), neighbour.requests) == (10, [])


@pytest.mark.parametrize(("path", "cause"), [("/staff", "robots.txt"), ("/gone", "HTTP 404")])
def test_a_start_page_that_cannot_be_read_is_an_error(desk, site, home, path, cause):
    with pytest.raises(NewsmeshError, match=cause):
        desk.collector.crawl(site.url(path))


def test_a_followed_sites_undated_pages_are_never_todays_news(desk, site, home):
    desk.follow(home, origin="site")
    assert desk.poll().new == 3
    site.serve("/ferry", page("Ferry timetable", ["The ferry timetable has boats at nine and at five."]))
    site.serve("/storm", page("Storm shuts the quay", ["A storm shut the quay."], head=dated(ago(hours=1))))
    site.serve("/", page("Welcome", [], after=links("/measles", "/ferry", "/storm")))
    assert desk.poll().new == 2
    ferry, storm = (article for article in desk.articles() if article.title[:5] in ("Ferry", "Storm"))
    assert (ferry.dated, ferry.backlog, storm.dated, storm.backlog) == (False, True, True, False)
    assert len(site.asked("/deep/bridge")) == 1


def test_a_front_page_that_changes_is_stored_once(desk, site):
    for story in (PRICES, BRIDGE):
        desk.collector.crawl(site.serve("/", page("Welcome", story[1])))
    assert len(desk.articles()) == 1
