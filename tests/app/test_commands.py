"""The command line, with and without a running server."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from pipeline.clock import utc_now
from tests.running import Folder, free_port

TABLE = """Our clippings

Title;Text;Published
Measles outbreak in Leeds;Doctors confirmed 12 measles cases among unvaccinated children.;3 March 2026
Cup final tonight;The football season ends with a match at Wembley.;4 March 2026
Broken row;Some text.;the day after never
"""


def test_help_imports_nothing_heavy():
    script = "import sys, app.cli.main; print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "duckdb", "fastapi", "pydantic", "streamlit"}


def test_import_search_back_up_and_restore_without_a_server(folder, tmp_path):
    table = tmp_path / "clippings.csv"
    table.write_text(TABLE)
    report = folder.run("import", table).stderr
    assert "Row 6 was left out" in report
    assert "Stored 2 articles" in report
    with ThreadPoolExecutor() as users:  # commands that meet take turns with the archive
        first, second = users.map(lambda query: folder.records("search", query), ["measles[mh]", ""])
    assert [(article["title"], article["published"]) for article in first] == [
        ("Measles outbreak in Leeds", "2026-03-03T00:00:00Z")
    ]
    assert [article["title"] for article in second] == ["Cup final tonight", "Measles outbreak in Leeds"]
    [point] = folder.records("trend", "measles[mh]", "--by", "month")
    assert [point[name] for name in ("period", "stories", "total", "share")] == ["2026-03-01", 1, 2, 0.5]

    folder.run("backup", tmp_path / "copy")
    elsewhere = Folder(tmp_path / "elsewhere")
    elsewhere.run("restore", tmp_path / "copy")
    assert elsewhere.records("search") == second


def test_a_broken_feed_does_not_fail_a_poll_and_removing_a_feed_keeps_its_articles(folder, outlet):
    folder.run("feeds", "add", outlet.feed_url, f"http://127.0.0.1:{free_port()}/gone.xml")
    outcomes = {outcome["status"]: outcome for outcome in folder.records("poll")}
    assert outcomes["ok"]["new"] == len(outlet.reports)
    assert outcomes["failed"]["problem"]
    assert outlet.feed_url in folder.run("feeds", "export").stdout
    folder.run("feeds", "remove", outlet.feed_url)
    assert len(folder.records("search", "--limit", 0)) == len(outlet.reports)


def test_the_outbreak_is_the_one_signal(server, filled):
    [signal] = filled.records("signals", "--since", (utc_now() - timedelta(days=10)).date())
    assert signal["name"] == "Measles"
    assert signal["stories"] > signal["expected"]


def test_a_second_server_says_where_the_first_is(server, filled, tmp_path):
    assert server.url in filled.run("serve", "--port", free_port(), status=1).stderr
    (tmp_path / "backup").touch()
    assert "already running" in filled.run("restore", tmp_path / "backup", status=1).stderr
    assert server.url in filled.run("health").stderr


def test_a_headline_cannot_drive_the_terminal_or_a_spreadsheet(server, filled):
    assert "\x1b" not in filled.run("search", "zebrafish").stdout
    assert "\"'=1+1" in filled.run("search", "zebrafish", "--format", "csv").stdout


def test_a_mistake_is_pointed_at(server, filled):
    lines = filled.run("search", "flu AND meesles[mh]", status=1).stderr.splitlines()
    assert lines[lines.index("  flu AND meesles[mh]") + 1].startswith("          ^^^^^^^")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Measles outbreak, doctors warn\nTwelve children, none vaccinated, have measles.", ["text"]),
        ("PMID,Title,Abstract\n7,Measles outbreak,Twelve children have measles.\n", ["7"]),
        ('{"id": "a", "title": "Measles outbreak", "text": "Twelve children have measles."}', ["a"]),
    ],
)
def test_classify_reads_plain_text_or_a_table_and_needs_no_archive(folder, text, ids):
    results = folder.records("classify", stdin=text)
    assert [result["id"] for result in results] == ids
    assert results[0]["health"]
    assert ("D008457", "Measles") in [(heading["ui"], heading["name"]) for heading in results[0]["headings"]]
    assert not folder.home.exists()


def test_a_wrong_setting_is_named(tmp_path):
    assert "NEWSMESH_HOST_DELAY" in Folder(tmp_path, host_delay="soon").run("poll", status=1).stderr


def test_the_demo_is_filled_when_it_opens_and_leaves_the_real_archive_alone(folder):
    with folder.serving("demo") as demo:
        assert demo.get("/api/health").json()["articles"] > 500
        assert [signal["name"] for signal in demo.get("/api/signals").json()["signals"] if signal["open"]] == [
            "Measles"
        ]
        assert folder.records("search") == []


def test_a_text_saved_by_windows_is_read_and_any_name_can_be_printed(folder, tmp_path):
    (tmp_path / "note.txt").write_text(
        "Sjögren's syndrome\r\nDoctors explain Sjögren's\xa0syndrome.", encoding="utf-16"
    )
    folder.environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    [result] = folder.records("classify", tmp_path / "note.txt")
    assert result["headings"][0]["name"] == "Sjogren's Syndrome"
    assert "ö" in result["headings"][0]["evidence"][0]
