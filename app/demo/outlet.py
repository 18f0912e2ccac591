"""The Eastmere Echo: an invented local paper with a feed, article pages and one measles outbreak."""

import random
import re
import threading
import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from app.markup import render

NAME = "Eastmere Echo (fictional)"
MARKER = "is-demo"  # a file in the data folder that holds this outlet's news
STORIES = tomllib.loads((Path(__file__).parent / "stories.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Report:
    published: datetime
    title: str
    paragraphs: list[str]


def write_reports(now: datetime, days: int) -> list[Report]:
    """About six reports a day up to `now`, newest first, and the same ones on every call."""
    chance = random.Random(1)

    def fill(pattern: str, town: str) -> str:
        return re.sub("{n}", lambda _: str(chance.randint(11, 79)), pattern).replace("{town}", town)

    def report(days_ago: int, headline: str, sentences: list[str]) -> Report:
        town = chance.choice(STORIES["towns"])
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        published = midnight - timedelta(days=days_ago) + (now - midnight) * chance.random()
        return Report(published, fill(headline, town), [fill(line, town) for line in chance.sample(sentences, 5)])

    subjects, outbreak = STORIES["subjects"], STORIES["outbreak"]
    reports = [report(days_ago, headline, outbreak["sentences"]) for days_ago, headline in outbreak["reports"]]
    for days_ago in range(days):
        for subject in chance.choices(subjects, [subject["weight"] for subject in subjects], k=chance.randint(5, 7)):
            reports.append(report(days_ago, chance.choice(subject["headlines"]), subject["sentences"]))
    # The same headline over the same summary would rightly be taken for one article.
    distinct = {(report.title, report.paragraphs[0]): report for report in reports}
    return sorted(distinct.values(), key=lambda report: report.published, reverse=True)


class Outlet(ThreadingHTTPServer):
    """Serves from a thread of its own, on a free loopback port, until `shutdown()`."""

    request_queue_size = 128

    def __init__(self, now: datetime, days: int = 100) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        site = f"http://127.0.0.1:{self.server_port}"
        self.feed_url = f"{site}/feed.xml"
        self.reports = write_reports(now, days)
        feed = render("demo/feed.xml", name=NAME, site=site, reports=self.reports, feed_date=format_datetime)
        self.pages = {"/feed.xml": ("application/rss+xml", feed)} | {
            f"/news/{number}": ("text/html", render("demo/article.html", name=NAME, report=report))
            for number, report in enumerate(self.reports)
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Outlet

    def do_GET(self) -> None:
        if self.path not in self.server.pages:
            self.send_error(404)
            return
        media_type, page = self.server.pages[self.path]
        self.send_response(200)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_: object) -> None:
        """Hundreds of lines about the demo's own requests would bury the dashboard's address."""
