"""The whole server under load, and how its time and memory grow when an input is ten times its usual size."""

import argparse
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.collect import FEEDS, ROUNDS, faulty_sites, serving
from benchmarks.interfaces import TEXT, seconds
from benchmarks.search import BY_HEADING, BY_TEXT
from tests.running import Folder

WORK = Path(".bench/load")
PEOPLE = 20
PAUSE = 1.0  # seconds between one person's searches


def megabytes(server: Any) -> int:
    return psutil.Process(server.process.pid).memory_info().rss >> 20


def crowd(server: Any) -> None:
    queries = cycle([query.strip() for query in f"{BY_HEADING}\n{BY_TEXT}".splitlines()])
    statuses, waits, memory, finished = Counter[int](), [], [], threading.Event()

    def person() -> None:
        while not finished.wait(PAUSE):
            began = time.perf_counter()
            statuses[server.get("/api/stories", params={"q": next(queries)}).status_code] += 1
            waits.append(time.perf_counter() - began)

    with serving(faulty_sites) as feeds, ThreadPoolExecutor(PEOPLE) as people:
        server.post("/api/feeds", json=[{"url": url} for url in feeds]).raise_for_status()
        searching = [people.submit(person) for _ in range(PEOPLE)]
        try:
            for _ in range(ROUNDS):
                failed = sum(outcome["status"] == "failed" for outcome in server.post("/api/poll").json())
                memory.append(megabytes(server))
        finally:
            finished.set()
    for search in searching:
        search.result()
    print(f"{PEOPLE} people searching through {ROUNDS} rounds of {FEEDS} feeds, {failed} failing:")
    print(f"  answers by status {dict(statuses)}; 95th percentile {np.percentile(waits, 95):.2f} s")
    print(f"  MB after each round: {' '.join(map(str, memory))}; health: {server.get('/api/health').json()['status']}")


def growth(server: Any) -> None:
    def article(words: int) -> float:
        text = " ".join([TEXT] * (words // len(TEXT.split())))
        return seconds(lambda: server.post("/api/classify", json={"text": text}).raise_for_status())

    def query(terms: int) -> float:
        strategy = " OR ".join(f'"{number} people"[tiab]' for number in range(terms))
        return seconds(lambda: server.get("/api/stories", params={"q": strategy}).raise_for_status())

    def watches(wanted: int) -> float:
        for number in range(len(server.get("/api/watches").json()), wanted):
            server.post("/api/watches", json={"name": str(number), "query": f"hospital AND {number}"})
        return seconds(lambda: server.get("/api/briefing").raise_for_status())

    inputs: list[tuple[str, Callable[[int], float], int]] = [
        ("classify a text of {} words", article, 1000),
        ("search a query of {} terms", query, 100),
        ("gather Today with {} watches", watches, 20),
    ]
    for label, work, usual in inputs:
        work(1 if work is not article else 100)
        for size in (usual, usual * 10):
            print(f"{label.format(f'{size:,}'):40}{work(size):8.3f} s{megabytes(server):6} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    folder = Folder(WORK, download_seconds=3)
    folder.run("import", options.data / "news/us.parquet")
    with folder.serving() as server:
        crowd(server)
        growth(server)
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
