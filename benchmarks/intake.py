"""Times `import` of real articles into an empty archive and into one of a million, and what else writes to it."""

import argparse
import os
import shutil
import time
from contextlib import closing
from pathlib import Path

from benchmarks.million import ensure_million
from pipeline.archive.backup import backup
from pipeline.archive.database import FILE_NAME, Archive
from pipeline.archive.files import file_feed
from pipeline.clock import utc_now
from pipeline.intake.importing import import_file
from pipeline.intake.records import UNTAGGED, Incoming
from pipeline.intake.store import sift, store
from pipeline.settings import Settings
from pipeline.workers import Workers

FOLDER = Path(".bench/intake")
POLLS = 20


def children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def measure(home: Path, file: Path) -> dict[str, float]:
    figures = {}
    with closing(Archive(home)) as archive:
        in_workers = children_seconds()
        with Workers(Settings(home=home, workers=2)) as workers:
            began, in_server = time.perf_counter(), time.process_time()
            stored = import_file(archive, workers, file).stored  # the workers' start is part of it
            figures["import, articles a second"] = stored / (time.perf_counter() - began)
            figures["  CPU ms an article, storing"] = 1000 * (time.process_time() - in_server) / stored
            began = time.perf_counter()
            import_file(archive, workers, file)
            figures["import again, rows a second"] = stored / (time.perf_counter() - began)
        figures["  CPU ms an article, tagging"] = 1000 * (children_seconds() - in_workers) / stored
        figures |= polling(archive)
        began = time.perf_counter()
        backup(archive).unlink()
        figures["backup, seconds"] = time.perf_counter() - began
    return figures


def polling(archive: Archive) -> dict[str, float]:
    """A feed of 50 entries that gains one between polls."""
    feed, now = file_feed(archive, "polled", "general"), utc_now()
    entries = [
        Incoming(f"Item {number}", " ".join(f"w{number}x{word}" for word in range(300)), f"https://a.example/{number}")
        for number in range(50 + POLLS)
    ]

    def poll(first: int) -> None:
        wanted = sift(archive, feed, entries[first : first + 50])
        store(archive, feed, wanted, [UNTAGGED] * len(wanted), now)

    poll(0)
    figures = {}
    for name, firsts in (("one new entry", range(1, POLLS + 1)), ("no new entry", [POLLS] * POLLS)):
        began = time.process_time()
        for first in firsts:
            poll(first)
        figures[f"poll with {name}, CPU ms"] = 1000 * (time.process_time() - began) / POLLS
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--file", default="news/bbc.parquet", help="under the data folder")
    parser.add_argument("--only-empty", action="store_true", help="leave out the archive of a million")
    options = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    results = {"empty": measure(FOLDER / "empty", options.data / options.file)}
    if not options.only_empty:
        (FOLDER / "million").mkdir()
        for file in ensure_million(options.data).glob(f"{FILE_NAME}*"):
            shutil.copy(file, FOLDER / "million")
        results["1,000,000"] = measure(FOLDER / "million", options.data / options.file)
    shutil.rmtree(FOLDER)
    print(f"{'':36}" + "".join(f"{name:>12}" for name in results))
    for row in results["empty"]:
        print(f"{row:36}" + "".join(f"{figures[row]:12,.2f}" for figures in results.values()))


if __name__ == "__main__":
    main()
