"""Measures signals on real news: known outbreaks, shuffled dates, and injected outbreaks beside standard methods."""

import argparse
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np

from benchmarks.signal_injection import compare_on_injected, shuffled
from model.tagger import model_version
from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.intake.importing import import_file
from pipeline.search.index import day_of
from pipeline.search.searcher import Searcher
from pipeline.settings import Settings
from pipeline.signals.priority import priority_stories
from pipeline.signals.replay import current_replay, replay
from pipeline.signals.report import open_signals, signals
from pipeline.workers import Workers

FOLDER = Path(".bench/signals")
SHUFFLES = 20
# Collection, a word of the signal's name, the day from which to replay, and the target.
OUTBREAKS = (
    ("bbc", ("mening",), date(2026, 3, 10), date(2026, 3, 17)),
    ("us", ("corona", "covid", "sars"), date(2020, 1, 1), date(2020, 2, 27)),
    ("bbc", ("influenza, human",), date(2025, 9, 1), date(2025, 12, 12)),
)


@contextmanager
def imported(data: Path, name: str) -> Iterator[Searcher]:
    """The collection after the real import, which is done once for each model."""
    home = FOLDER / f"{name}-{model_version('fusion', FOLDER)}"
    if not home.exists():
        unfinished = FOLDER / "unfinished"
        for stale in (unfinished, *FOLDER.glob(f"{name}-*")):
            shutil.rmtree(stale, ignore_errors=True)
        archive = Archive(unfinished)
        with Workers(Settings(home=unfinished, workers=1)) as workers:
            import_file(archive, workers, data / "news" / f"{name}.parquet")
        archive.close()
        unfinished.rename(home)
    archive = Archive(home)
    searcher = Searcher(archive)
    try:
        yield searcher
    finally:
        searcher.close()
        archive.close()


def evenings(first: date, days: int = 150) -> Iterator[datetime]:
    return (datetime.combine(first + timedelta(day), time(23), UTC) for day in range(days))


def first_signalled(searcher: Searcher, words: tuple[str, ...], start: date) -> str:
    for now in evenings(start):
        for signal in open_signals(searcher, now).signals:
            if signal.day >= start and any(word in signal.name.lower() for word in words):
                return f"{now.date()} ({signal.name}: {signal.stories} stories, {signal.expected} expected)"
    return "never"


def measles_on_home_page(searcher: Searcher) -> tuple[str, str]:
    query = searcher.read("measles[ti] AND 2026/02[dp]", utc_now()).term
    first = day_of(searcher.index().days(searcher.index().stories(searcher.matching(query))).min())
    for now in evenings(first):
        for disease in priority_stories(searcher, now, days=1):
            if disease.name == "Measles":
                return str(first), f"{now.date()} ({disease.places[0].place})"
    return str(first), "never"


def list_signals(searcher: Searcher, name: str) -> None:
    with (FOLDER / f"{name}.txt").open("w", encoding="utf-8") as listing:
        for signal in reversed(signals(searcher, utc_now()).signals):
            others = "; ".join(part.name for part in (*signal.companions[:3], *signal.places[:2]))
            print(
                f"{signal.day} {signal.title}: {signal.stories} against {signal.expected}, {signal.kind},",
                f"{signal.total_stories} from {signal.first} to {signal.last} ({others})",
                file=listing,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data

    def row(label: str, target: object, measured: object) -> None:
        print(f"{label:44}{target!s:14}{measured}", flush=True)

    row("", "target", "measured")
    with imported(data, "who") as who, imported(data, "us") as us, imported(data, "bbc") as bbc:
        collections = {"bbc": bbc, "us": us, "who": who}
        for name, words, start, target in OUTBREAKS:
            row(f"{name}: {words[0]} signalled", target, first_signalled(collections[name], words, start))
        row("bbc: measles on the home page", *measles_on_home_page(bbc))
        for name, searcher in collections.items():
            list_signals(searcher, name)
            real = current_replay(searcher, utc_now())
            days = real.timeline.days[-1] - real.timeline.counts_from.min() + 1
            row(f"{name}: new signals a week", 3 if name == "bbc" else "", f"{len(real.events) / days * 7:.2f}")
            false = [len(replay(real.index, shuffled(real.timeline, seed)).events) for seed in range(SHUFFLES)]
            rates = f"{np.mean(false) / days * 30.4:.2f} (worst of {SHUFFLES}: {max(false) / days * 30.4:.2f})"
            row(f"{name}: false signals a month, dates shuffled", 1 if name == "bbc" else "", rates)
        print(f"The signals are listed in {FOLDER}/*.txt.")
        for name in ("bbc", "us"):
            print(f"\nOutbreaks injected into {name}")
            compare_on_injected(current_replay(collections[name], utc_now()), who.index())


if __name__ == "__main__":
    main()
