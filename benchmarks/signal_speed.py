"""Times trends, signals and what the home page needs, on the million articles. It writes nothing."""

import argparse
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.million import HOME, ensure_million
from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.search.searcher import Searcher
from pipeline.signals.leading import leading_topics
from pipeline.signals.priority import priority_stories
from pipeline.signals.report import open_signals, signals
from pipeline.signals.rising import is_rising
from pipeline.trends.breakdown import by_country, by_heading, by_source
from pipeline.trends.comparison import before_and_after
from pipeline.trends.series import trends
from pipeline.trends.view import View

QUERIES = (
    "",
    '"Public Health"[mh]',
    "neoplasms[mh]",
    "meningitis[mh]",
    "infections[mh] AND england[mh]",
    '"mental health"[topic]',
    "obesity[majr] NOT child[mh]",
)
VIEWS = (View(), View("day"), View("month", of="health"), View(steady=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--home", type=Path, default=HOME)
    options = parser.parse_args()
    archive = Archive(ensure_million(options.data, options.home))
    searcher = Searcher(archive)
    now = utc_now()
    searcher.index()
    terms = [searcher.read(query, now).term for query in QUERIES]

    def row(label: str, calls: list[Callable[[], object]]) -> None:
        spent = []
        for call in calls:
            searcher.index().forget()
            began = time.process_time()
            call()
            spent.append(1000 * (time.process_time() - began))
        print(f"{label:44}{np.median(spent):8.0f}{np.percentile(spent, 95):8.0f}", flush=True)

    print(f"{f'CPU ms at {len(searcher.index().articles):,} articles':44}{'median':>8}{'95%':>8}")
    row("trend", [partial(trends, searcher, [query], now, view) for query in QUERIES for view in VIEWS])
    for breakdown in (by_heading, by_source, by_country):
        row(breakdown.__name__, [partial(breakdown, searcher, query, now, View()) for query in QUERIES])
    row("before and after", [partial(before_and_after, searcher, q, now.date() - timedelta(90), now) for q in QUERIES])
    row("all signals, from nothing", [partial(signals, searcher, now)])
    # Another day, like a new article, makes it look for changes and replay the latest day.
    row("open signals, after a change", [partial(open_signals, searcher, now + timedelta(n % 2)) for n in range(1, 7)])
    row("open signals, with no change", [partial(open_signals, searcher, now)] * 3)
    row("priority diseases", [partial(priority_stories, searcher, now)] * 3)
    row("leading topics", [partial(leading_topics, searcher, now)] * 3)
    row("is one query rising", [partial(is_rising, searcher, term, now) for term in terms])
    print("Signals:", ", ".join(f"{signal.name} on {signal.day}" for signal in signals(searcher, now).signals[:10]))
    searcher.close()
    archive.close()


if __name__ == "__main__":
    main()
