"""Wrong merges among real articles, and missed ones among edited copies of them."""

import argparse
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path

from model.tables import Row, read_table
from pipeline.archive.database import Archive
from pipeline.archive.files import file_feed
from pipeline.clock import utc_now
from pipeline.intake.batches import in_batches
from pipeline.intake.importing import COLUMNS
from pipeline.intake.records import UNTAGGED, Incoming
from pipeline.intake.store import store

FOLDER = Path(".bench/stories")
FOOTER = (
    "Sign up to our morning newsletter for the latest from across the county, sent at 7 every day. "
    "Have you got a story for us? Write to the news desk. Copyright 2026, all rights reserved."
)
Edit = Callable[[Incoming, random.Random], Incoming]


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text)


def suffixed(article: Incoming, _: random.Random) -> Incoming:
    return replace(article, title=f"{article.title} | The Harbour Gazette")


def framed(article: Incoming, _: random.Random) -> Incoming:
    return replace(article, text=f"By a staff reporter. Published at 10:42.\n{article.text}\n{FOOTER}")


def halved(article: Incoming, _: random.Random) -> Incoming:
    parts = sentences(article.text)
    return replace(article, text=" ".join(parts[: len(parts) // 2 + 1]))


def thinned(article: Incoming, chance: random.Random) -> Incoming:
    return replace(article, text=" ".join(part for part in sentences(article.text) if chance.random() > 0.2))


def reworded(share: float) -> Edit:
    def edit(article: Incoming, chance: random.Random) -> Incoming:
        others = ["reportedly", "local", "added", "officials", "recent", ""]
        words = (chance.choice(others) if chance.random() < share else word for word in article.text.split())
        return replace(article, text=" ".join(words))

    return edit


def retitled(article: Incoming, _: random.Random) -> Incoming:
    return replace(article, title=" ".join(article.text.split()[3:15]))


def everything(article: Incoming, chance: random.Random) -> Incoming:
    for edit in (retitled, suffixed, halved, reworded(0.05), framed):
        article = edit(article, chance)
    return article


EDITS: dict[str, Edit] = {
    "outlet's name in the title": suffixed,
    "byline and footer added": framed,
    "second half cut": halved,
    "a fifth of the sentences cut": thinned,
    "5% of the words changed": reworded(0.05),
    "10% of the words changed": reworded(0.10),
    "new headline": retitled,
    "headline, half, 5% and footer": everything,
}


def real_articles(path: Path) -> Iterator[Incoming]:
    for row in read_table(path, COLUMNS):
        if isinstance(row, Row):
            yield Incoming(claimed=row.values.pop("published"), whole=True, **row.values)


def stories_of(archive: Archive, name: str, articles: list[Incoming]) -> list[int]:
    feed, ids = file_feed(archive, name, "general"), []
    for batch in in_batches(articles):
        ids += [outcome.id for outcome in store(archive, feed, batch, [UNTAGGED] * len(batch), utc_now())]
    with archive.read() as cursor:
        story = dict(cursor.execute("SELECT id, story FROM articles").fetchall())
    return [story[number] for number in ids]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--copies", type=int, default=300, help="for each kind of edit")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    archive, chance, originals = Archive(FOLDER), random.Random(options.seed), []

    print(f"{'real articles':32}{'articles':>9}{'merged':>8}")
    with (FOLDER / "merged.txt").open("w", encoding="utf-8") as listing:
        for name in ("bbc", "us", "who", "lemonde"):
            articles = list(real_articles(options.data / "news" / f"{name}.parquet"))
            groups = defaultdict(list)
            for article, story in zip(articles, stories_of(archive, name, articles), strict=True):
                groups[story].append(article)
                if name in ("bbc", "us") and len(article.text) > 1000:
                    originals.append((article, story))
            print(f"{name:32}{len(articles):9,}{len(articles) - len(groups):8}")
            for group in (group for group in groups.values() if len(group) > 1):
                lines = (f"{copy.claimed:%F} {copy.source}: {copy.title} // {copy.text[:150]!r}" for copy in group)
                print(*lines, sep="\n", end="\n\n", file=listing)
    print(f"To judge the merges, read {FOLDER / 'merged.txt'}.\n\n{'edited copies':32}{'copies':>9}{'missed':>8}")

    unused = iter(chance.sample(originals, len(originals)))
    for name, edit in EDITS.items():
        chosen = list(islice(unused, options.copies))
        copies = [
            replace(
                edit(article, chance),
                url=f"https://gazette.example/{story}",
                source="The Harbour Gazette",
                claimed=article.claimed and article.claimed + timedelta(hours=chance.uniform(0, 72)),
            )
            for article, story in chosen
        ]
        found = stories_of(archive, name, copies)
        missed = sum(story != wanted for story, (_, wanted) in zip(found, chosen, strict=True))
        print(f"{name:32}{len(copies):9}{missed:8}")
    archive.close()


if __name__ == "__main__":
    main()
