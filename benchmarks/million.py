"""Builds a data folder of a million articles, by tagging the real ones once and varying them.

Three years end today. A fifth of the articles are copies, 300 outlets have a feed each, some feeds begin late, and the
last days hold an outbreak of meningitis. Other benchmarks run on it, or on a copy if they write.
"""

import argparse
import pickle
import random
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import accumulate, islice
from pathlib import Path

import pyarrow.parquet as pq

from model.classifiers.base import Text
from model.tagger import model_version
from pipeline.archive import articles, sightings
from pipeline.archive.bulk import run_with
from pipeline.archive.coverage import record_coverage
from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.intake.identity import keys_of
from pipeline.intake.records import Article, Incoming, Keys, Tagged
from pipeline.intake.stories import BAND_WORDS, bands_of
from pipeline.search.searcher import Searcher
from pipeline.workers import tag_here

HOME = Path(".bench/million")
TAGS = Path(".bench/million-tags.pickle")  # delete it to tag with a newer model
FILES = ("news/bbc.parquet", "news/us.parquet", "news/who.parquet", "labelled/train.parquet")
DAYS = 1095
OUTLETS = 300
MENINGITIS = "D008581"
BATCH = 10_000


@dataclass(frozen=True)
class Real:
    title: str
    sentences: list[str]
    tagged: Tagged


@dataclass(frozen=True)
class Outlet:
    feed: int
    name: str
    kind: str
    first_day: int


def ensure_million(data: Path, home: Path = HOME, size: int = 1_000_000) -> Path:
    """The data folder, built first if it is not there."""
    if not home.exists():
        unfinished = home.with_name(home.name + ".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        _build(data, unfinished, size)
        unfinished.rename(home)
    # A server would retag every article of an earlier model, and the benchmarks would time that instead.
    with closing(Archive(home)) as archive, archive.write() as cursor:
        cursor.execute("UPDATE articles SET model = $1 WHERE model != $1", [model_version("fusion", home)])
    return home


def _build(data: Path, home: Path, size: int) -> None:
    archive, now = Archive(home), utc_now()
    reals = _real_articles(data, home)
    start = (now - timedelta(DAYS - 1)).replace(hour=0, minute=0, second=0, microsecond=0)
    outlets = _add_outlets(archive, start, now)
    varied = _varied(reals, outlets, size, start, now)
    opening_bands = cache(bands_of)
    for done in range(0, size, BATCH):
        batch = list(islice(varied, min(BATCH, size - done)))
        with archive.write() as cursor:
            articles.new_ids(cursor, len(batch))
            articles.insert_articles(cursor, [a for a, _ in batch], {a.id: tagged for a, tagged in batch})
            sightings.record_bands(
                cursor,
                {
                    a.id: (a.published.date(), opening_bands("", a.text.rpartition("\n")[0][: BAND_WORDS * 10]))
                    for a, _ in batch
                },
            )
            keys = (
                (a.id, a.feed, *keys_of(Incoming(a.title, a.text, a.url, a.source, a.claimed), a.feed))
                for a, _ in batch
            )
            run_with(cursor, "INSERT INTO sightings FROM batch", ["article", "feed", *Keys._fields], keys)
        print(f"\r{done + len(batch):,} articles", end="", file=sys.stderr)
    began = time.process_time()
    searcher = Searcher(archive)
    searcher.refresh()
    searcher.close()
    archive.close()
    print(f"\nIndexing their words took {time.process_time() - began:.0f} CPU seconds.", file=sys.stderr)


def _real_articles(data: Path, home: Path) -> list[Real]:
    rows = [row for file in FILES for row in pq.read_table(data / file, columns=["title", "text"]).to_pylist()]
    texts = list(dict.fromkeys(Text(row["title"], row["text"]) for row in rows if row["title"] and row["text"]))
    tagged: dict[Text, Tagged] = pickle.loads(TAGS.read_bytes()) if TAGS.exists() else {}
    missing = [text for text in texts if text not in tagged]
    for batch in (missing[first : first + 500] for first in range(0, len(missing), 500)):
        tagged.update(zip(batch, tag_here("fusion", home, batch), strict=True))
    TAGS.parent.mkdir(exist_ok=True)
    TAGS.write_bytes(pickle.dumps(tagged))
    return [Real(text.title, re.split(r"(?<=[.?!]\s)", text.body), tagged[text]) for text in texts]


def _add_outlets(archive: Archive, start: datetime, now: datetime) -> list[Outlet]:
    rng, outlets = random.Random(1), []
    for number in range(1, OUTLETS + 1):
        kind = "official" if number % 20 == 0 else "specialist" if number % 5 == 0 else "general"
        first_day = rng.randrange(DAYS - 30) if number % 7 == 0 else 0
        with archive.write() as cursor:
            # Not followed, so that a server on this folder contacts nobody.
            [(feed,)] = cursor.execute(
                "INSERT INTO feeds (origin, url, name, kind, followed) VALUES ('feed', ?, ?, ?, false) RETURNING id",
                [f"https://outlet{number}.example/feed.xml", f"Outlet {number}", kind],
            ).fetchall()
            record_coverage(archive, feed, [((start + timedelta(first_day)).date(), now.date())])
        outlets.append(Outlet(feed, f"Outlet {number}", kind, first_day))
    return outlets


def _varied(
    reals: list[Real], outlets: list[Outlet], size: int, start: datetime, now: datetime
) -> Iterator[tuple[Article, Tagged]]:
    """Articles in the order in which they would have arrived."""
    rng = random.Random(2)
    outbreak = [real for real in reals if any(heading.ui == MENINGITIS for heading in real.tagged.tagging.headings)]
    weekday_weights = [0.6 if (start + timedelta(day)).weekday() > 4 else 1 for day in range(DAYS)]
    weekday_weights[-1] *= (now - start).seconds / 86_400
    per_day = Counter(rng.choices(range(DAYS), weekday_weights, k=size))
    number = 0
    for day in range(DAYS):
        open_now = [outlet for outlet in outlets if outlet.first_day <= day]
        general = [outlet for outlet in open_now if outlet.kind == "general"]
        weights = {len(among): list(accumulate(1 / (o.feed + 5) for o in among)) for among in (open_now, general)}
        end = number + per_day[day]
        while number < end:
            real = rng.choice(outbreak if outbreak and day >= DAYS - 4 and rng.random() < 0.04 else reals)
            among = open_now if real.tagged.tagging.health else general
            sentences = _without_one(real.sentences, rng.randrange(3))
            title = " ".join(_without_one(real.title.split(), rng.randrange(3, 30)))
            moment = min(start + timedelta(day, rng.randrange(86_400)), now)
            copies = 1 if rng.random() < 0.92 else 2 + int(rng.expovariate(0.38))
            story = number + 1
            for outlet in rng.choices(among, cum_weights=weights[len(among)], k=min(copies, end - number)):
                number += 1
                kept = sentences[: max(12, round(len(sentences) * rng.uniform(0.7, 1)))]
                # The reference is a word that no other article has, so the dictionary grows as a real one does.
                text = f"{''.join(kept).rstrip()}\nReported for {outlet.name}, reference r{rng.getrandbits(40):x}."
                url = f"https://outlet{outlet.feed}.example/news/{number}"
                yield (
                    Article(
                        number,
                        outlet.feed,
                        story,
                        url,
                        outlet.name,
                        title,
                        text,
                        True,
                        moment,
                        moment,
                        True,
                        moment,
                        False,
                    ),
                    real.tagged,
                )
                moment = min(moment + timedelta(minutes=rng.randrange(300)), now)


def _without_one(parts: list[str], position: int) -> list[str]:
    return parts[:position] + parts[position + 1 :] if len(parts) > 5 else parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--home", type=Path, default=HOME)
    parser.add_argument("--size", type=int, default=1_000_000)
    arguments = parser.parse_args()
    print(ensure_million(arguments.data, arguments.home, arguments.size))


if __name__ == "__main__":
    main()
