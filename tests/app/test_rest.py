import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import feedparser
import openpyxl
import pytest

from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.schedule import Schedule
from pipeline.settings import Settings


def test_rest_the_command_line_and_the_page_find_the_same_stories(server, filled):
    listed = server.get("/api/search", params={"q": "measles[mh]", "limit": 0}).json()
    page = server.get("/api/stories", params={"q": "measles[mh]"}).json()
    assert listed["articles"] == filled.records("search", "measles[mh]", "--limit", 0)
    assert {article["story"] for article in listed["articles"]} == {row["story"] for row in page["rows"]}
    assert listed["stories"] == page["stories"] == 14
    assert server.get("/api/trend", params={"q": "measles[mh]"}).json()["stories"] == 14


def test_a_mistake_in_a_query_says_where_it_is(server):
    answer = server.get("/api/search", params={"q": "flu AND meesles[mh]"})
    assert answer.status_code == 400
    assert answer.json()["position"] == 8
    assert 'flu AND "Measles"[mh]' in answer.json()["suggestions"]


def test_a_strategy_of_300_terms_fits_in_the_address(server):
    query = (
        " OR ".join(f'"rare condition number {number}"[Title/Abstract]' for number in range(299)) + " OR measles[mh]"
    )
    assert server.get("/api/search", params={"q": query}).json()["stories"] == 14


def test_clients_of_the_original_service_get_their_categories(server):
    question = {"text": "A measles outbreak among unvaccinated children.", "maxCategories": 20, "cutoffSimilarity": 0}
    categories = server.post("/api/classify", json=question).json()["categories"]
    weights = [category["weight"] for category in categories]
    assert len(categories) == 20
    assert weights == sorted(weights, reverse=True)
    [measles] = [category for category in categories if category["category"] == "Measles"]
    assert measles["fullCategories"][0].endswith("/Morbillivirus Infections/Measles")


@pytest.mark.parametrize("question", [{"text": " "}, {"text": "flu", "method": "guess"}, {}])
def test_a_bad_question_is_refused(server, question):
    assert server.post("/api/classify", json=question).status_code in (400, 422)


def test_exports_hold_every_result_with_the_query_and_keep_a_formula_as_text(server):
    query, today = "measles[mh] OR zebrafish", f"{utc_now():%Y-%m-%d}"

    def export(format):
        return server.get("/api/export", params={"q": query, "format": format}).content

    rows = list(csv.DictReader(io.StringIO(export("csv").decode("utf-8-sig"))))
    assert len(rows) == 15
    assert (rows[0]["query"], rows[0]["exported"][:10]) == (query, today)
    assert [row["title"][:5] for row in rows if "zebrafish" in row["title"]] == ["'=1+1"]

    book = openpyxl.load_workbook(io.BytesIO(export("xlsx")))
    assert book["Articles"].max_row == 16
    assert [cell.data_type for cell in book["Articles"]["B"] if cell.value.startswith("=1+1")] == ["s"]
    assert (book["Search"]["B1"].value, book["Search"]["B2"].value[:10]) == (query, today)

    references = export("ris").decode()
    assert references.count("TY  - NEWS") == references.count("ER  - ") == 15
    assert f"N1  - newsmesh search of {today}: {query}" in references


def test_a_watch_has_an_atom_feed_and_keeps_its_webhook_secret(server):
    form = {"name": "Fish", "query": "zebrafish", "notify": "rise", "recipients": ["http://127.0.0.1:9/hook/s3cret"]}
    watch = server.post("/api/watches", json=form).json()
    feed = feedparser.parse(io.BytesIO(server.get(f"/api/watches/{watch['id']}/atom").content))
    assert feed.version == "atom10"
    assert [(entry.title[:9], entry.title_detail.type) for entry in feed.entries] == [("=1+1 <img", "text/plain")]
    assert "s3cret" not in server.get("/api/watches").text
    server.delete(f"/api/watches/{watch['id']}")
    assert server.get(f"/api/watches/{watch['id']}/atom").status_code == 404


def test_twenty_people_can_search_during_a_poll(server):
    paths = ["/api/stories?q=measles", "/api/trend?q=vaccin*", "/api/signals", "/api/search?q=council"] * 15
    with ThreadPoolExecutor(21) as people:
        poll = people.submit(server.post, "/api/poll")
        assert {answer.status_code for answer in people.map(server.get, paths)} == {200}
        assert poll.result().status_code == 200


def test_the_openapi_page_needs_nothing_from_the_internet(server, page):
    page.goto(f"{server.url}/api/docs")
    page.get_by_text("Search Articles").wait_for()
    assert {"/search", "/trend", "/classify", "/health"} <= set(server.get("/api/openapi.json").json()["paths"])


def test_a_scheduler_that_stops_polling_is_reported(tmp_path):
    monitor = Monitor(Settings(home=tmp_path))
    schedule = Schedule(monitor, "")
    assert schedule.problems(utc_now()) == []
    assert "stalled" in schedule.problems(utc_now() + timedelta(minutes=6))[0]
    monitor.close()
