"""Times full search results and trends on a million articles, uncached, beside plain SQL over the same tables."""

import argparse
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import plain_sql
from benchmarks.million import HOME, ensure_million
from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.query.topics import list_topics
from pipeline.search.results import search
from pipeline.search.searcher import Searcher
from pipeline.trends.series import trends

BY_HEADING = """all[sb]
    "Public Health"[mh]
    Infections[mh]
    "Virus Diseases"[majr]
    "Mental Disorders"[mh] OR "Mental Health Services"[mh]
    Neoplasms[mh] AND Child[mh]
    "Disease Outbreaks"[mh] AND Africa[mh]
    Vaccines[mh] NOT "COVID-19"[mh]
    "Health Services"[mh] AND "United Kingdom"[mh]
    Persons[mh] OR "Health Care Quality, Access, and Evaluation"[mh]
    Measles[mh]
    Meningitis[majr]
    Dengue[mh:noexp]
    Cholera[mh] OR Ebola[mh] OR Plague[mh]
    "Influenza in Birds"[mh] AND "last 12 months"[dp]
    Obesity[mh] AND "last 30 days"[dp]
    "last 7 days"[edat]
    "Outlet 1"[ta]
    "Outlet 250"[ta] AND Infections[mh]
    "Kent, England"[place]
    english[la] AND "Wounds and Injuries"[mh]
    Suicide[mh] AND Adolescent[mh] AND "United States"[mh]
    Leprosy[mh]
    "Chemical Actions and Uses"[mh]
    "Environmental Pollution"[mh] NOT "Air Pollution"[mh]"""
BY_TEXT = """health
    said
    measles
    cancer screening
    heart attack
    bird flu
    mental health
    flu vaccine uptake in children
    hospital waiting times
    covid NOT vaccine
    "public health"
    "world health organization"
    "hand foot and mouth"
    "in hospital"[tiab]
    outbreak[ti]
    covid-19[ti]
    nhs[tiab] AND strike[ti]
    pandemics[tw]
    vaccin*
    tumo*r[tiab]
    infect*[tiab] AND hospital*[ti]
    "vaccin* hesitan*"[tiab]
    "measles outbreak"[tiab:~3]
    "health minister"[ti:~2]
    chikungunya[tiab]
    ("Dengue"[Mesh] OR dengue[tiab]) AND ("Disease Outbreaks"[Mesh] OR outbreak*[tiab]) AND english[lang]
    "mental health"[topic]
    "tobacco and vaping"[topic] AND Adolescent[mh]
    vaccination[topic] AND "last 90 days"[dp]
    "childhood obesity"[topic]"""
SQL_SECONDS = 3.0  # A slower query is stopped and counted as this long, which favours SQL.


def memory() -> str:
    status = Path("/proc/self/status")
    if not status.exists():
        return "not measured on this system"
    peak, own = (int(re.findall(rf"{name}:\s*(\d+)", status.read_text())[0]) // 1024 for name in ("VmHWM", "RssAnon"))
    return f"{peak} MB at the peak with mapped files; {own} MB now without them"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--home", type=Path, default=HOME)
    parser.add_argument("--each", action="store_true", help="Print every query's times.")
    parser.add_argument("--no-sql", action="store_true", help="Leave out the slow peer.")
    parser.add_argument("--cpu", action="store_true", help="Count CPU time, for a machine that is busy.")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    home, now = ensure_million(arguments.data, arguments.home), utc_now()

    began = clock()
    archive = Archive(home)
    searcher = Searcher(archive)
    searcher.refresh()
    search(searcher, "asthma", now)
    start_up = clock() - began
    print(f"{len(searcher.index().articles):,} articles. From opening them to a first result: {start_up:.1f} s")
    trends(searcher, ["asthma"], now)

    def uncached(work: Callable[..., object], *args: object, **options: object) -> float:
        searcher.forget()
        began = clock()
        work(searcher, *args, **options)
        return (clock() - began) * 1000

    groups = {
        name: [q.strip() for q in text.splitlines()] for name, text in [("heading", BY_HEADING), ("text", BY_TEXT)]
    }
    groups["all"] = groups["heading"] + groups["text"]
    times = {
        "result, newest first": {query: uncached(search, query, now) for query in groups["all"]},
        "result, best match": {query: uncached(search, query, now, order="best") for query in groups["all"]},
        "trend": {query: uncached(trends, [query], now) for query in groups["all"]},
    }
    topics = [f"({topic.query})" for topic in list_topics(home)]
    words = sorted(
        {word for row in search(searcher, "", now, page_size=200).rows for word in re.findall(r"[a-z]{7,}", row.title)}
    )
    strategy = " OR ".join(topics + [f"{word}*[tiab]" for word in words[:150]])
    print(f"A strategy of {strategy.count('[')} terms: {uncached(search, strategy, now):.0f} ms")
    print(f"Memory: {memory()}")
    if not arguments.no_sql:
        times["plain SQL"] = {
            query: _plain_sql(searcher, query, query in groups["heading"], clock) for query in groups["all"]
        }

    print(
        f"{'ms, median / 95th percentile':30}" + "".join(f"{f'{name} ({len(qs)})':>16}" for name, qs in groups.items())
    )
    for name, by_query in times.items():
        cells = (np.percentile([by_query[query] for query in queries], [50, 95]) for queries in groups.values())
        print(f"{name:30}" + "".join(f"{f'{median:.0f} / {high:.0f}':>16}" for median, high in cells))
    for query in groups["all"] if arguments.each else []:
        each = "".join(f"{by_query[query]:7.0f}" for by_query in times.values())
        print(f"{each}{search(searcher, query, now).stories:9,}  {query[:70]}")
    searcher.close()
    archive.close()


def _plain_sql(searcher: Searcher, query: str, must_agree: bool, clock: Callable[[], float]) -> float:
    term = searcher.read(query, utc_now()).term
    began = clock()
    stories = plain_sql.full_result(searcher.archive, term, searcher.vocabulary, SQL_SECONDS)
    elapsed = (clock() - began) * 1000
    ours = len(searcher.index().stories(searcher.matching(term)))
    if must_agree and stories not in (None, ours):
        raise SystemExit(f"{query}: SQL finds {stories} stories, and the index {ours}.")
    return elapsed


if __name__ == "__main__":
    main()
