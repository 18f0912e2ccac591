"""The pages, in Chromium."""

import csv
import io
import re
import struct
from datetime import timedelta
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from playwright.sync_api import expect

from pipeline.clock import utc_now
from tests.running import eventually


def query_of(page):
    return parse_qs(urlsplit(page.url).query).get("q", [""])[0]


def found(server, query):
    return server.get("/api/count", params={"q": query}).json()["stories"]


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def click_at(page, x, y):
    """Plotly takes clicks on a layer above its shapes, and only where it has seen the pointer."""
    page.mouse.move(x, y, steps=5)
    page.locator(".hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()


def test_a_new_user_adds_a_feed_searches_and_opens_a_trend(page, folder, outlet):
    with folder.serving() as empty:
        page.goto(empty.url)
        for choice in ("Follow the starter feeds", "Add your own", "See the demo"):
            expect(page.get_by_role("heading", name=choice)).to_be_visible()
        page.get_by_role("button", name="Add feeds").click()
        page.get_by_label("Address of a feed").fill(outlet.feed_url)
        page.get_by_role("button", name="Follow", exact=True).click()
        expect(page.get_by_role("cell", name=str(len(outlet.reports)), exact=True)).to_be_visible(timeout=90_000)

        page.get_by_role("link", name="Search", exact=True).click()
        page.get_by_role("textbox", name="Search").fill("measles[mh]")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Measles outbreak declared in Eastmere")).to_be_visible()
        assert query_of(page) == "measles[mh]"

        page.get_by_role("link", name="See the trend").click()
        expect(page.get_by_role("textbox", name="Search 1").or_(page.get_by_label("Search 1"))).to_have_value(
            "measles[mh]"
        )
        table = downloaded(page, page.get_by_role("button", name="Data (CSV)").first).decode("utf-8-sig")
        assert sum(int(row["stories"] or 0) for row in csv.DictReader(io.StringIO(table))) == found(
            empty, "measles[mh]"
        )
        page.go_back()
        expect(page.get_by_role("link", name="Measles outbreak declared in Eastmere")).to_be_visible()


@pytest.mark.parametrize("path", ["", "search", "trends", "headings", "watches", "lists", "classify", "feeds"])
def test_each_page_opens_on_an_empty_archive(path, folder):
    from streamlit.testing.v1 import AppTest

    from app.dashboard.site import PAGES
    from pipeline.monitor import Monitor
    from pipeline.settings import Settings

    def draw(show, monitor):
        from app.dashboard.view import _component

        _component.cache_clear()  # each AppTest has a registry of its own
        show(monitor)

    monitor = Monitor(Settings(home=folder.home))
    drawn = AppTest.from_function(draw, args=(PAGES[path][1], monitor), default_timeout=60).run()
    monitor.close()
    assert not drawn.exception
    assert drawn.title[0].value == (PAGES[path][0] if path else "Welcome to newsmesh")


def test_from_a_signal_to_a_briefing_with_a_starred_story(page, server):
    page.goto(server.url)
    signal = page.locator(".signal").filter(has=page.get_by_role("heading", name="Measles"))
    headline = signal.locator("a.title").first.inner_text()
    signal.get_by_role("button", name="Star").first.click()
    page.get_by_label("Note").fill("Tell the <schools> team")
    page.keyboard.press("Tab")
    eventually(lambda: any(mark["note"] for mark in server.get("/api/marks").json()))
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Make the briefing").click()
    briefing = popup.value
    expect(briefing.get_by_role("img", name="Stories a day about Measles")).to_be_visible()
    expect(briefing.get_by_role("link", name=headline).last).to_be_visible()
    expect(briefing.get_by_text("Tell the <schools> team").last).to_be_visible()

    second = signal.locator(".story").nth(1)
    dismissed = second.locator("a.title").inner_text()
    second.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("link", name=dismissed, exact=True)).to_have_count(0)


def test_an_area_narrows_today_and_is_remembered(page, server):
    page.goto(server.url)
    page.get_by_role("combobox", name="Your area").fill("Yemen")
    page.get_by_role("option", name="Yemen", exact=True).click()
    expect(page.get_by_role("heading", name="Measles")).to_have_count(0)
    expect(page.get_by_role("heading", name="Cholera", exact=True)).to_be_visible()
    page.goto(server.url)
    expect(page.get_by_role("heading", name="Cholera", exact=True)).to_be_visible()
    expect(page.get_by_role("heading", name="Measles")).to_have_count(0)


def test_picking_filtering_and_history_edit_the_visible_query(page, server):
    page.goto(f"{server.url}/search")
    page.get_by_label("Pick a subject").press_sequentially("rubeol")
    page.get_by_role("link", name=re.compile(r"^Measles \(")).click()
    box = page.get_by_role("textbox", name="Search")
    expect(box).to_have_value('"Measles"[mh]')

    expect(page.get_by_text("14 stories", exact=True).first).to_be_visible()
    expect(page.get_by_label("Filters").get_by_role("link", name="Vaccin").first).to_have_attribute(
        "href", re.compile("Measles%22%5Bmh%5D\\+AND")
    )
    vaccines = page.get_by_label("Filters").get_by_role("link", name="Vaccin").first
    promised = int(vaccines.locator("span").last.inner_text())
    vaccines.click()
    expect(box).to_have_value(re.compile(r'"Measles"\[mh\] AND .*Vaccin'))
    assert found(server, query_of(page)) == promised

    expect(page.get_by_text(re.compile(r"Read as .*Vaccin"))).to_be_visible()
    box.fill("#2 AND measles[ti]")
    box.press("Enter")
    expect(box).to_have_value(re.compile(r'"Measles"\[mh\].*Vaccin.* AND measles\[ti\]'))
    expect(page.locator("a.title mark").first).to_have_text(re.compile("measles|MMR|vaccin", re.IGNORECASE))


def test_an_article_leads_back_to_its_page_of_results(page, server):
    page.goto(f"{server.url}/search?q=council&order=best")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("Page 2 of")).to_be_visible()
    headline = page.locator("a.title").first.inner_text()
    page.locator("a.title").first.press("Enter")
    expect(page.get_by_role("heading", name=headline)).to_be_visible()
    page.get_by_role("link", name="Back to the results").click()
    expect(page.locator("a.title").first).to_have_text(headline)


def test_a_misspelt_heading_is_marked_and_mended_in_one_click(page, server):
    page.goto(f"{server.url}/search?q={quote('school AND meesles[mh]')}")
    expect(page.get_by_role("alert").locator("mark")).to_contain_text("meesles")
    page.get_by_role("alert").get_by_role("link", name="Measles").first.click()
    expect(page.locator("a.title").first).to_be_visible()


@pytest.mark.parametrize("path", ["", "search?q=zebrafish", "headings?heading=Cholera", "api/briefing"])
def test_markup_in_a_headline_stays_text(page, server, path):
    [article] = server.get("/api/search?q=zebrafish").json()["articles"]
    server.patch(f"/api/marks/{article['story']}", json={"starred": path == "api/briefing"})
    page.goto(f"{server.url}/{path}")
    expect(page.get_by_text('<img src=x onerror="window.ran=1"> ![x]').first).to_be_visible()
    assert page.evaluate("window.ran") is None
    server.patch(f"/api/marks/{article['story']}", json={"starred": False})


def test_a_correction_counts_at_once(page, server):
    article = server.get("/api/search?q=asthma[mh]&limit=1").json()["articles"][0]
    before = found(server, "asthma[mh]")
    page.goto(f"{server.url}/article?id={article['id']}")
    expect(page.locator(".text mark").first).to_be_visible()
    page.get_by_role("button", name="Remove Asthma").click()
    expect(page.get_by_text("removed by staff")).to_be_visible()
    assert found(server, "asthma[mh]") == before - 1
    page.get_by_label("Add a heading").press_sequentially("hay fever")
    page.get_by_role("button", name="Rhinitis, Allergic, Seasonal").click()
    expect(page.get_by_text("added by staff")).to_be_visible()
    assert found(server, "hay fever[mh]") == 1
    page.get_by_role("button", name="Put back Asthma").click()
    eventually(lambda: found(server, "asthma[mh]") == before)


def test_a_point_opens_its_stories_and_a_chart_becomes_a_slide(page, server):
    page.goto(f"{server.url}/trends?q=measles[mh]&by=day&measure=stories&range=30&detail=numbers")
    expect(page.locator(".scatterlayer .point")).to_have_count(32)  # the last day has a hollow one too
    picture = downloaded(page, page.get_by_role("button", name="Picture (PNG)"))
    assert picture[1:4] == b"PNG"
    assert struct.unpack(">II", picture[16:24]) == (1920, 1080)
    yesterday = page.locator(".scatterlayer .point").nth(-2).bounding_box()
    click_at(page, yesterday["x"] + yesterday["width"] / 2, yesterday["y"] + yesterday["height"] / 2)
    expect(page.get_by_text("3 stories", exact=True)).to_be_visible()
    assert f"{utc_now() - timedelta(days=1):%Y/%m/%d}" in query_of(page)


def test_a_long_line_can_be_clicked_between_its_markers(page, server):
    first = utc_now().date() - timedelta(days=200)
    page.goto(f"{server.url}/trends?q=council&by=day&measure=stories&range=dates&from={first}&detail=numbers")
    line = page.locator(".scatterlayer .js-line").first
    line.wait_for()
    x, y = line.evaluate(
        "path => { const at = path.getPointAtLength(99).matrixTransform(path.getScreenCTM()); return [at.x, at.y] }"
    )
    click_at(page, x, y)
    expect(page.get_by_role("textbox", name="Search")).to_have_value(re.compile(r"council AND .*\[reported\]"))


def test_breakdowns_draw_without_the_internet(page, server):
    page.goto(f"{server.url}/trends?q=cholera[mh]&q=measles[mh]&detail=sources")
    expect(page.locator(".ytick").get_by_text("<b>Bold</b> Post")).to_be_visible()
    page.get_by_text("Map", exact=True).click()
    eventually(lambda: page.locator(".choroplethlocation").count() > 150)
    marked = (utc_now() - timedelta(days=7)).date()
    page.goto(f"{server.url}/trends?q=measles[mh]&detail=compare&mark={marked}")
    expect(page.get_by_text("Too few stories to give a percentage")).to_be_visible()


def test_classify_shows_rank_path_score_and_words(page, server):
    page.goto(f"{server.url}/classify")
    page.get_by_label("Text, with its headline").fill(
        "Bird flu found on farm\nVets culled hens after a bird flu outbreak."
    )
    page.get_by_role("button", name="Classify").click()
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="Influenza in Birds"))
    expect(row).to_contain_text("Virus Diseases ›")
    expect(row.locator("mark").first).to_have_text(re.compile("bird flu", re.IGNORECASE))


def test_a_search_becomes_a_watch_that_today_shows_until_it_is_read(page, server):
    page.goto(f"{server.url}/search?q=cholera[mh]")
    page.get_by_role("link", name="Watch this search").click()
    page.get_by_role("textbox", name="Name").fill("Cholera *abroad*")
    page.get_by_role("button", name="Save the watch").click()
    expect(page.get_by_role("link", name="Atom feed").first).to_be_visible()
    page.get_by_role("link", name="Today", exact=True).click()
    card = page.locator(".card").filter(has_text="Cholera *abroad*")
    expect(card).to_contain_text("1 new")
    card.get_by_role("button", name="Mark as read").click()
    expect(card).to_contain_text("nothing new")


def test_another_sites_page_can_neither_read_nor_change_anything(browser, server, outlet):
    with browser.new_context() as context:
        stranger = context.new_page()
        stranger.goto(outlet.feed_url.replace("feed.xml", "news/0"))
        outcomes = stranger.evaluate(
            """async (url) => {
                const post = {method: "POST", mode: "no-cors", body: '{"name": "planted", "query": "flu"}'};
                await fetch(url + "/api/watches", post).catch(() => {});
                const read = await fetch(url + "/api/search").then(() => "read", () => "refused");
                const socket = new WebSocket(url.replace("http", "ws") + "/_stcore/stream");
                const opened = await new Promise((say) => {
                    socket.onopen = () => say("open");
                    socket.onerror = () => say("refused");
                });
                return [read, opened];
            }""",
            server.url,
        )
    assert outcomes == ["refused", "refused"]
    assert "planted" not in server.get("/api/watches").text
