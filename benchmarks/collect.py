"""Collecting beside a plain loop of feedparser, trafilatura and DuckDB, and polling under load.

Every address is on loopback. The sites run in a process of their own, so that they do not share the collector's lock.
"""

import argparse
import csv
import gzip
import io
import json
import logging
import multiprocessing
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import mean, median
from typing import Any
from urllib.request import urlopen

import duckdb
import feedparser
import trafilatura

from model.classifiers.base import Text
from pipeline.archive.database import Archive
from pipeline.collect.collector import Collector
from pipeline.collect.content import tasks
from pipeline.collect.lists import NewFeed, read_feed_list
from pipeline.collect.records import PageJob, Response
from pipeline.collect.subscriptions import add_feeds
from pipeline.settings import Settings
from pipeline.workers import Workers
from tests.loopback import Reply, Request, Site, ago, item, page, rss

WORK = Path(".bench/collect")
FEEDS, HOSTS, ROUNDS = 1000, 50, 20
_kept: list[Site] = []


@contextmanager
def serving(build: Callable[..., list[str]], *arguments: Any) -> Iterator[list[str]]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool.apply(build, arguments)


def new_sites(number: int) -> list[Site]:
    _kept.extend(Site(f"127.0.0.{host + 1}") for host in range(number))
    return _kept[-number:]


@contextmanager
def following(urls: list[str], workers: Workers, **settings: float) -> Iterator[tuple[Archive, Collector]]:
    shutil.rmtree(WORK / "home", ignore_errors=True)
    archive = Archive(WORK / "home")
    add_feeds(archive, map(NewFeed, urls))
    with Collector(archive, workers, workers.settings.model_copy(update=settings)) as collector:
        yield archive, collector
    archive.close()


@contextmanager
def warm_workers(data: Path) -> Iterator[Workers]:
    """As in a running server, they have loaded the model and the parsers, and have seen other news."""
    with Workers(Settings(home=WORK / "home", host_delay=0)) as workers:
        news = duckdb.execute("SELECT title, text FROM read_parquet(?) LIMIT 300", [str(data / "news/us.parquet")])
        workers.tag([Text(title or "", text) for title, text in news.fetchall()])
        response = Response("http://127.0.0.1/a", page("Measles", ["Cases rose."]).encode())
        for task, arguments in ((tasks.read_pages, [[PageJob(response, "")]]), (tasks.parse_feed, [response, None])):
            for warming in [workers.submit(task, *arguments) for _ in range(workers.count)]:
                warming.result()
        yield workers


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def page_sites(data: Path, hosts: int, latency: float) -> list[str]:
    def late(body: bytes | str) -> Callable[[Request], Reply]:
        return lambda _: time.sleep(latency) or Reply(body)

    files, feeds = sorted((data / "pages").glob("*.html.gz")), []
    for number, site in enumerate(new_sites(hosts)):
        bodies = {file.name.split(".")[0]: gzip.decompress(file.read_bytes()) for file in files[number::hosts]}
        items = [item(name, site.serve(f"/{name}", late(body)), date=ago()) for name, body in bodies.items()]
        site.serve("/robots.txt", late(""))
        feeds.append(site.serve("/feed.xml", late(rss(items))))
    return feeds


def plain_loop(feeds: list[str]) -> dict[str, str]:
    (WORK / "plain.duckdb").unlink(missing_ok=True)
    with duckdb.connect(WORK / "plain.duckdb") as database:
        database.execute("CREATE TABLE articles (title VARCHAR, text VARCHAR)")
        for feed in feeds:
            for entry in feedparser.parse(io.BytesIO(urlopen(feed).read())).entries:
                text = trafilatura.extract(urlopen(entry.link).read(), include_comments=False) or ""
                database.execute("INSERT INTO articles VALUES (?, ?)", [entry.title, text])
        return dict(database.execute("FROM articles").fetchall())


def extraction_f1(texts: dict[str, str], gold: dict[str, Any]) -> float:
    """Over word 4-grams, with precision and recall averaged over pages."""

    def grams(text: str) -> Counter[tuple[str, ...]]:
        words = re.findall(r"\w+", text)
        return Counter(tuple(words[start : start + 4]) for start in range(len(words) - 3))

    pairs = [(grams(texts.get(name, "")), grams(right["body"])) for name, right in gold.items()]
    precision = mean((found & right).total() / max(1, found.total()) for found, right in pairs)
    recall = mean((found & right).total() / max(1, right.total()) for found, right in pairs)
    return 2 * precision * recall / (precision + recall)


def pages(data: Path, workers: Workers, hosts: int = 1, latency: float = 0.0) -> None:
    gold = json.loads((data / "pages/gold.json").read_text(encoding="utf-8"))
    with serving(page_sites, data, hosts, latency) as feeds:
        plain_seconds, plain = timed(lambda: plain_loop(feeds))
        with following(feeds, workers) as (archive, collector):
            seconds, _ = timed(collector.poll_all)
            with archive.read() as cursor:
                ours = dict(cursor.execute("SELECT title, text FROM articles").fetchall())
    print(
        f"{len(ours)} pages, {hosts} hosts, {latency * 1000:.0f} ms: {seconds:.2f} s at F1 "
        f"{extraction_f1(ours, gold):.3f}; plain loop {plain_seconds:.2f} s at {extraction_f1(plain, gold):.3f}; "
        f"{plain_seconds / seconds:.1f} times"
    )


def distant(data: Path, workers: Workers) -> None:
    pages(data, workers, hosts=16, latency=0.1)


def bulletins(feed: int, numbers: range, site: Site | None = None) -> list[str]:
    """Without a site, they have no pages."""
    return [
        item(
            f"Report {number} from district {feed}",
            site and site.url(f"/report?feed={feed}&n={number}"),
            f"The clinic of district {feed} saw {number * 7} patients with a cough.",
            ago(days=1).replace(hour=0, minute=number % 60, second=0),
            f"{feed}-{number}",
        )
        for number in numbers
    ]


def quiet_sites() -> list[str]:
    """A third send an ETag, a third the same bytes, and a third the same items under a new time stamp."""

    def answer(feed: int) -> Callable[[Request], Reply]:
        items = bulletins(feed, range(10))
        if feed % 3 == 2:
            return lambda _: Reply(rss([f"<lastBuildDate>{time.time()}</lastBuildDate>", *items], f"Feed {feed}"))
        return lambda _: Reply(rss(items, f"Feed {feed}"), headers={} if feed % 3 else {"ETag": '"1"'})

    sites = new_sites(HOSTS)
    return [sites[feed % HOSTS].serve(f"/{feed}.xml", answer(feed)) for feed in range(FEEDS)]


def unchanged(_: Path, workers: Workers) -> None:
    with serving(quiet_sites) as feeds, following(feeds, workers) as (_, collector):
        first, outcomes = timed(collector.poll_all)
        articles = sum(outcome.new for outcome in outcomes)
        seconds, outcomes = timed(collector.poll_all)
    statuses = dict(Counter(outcome.status for outcome in outcomes))
    print(f"{FEEDS} feeds: first round {first:.1f} s for {articles} articles; next round {seconds:.1f} s, {statuses}")


def faulty_sites() -> list[str]:
    """A tenth of the feeds have one of five faults. Each of the others has a new article every tenth round."""

    def growing(feed: int, site: Site) -> Callable[[Request], Reply]:
        polls = count(feed // 10 % 10)
        return lambda _: Reply(rss(bulletins(feed, range(next(polls) // 10 + 1), site), f"Feed {feed}"))

    def report(request: Request) -> Reply:
        return Reply(page("Report", [f"The district clinic's report {request.path} counts patients with a cough."]))

    faults = [
        lambda site, path: site.serve(path, status=500),
        lambda site, path: site.serve(path, page("Maintenance", [])),
        lambda site, path: site.redirect(path, path),
        lambda site, path: site.serve(path, rss([]), headers={"Content-Length": 9999}),
        lambda site, path: site.drip(path),
    ]
    sites, feeds = new_sites(HOSTS), []
    for feed in range(FEEDS):
        site, path = sites[feed // 7 % HOSTS], f"/{feed}.xml"
        site.serve("/report", report)
        feeds.append(site.serve(path, growing(feed, site)) if feed % 10 else faults[feed // 10 % 5](site, path))
    return feeds


def load(_: Path, workers: Workers) -> None:
    seconds, megabytes, failed, articles = [], [], set(), 0
    with serving(faulty_sites) as feeds, following(feeds, workers, download_seconds=3) as (_, collector):
        for _ in range(ROUNDS):
            taken, outcomes = timed(collector.poll_all)
            seconds.append(taken)
            failed.add(sum(outcome.status == "failed" for outcome in outcomes))
            articles += sum(outcome.new for outcome in outcomes)
            megabytes.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20)
    print(
        f"{ROUNDS} rounds of {FEEDS} feeds: {median(seconds):.1f} s a round, failing {sorted(failed)}, "
        f"{articles} articles; MB after each round: {' '.join(map(str, megabytes))}"
    )


def large_site(items: int) -> list[str]:
    return [new_sites(1)[0].serve("/feed.xml", rss(bulletins(0, range(items))))]


def large(_: Path, workers: Workers) -> None:
    for items in (1000, 10_000):
        with serving(large_site, items) as feeds, following(feeds, workers) as (_, collector):
            seconds, [outcome] = timed(collector.poll_all)
        print(f"One feed of {outcome.new} items: {seconds:.1f} s")
    for paragraphs in (1000, 10_000):
        html = page(
            "Long", [f"Ward {number} admitted patients with a cough last week." for number in range(paragraphs)]
        )
        job = PageJob(Response("http://127.0.0.1/a", html.encode()), "http://127.0.0.1/a", "Long")
        seconds, [found] = timed(lambda: workers.submit(tasks.read_pages, [job]).result())  # noqa: B023
        print(f"One page of {len(found.text.splitlines())} paragraphs: {seconds:.2f} s")


def daily_site(data: Path) -> list[str]:
    """Answers each request with the next day's capture. Its links are real, so they are turned to this site."""
    [site] = new_sites(1)
    captures = iter(sorted((data / "feeds/lemonde").glob("*.xml.gz")))

    def answer(_: Request) -> Reply:
        feed = gzip.decompress(next(captures).read_bytes())
        return Reply(re.sub(rb"(<(?:link|guid)[^>]*>)\s*https?://[^/<]+", rb"\1" + site.base.encode(), feed))

    return [site.serve("/feed.xml", answer)]


def captures(data: Path, workers: Workers) -> None:
    right, undated = Counter[bool](), 0
    with (data / "feeds/manifest.csv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest):
            path = data / "feeds" / row["file"]
            if path.suffix == ".opml":
                found = len(read_feed_list(path))
            else:
                body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
                listing: Any = tasks.parse_feed(Response("http://127.0.0.1/feed", body), None)
                found = len(listing.entries) + listing.skipped
                undated += sum(entry.claimed is None for entry in listing.entries) * ("no dates" not in row["special"])
            right[found == int(row["entries"])] += 1
    with serving(daily_site, data) as feeds, following(feeds, workers) as (_, collector):
        articles = sum(collector.poll_all()[0].new for _ in range(30))
    print(f"Captures with the right count: {right[True]} of {right.total()}; dates not read: {undated}")
    print(f"30 daily captures of one feed: {articles} articles")


def main() -> None:
    parts = {part.__name__: part for part in (captures, pages, distant, unchanged, load, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    WORK.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        with warm_workers(options.data) as workers:
            parts[name](options.data, workers)


if __name__ == "__main__":
    main()
