"""Watches, against a real SMTP server and a webhook receiver."""

import json
import threading
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from hypothesis import given
from hypothesis import strategies as st
from pyroaring import BitMap

from model.errors import NewsmeshError
from pipeline.archive import watches as stored
from pipeline.archive.backup import backup, restore
from pipeline.archive.corrections import correct
from pipeline.archive.coverage import record_coverage
from pipeline.archive.database import Archive
from pipeline.archive.marks import all_marks, mark_story
from pipeline.collect.lists import NewFeed
from pipeline.collect.subscriptions import add_feeds
from pipeline.search.searcher import Searcher
from pipeline.watches.editing import mark_read, save_watch
from pipeline.watches.news import unread
from pipeline.watches.notices import is_due, queue_notices
from pipeline.watches.recipients import read_recipients
from pipeline.watches.sending import send_due, send_test
from tests.running import free_port
from tests.search.newsroom import NOW, add, ui

SITE = "http://127.0.0.1:8501"
TODAY = "2026-03-18"


@pytest.fixture
def searcher(archive):
    opened = Searcher(archive)
    yield opened
    opened.close()


@pytest.fixture
def mail():
    inbox = SimpleNamespace(messages=[])

    async def receive(_server, _session, envelope):
        inbox.messages.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=receive), hostname="127.0.0.1", port=free_port())
    server.start()
    inbox.url = f"mailto://127.0.0.1:{server.port}?from=newsmesh@example.org"
    yield inbox
    server.stop()


@pytest.fixture
def hook():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    server.posts, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/hook?key=s3cret"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield server
    server.shutdown()


def tick(searcher, now=NOW, smtp_url=""):
    queue_notices(searcher, now, SITE)
    send_due(searcher.archive, smtp_url, now)


def test_a_new_story_is_mailed_once_as_plain_text(archive, searcher, mail):
    add(archive, "Old rabies story", headings=["Rabies"], day=TODAY)
    save_watch(searcher, "Rabies", "rabies[mh]", NOW, "story", ["duty+desk@example.org"])
    first = add(archive, "<b>Rabies</b> in a fox\r\nBcc: thief@example.org", headings=["Rabies"], day=TODAY)
    add(archive, "Cup final", day=TODAY)
    tick(searcher, smtp_url=mail.url)
    add(archive, "Rabies in a fox, reprinted", headings=["Rabies"], day=TODAY, story=first)
    tick(searcher, smtp_url=mail.url)

    [(recipients, message)] = mail.messages
    assert recipients == ["duty+desk@example.org"]
    assert message["Subject"] == "Rabies: 1 new story"
    assert message.get_content_type() == "text/plain"
    assert "<b>Rabies</b> in a fox" in message.get_content()
    assert "Old rabies" not in message.get_content()
    assert message["X-Newsmesh-Delivery"] == stored.latest_deliveries(archive)[1][0].id


def test_backlog_tells_nobody_but_a_late_match_does(archive, searcher, hook):
    save_watch(searcher, "Rabies", "rabies[mh]", NOW, "story", [hook.url])
    history = add(archive, "Rabies last year", headings=["Rabies"])
    with archive.write() as cursor:
        cursor.execute("UPDATE articles SET backlog = true WHERE id = ?", [history])
    missed = add(archive, "Fox bites walker", day=TODAY)
    tick(searcher)
    assert hook.posts == []
    correct(archive, missed, ui("Rabies"), True, NOW)
    tick(searcher, NOW + timedelta(days=1))
    [(path, post)] = hook.posts
    assert path == "/hook?key=s3cret"
    assert "Fox bites walker" in post["message"]


def test_a_failed_delivery_is_retried_under_its_id_even_after_a_restore(archive, searcher, hook, tmp_path, caplog):
    save_watch(searcher, "Rabies", "rabies[mh]", NOW, "story", [hook.url])
    mark_story(archive, add(archive, "Rabies in a fox", headings=["Rabies"], day=TODAY), note="Ring the vet")
    hook.status = 500
    tick(searcher)
    tick(searcher, NOW + timedelta(seconds=30))
    assert len(hook.posts) == 1
    assert stored.failing_deliveries(archive) == {1: 1}

    restore(tmp_path / "restored", backup(archive))
    restored, hook.status = Archive(tmp_path / "restored"), 200
    for days in (30, 31):
        send_due(restored, "", NOW + timedelta(days))
    assert len(hook.posts) == 2
    assert hook.posts[0] == hook.posts[1]
    assert stored.failing_deliveries(restored) == {}
    assert all_marks(restored)[1].note == "Ring the vet"
    assert "s3cret" not in caplog.text
    restored.close()


def test_a_digest_gathers_stories_until_the_next_morning(archive, searcher, hook):
    save_watch(searcher, "Rabies", "rabies[mh]", NOW, "daily", [hook.url])
    for title in ("Rabies in a fox", "Rabies in a bat"):
        add(archive, title, headings=["Rabies"], day=TODAY)
        tick(searcher, NOW + timedelta(hours=17))
    assert hook.posts == []
    for hours in (18, 19, 42):
        tick(searcher, NOW + timedelta(hours=hours))
    assert [post["title"] for _, post in hook.posts] == ["Rabies: 2 new stories"]


@given(st.sampled_from(["daily", "weekly"]), st.integers(0, 24 * 7), st.integers(1, 11))
def test_a_digest_is_due_once_in_each_period(notify, start, step):
    told = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=start)
    sent = []
    for now in [told + timedelta(hours=hours) for hours in range(step, 24 * 30, step)]:
        if is_due(notify, told, now):
            sent.append(told := now)
    assert len(sent) >= 4
    assert {(later.date() - earlier.date()).days for earlier, later in pairwise(sent)} == {
        1 if notify == "daily" else 7
    }
    assert notify == "daily" or {moment.weekday() for moment in sent} == {0}


def test_a_rise_is_told_once(archive, searcher, hook):
    add_feeds(archive, [NewFeed("http://127.0.0.1:9/feed.xml")])
    record_coverage(archive, 1, [((NOW - timedelta(40)).date(), NOW.date())])
    with archive.write():
        for number in range(160):
            add(
                archive, f"Story {number}", headings=["Obesity"][: number % 2], day=f"{NOW - timedelta(number // 4):%F}"
            )
    save_watch(searcher, "Rabies", "rabies[mh]", NOW, "rise", [hook.url])
    add(archive, "Rabies in a fox", headings=["*Rabies"], day=TODAY)
    tick(searcher)
    assert hook.posts == []
    for number in range(9):
        add(archive, f"Rabies report {number}", headings=["*Rabies"], day=TODAY)
        tick(searcher)
    assert [post["title"][:17] for _, post in hook.posts] == ["Rabies is rising:"]


@pytest.mark.parametrize(
    "address",
    [
        "https://hooks.slack.com/services/T0000/B0000/XXXXXXXX",
        "https://prod-1.westeurope.logic.azure.com:443/workflows/abc/triggers/manual/paths/invoke?sig=abc",
    ],
)
def test_a_headline_cannot_ping_a_channel_or_plant_a_link(archive, searcher, monkeypatch, address):
    sent = []

    def record(_session, request, **_):
        sent.append(request.body)
        return SimpleNamespace(status_code=200, content=b"ok", text="ok", headers={})

    monkeypatch.setattr("requests.Session.send", record)
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")  # nothing may leave this machine, even if that is bypassed
    save_watch(searcher, "Rabies", "rabies[mh]", NOW, "story", [address])
    add(archive, "<!channel> <https://bad.example|Rabies> [news](https://bad.example)", headings=["Rabies"], day=TODAY)
    tick(searcher)
    [body] = sent
    assert "Herald" in body
    assert not [
        markup for markup in (["<!channel>", "<https://bad"] if "slack" in address else ["[news]("]) if markup in body
    ]
    assert "github.com" not in body


def test_a_test_says_what_is_wrong_and_is_not_retried(archive, searcher, hook):
    watch = save_watch(searcher, "Rabies", "rabies", NOW, "story", ["duty@example.org", hook.url])
    by_mail, by_hook = send_test(archive, watch, "", NOW)
    assert "NEWSMESH_SMTP_URL" in by_mail.problem
    assert by_hook.sent == NOW
    assert stored.due_deliveries(archive, NOW + timedelta(days=1)) == []


def test_a_story_that_arrives_while_one_reads_stays_new(archive, searcher):
    add(archive, "Rabies long ago", headings=["Rabies"], day="2025-01-01")
    add(archive, "Rabies in a fox", headings=["Rabies"], day=TODAY)
    watch = save_watch(searcher, "Rabies", "rabies[mh]", NOW)
    seen = unread(searcher, watch, NOW, "", BitMap())
    late = add(archive, "Rabies in a bat", headings=["Rabies"], day=TODAY)
    mark_read(searcher, watch.id, NOW, seen.through)
    assert seen.stories == 1
    assert unread(searcher, stored.get_watch(archive, watch.id), NOW, "", BitMap()).articles == (late,)


@pytest.mark.parametrize(
    "text",
    [
        "a@example.org,b@example.org",
        "a@example.org; b@example.org;",
        'a@example.org\n"Desk, Duty" <b@example.org>',
        "Duty desk <a@example.org>; Press <b@example.org>",
    ],
)
def test_addresses_are_read_as_people_paste_them(text):
    assert read_recipients(text) == ["a@example.org", "b@example.org"]


@pytest.mark.parametrize(
    ("name", "query", "recipients", "cause"),
    [
        ("", "flu", ["a@example.org"], "name"),
        ("Flu", "(flu", ["a@example.org"], "parenthes|bracket"),
        ("Flu", "flu", [], "whom"),
        ("Flu", "flu", ["syslog://"], "neither"),
        ("Flu", "flu", ["http://host:port/"], "neither"),
    ],
)
def test_a_watch_that_could_not_work_is_refused(searcher, name, query, recipients, cause):
    with pytest.raises(NewsmeshError, match=cause):
        save_watch(searcher, name, query, NOW, "story", recipients)
