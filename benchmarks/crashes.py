"""Kills the real server at random moments while it starts, polls, imports and retags, and checks what is left.

After each kill, a copy of the archive must hold everything that was there or was reported as stored, once each and
with exactly the tags that the tagger gives its text. After each restart, searches must count what that copy holds.
At the end the work is finished, and the archive must hold every article that was ever offered.
"""

import argparse
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from app.cli.client import Client
from app.server.ownership import Address, access_token
from model.classifiers.base import Text
from pipeline.archive.database import FILE_NAME, Archive
from pipeline.clock import utc_now
from pipeline.workers import tag_here

FEEDS = 3
ITEMS_A_ROUND = 45
ROWS_A_FILE = 1100
KILL_WITHIN = 1.5  # seconds from a round's first commit
SUBJECTS = ["measles", "cholera", "malaria", "influenza", "asthma", "football", "opera", "parking"]
MEASLES = "D008457"
START = utc_now()


def written(number: int) -> Text:
    chance = random.Random(number)
    subject, town = SUBJECTS[number % len(SUBJECTS)], chance.choice(["Leeds", "Kent", "Bristol", "Glasgow"])
    lines = [
        f"Officials in {town} said that {subject} had affected {chance.randrange(9999)} people since the spring.",
        f"They asked those who are worried about {subject} to seek advice, and {chance.randrange(9999)} have done so.",
        f"A report on {subject}, filed as ref{number}x, runs to {chance.randrange(9999)} pages and is due next week.",
        f"Some {chance.randrange(9999)} residents have signed a letter that calls for more to be done about it soon.",
    ]
    return Text(f"New figures on {subject} in {town}, report {number}", "\n".join(lines))


def published(number: int) -> datetime:
    return START - timedelta(minutes=number % 5000)


class Outlet(ThreadingHTTPServer):
    """Lists the articles below `count`. While it is held it does not answer, so that the archive stands still."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.count = 0
        self.open = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """Its client is killed again and again."""

    def content(self, kind: str, number: int) -> tuple[str, str]:
        if kind == "page":
            text = written(number)
            body = "".join(f"<p>{line}</p>" for line in text.body.splitlines())
            return "text/html", f"<html><body><article><h1>{text.title}</h1>{body}</article></body></html>"
        items = "".join(
            f"<item><title>{written(item).title}</title><link>{self.url}/page/{item}</link>"
            f"<pubDate>{format_datetime(published(item))}</pubDate></item>"
            for item in range(number, self.count, FEEDS)
        )
        return "application/rss+xml", f'<rss version="2.0"><channel><title>Feed {number}</title>{items}</channel></rss>'


class _Handler(BaseHTTPRequestHandler):
    server: Outlet

    def do_GET(self) -> None:
        self.server.open.wait()
        kind, _, number = self.path.strip("/").partition("/")
        if not number:
            self.send_error(404)
            return
        media_type, content = self.server.content(kind, int(number))
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("ETag", f'"{self.server.count}"')
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *_: object) -> None:
        pass


class Trial:
    def __init__(self, folder: Path, seed: int, rows_a_file: int) -> None:
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir(parents=True)
        self.chance, self.rows_a_file = random.Random(seed), rows_a_file
        self.outlet = Outlet()
        self.files = 0
        self.imported = 0  # files whose import the server reported as done
        self.counted = 0  # the most articles that a search has reported
        self.rows: dict[str, tuple[int, str, set[str]]] = {}  # title: id, text and headings, at the last check
        self.expected: dict[Text, tuple[list[str], list[str]]] = {}
        self.faults: list[str] = []
        self.killed_during: Counter[str] = Counter()
        self.start_seconds = 2.0

    def run(self, kills: int) -> None:
        try:
            for kill in range(kills):
                self.round(kill)
            self.finish()
        finally:
            self.kill()
            self.outlet.open.set()
            self.outlet.shutdown()
            self.outlet.server_close()

    def round(self, number: int) -> None:
        # Any change to the lexicon is a new model, so everything is retagged. No text has this word.
        (self.home / "lexicon.txt").write_text(f"zzword{number} = Measles\n", encoding="utf-8")
        self.start()
        if number % 10 == 9:
            time.sleep(self.chance.uniform(0, self.start_seconds))
            self.killed_during["Starting"] += 1
            self.kill()
        else:
            self.check_search()
            self.work_until_killed()
        self.check_archive()

    def start(self) -> None:
        self.outlet.open.clear()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.api = Client(Address("127.0.0.1", port, access_token(self.home)))
        settings = {"NEWSMESH_HOME": str(self.home), "NEWSMESH_HOST_DELAY": "0", "NEWSMESH_WORKERS": "1"}
        command = [str(Path(sys.executable).with_name("newsmesh")), "serve", "--port", str(port)]
        with (self.folder / "server.log").open("a") as log:
            self.server = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)

    def kill(self) -> None:
        self.server.kill()
        self.server.wait()

    def count(self, query: str) -> int:
        return self.api.call("GET", "/count", q=query)["total"]

    def wait_for_server(self) -> None:
        began = time.monotonic()
        while self.server.poll() is None and time.monotonic() < began + 120:
            with suppress(ConnectionError):
                self.api.call("GET", "/activity")
                self.start_seconds = time.monotonic() - began
                return
            time.sleep(0.05)
        raise RuntimeError(f"The server did not start. See {self.folder / 'server.log'}.")

    def work_until_killed(self) -> None:
        self.api.call("POST", "/feeds", [{"url": f"{self.outlet.url}/feed/{feed}"} for feed in range(FEEDS)])
        self.import_file(self.write_file("first", range(-1, 0)))  # once this is in, a worker has the model
        before, deadline = self.count(""), time.monotonic() + 120
        self.outlet.count += ITEMS_A_ROUND
        self.outlet.open.set()
        with ThreadPoolExecutor(3) as threads:
            threads.submit(self.api.call, "POST", "/poll")
            threads.submit(self.api.call, "POST", "/retag")
            threads.submit(self.import_next)
            try:
                # On a busy machine, a kill timed from here would come before anything is being written.
                while self.count("") == before and time.monotonic() < deadline:
                    time.sleep(0.05)
                time.sleep(self.chance.uniform(0, KILL_WITHIN))
                self.counted = self.count("")
                self.killed_during.update({work["label"].split()[0] for work in self.api.call("GET", "/activity")})
                time.sleep(self.chance.uniform(0, 0.1))  # a search may wait for a commit; the kill must not
            finally:
                self.kill()

    def file_numbers(self, file: int) -> range:
        return range(1_000_000 + file * self.rows_a_file, 1_000_000 + (file + 1) * self.rows_a_file)

    def write_file(self, name: str, numbers: range) -> Path:
        rows = ({"title": (t := written(n)).title, "text": t.body, "date": str(published(n))} for n in numbers)
        (self.folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        return self.folder / f"{name}.jsonl"

    def import_file(self, path: Path) -> None:
        self.api.call("POST", "/import", path, name=path.name)

    def import_next(self) -> None:
        """The file that was cut short, or else a new one."""
        self.files = self.imported + 1
        self.import_file(self.write_file(f"file-{self.imported}", self.file_numbers(self.imported)))
        self.imported += 1

    def finish(self) -> None:
        self.start()
        self.check_search()
        self.outlet.open.set()
        self.import_next()
        for path in ("/poll", "/poll", "/retag"):  # the first poll may only join one that the scheduler began
            self.api.call("POST", path)
        self.kill()
        rows = self.check_archive()
        numbers = [-1, *range(self.outlet.count), *(n for file in range(self.files) for n in self.file_numbers(file))]
        self.expect("never stored", sum(written(number).title not in self.rows for number in numbers))
        self.expect("never offered", max(0, len(rows) - len(numbers)))
        self.expect("without their body", sum("residents have signed" not in row[2] for row in rows))
        self.expect("models too many", len({row[3] for row in rows}) - 1)

    def check_archive(self) -> list[tuple[Any, ...]]:
        """Reads a copy, so that the server has to recover by itself."""
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for file in self.home.glob(f"{FILE_NAME}*"):
            shutil.copy(file, copy)
        with closing(Archive(copy)) as archive, archive.read() as cursor:
            rows = cursor.execute(
                """SELECT id, title, text, model, (SELECT list(heading) FROM tags WHERE article = id),
                    (SELECT list(place) FROM places WHERE article = id), id IN (SELECT article FROM sightings)
                FROM articles"""
            ).fetchall()
            [(orphans,)] = cursor.execute("SELECT count(*) FROM tags ANTI JOIN articles ON id = article").fetchall()
        texts = [text for row in rows if (text := Text(row[1], row[2])) not in self.expected]
        for text, tagged in zip(texts, tag_here("fusion", self.folder, texts), strict=True):
            self.expected[text] = (sorted(h.ui for h in tagged.tagging.headings), sorted(tagged.tagging.places))

        before, self.rows = self.rows, {row[1]: (row[0], row[2], set(row[4] or ())) for row in rows}
        promised = (written(number).title for file in range(self.imported) for number in self.file_numbers(file))
        self.expect(
            "lost", sum(title not in self.rows or self.rows[title][0] != old[0] for title, old in before.items())
        )
        self.expect("lost after a search had counted them", max(0, self.counted - len(rows)))
        self.expect("lost after their import was reported", sum(title not in self.rows for title in promised))
        self.expect("doubled", len(rows) - len(self.rows))
        stored = ((Text(row[1], row[2]), (sorted(row[4] or ()), sorted(row[5] or ()))) for row in rows)
        self.expect("half tagged", orphans + sum(tags != self.expected[text] for text, tags in stored))
        self.expect("that would not be known again", sum(not row[6] for row in rows))
        return rows

    def check_search(self) -> None:
        self.wait_for_server()
        wanted = {
            "": len(self.rows),
            "cholera[tiab]": sum("cholera" in title for title in self.rows),
            "residents[tiab]": sum("residents" in text for _, text, _ in self.rows.values()),
            "Measles[mh:noexp]": sum(MEASLES in headings for _, _, headings in self.rows.values()),
        }
        for query, count in wanted.items():
            self.expect(f"by which the search {query!r} differs from the database", abs(self.count(query) - count))

    def expect(self, what: str, count: int) -> None:
        if count:
            self.faults.append(f"{count} articles {what}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="not used: the articles are generated")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = Path(".bench/crashes").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    trial = Trial(folder, options.seed, ROWS_A_FILE)
    trial.run(options.kills)
    print(f"{'kills':24}{options.kills:8}")
    for work, count in trial.killed_during.most_common():
        print(f"{'  while ' + work.lower():24}{count:8}")
    print(
        f"{'articles at the end':24}{len(trial.rows):8,}\n{'faults':24}{len(trial.faults):8}", *trial.faults, sep="\n"
    )
    sys.exit(bool(trial.faults))


if __name__ == "__main__":
    main()
