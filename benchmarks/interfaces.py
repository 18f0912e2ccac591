"""Times each feature as users call it: by command, over REST and in Chromium, on a small archive and on a million.

The server collects from a slow feed throughout, so every figure includes the cost of polling beside it.
"""

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from app.demo.outlet import Outlet
from app.markup import link
from benchmarks.million import ensure_million
from pipeline.clock import utc_now
from tests.running import Folder, chromium

WORK = Path(".bench/interfaces")
TEXT = "Measles outbreak closes school\nDoctors in Leeds confirmed twelve cases among unvaccinated children."
# Each repeat asks something else, so that no answer comes from a cache.
QUERIES = ['"Health Services"[mh]', "cancer OR diabetes", '"care home*"[tiab] NOT covid']
# Resolves when Streamlit has run the page and Plotly has drawn every chart on it.
DRAWN = """async (address) => {
    const began = address ? performance.now() : 0;
    const state = () => document.querySelector("[data-testid=stApp]")?.dataset.testScriptState;
    let ran = !address;
    if (address) {
        const changes = new MutationObserver(() => { ran = true; });
        changes.observe(document.querySelector("[data-testid=stApp]"), {attributeFilter: ["data-test-script-state"]});
        history.pushState(null, "", address);
        dispatchEvent(new PopStateEvent("popstate"));
    }
    const waiting = "[data-testid=stSkeleton], [data-stale=true], [data-testid=stPlotlyChart]:not(:has(.main-svg))";
    const shown = () => [...document.querySelectorAll("[data-testid=stMain] div")].some(
        (part) => part.shadowRoot?.querySelector(".view")?.childElementCount) || document.querySelector("textarea");
    do {
        await new Promise(requestAnimationFrame);
        if (performance.now() - began > 20000) throw new Error(`${location.href} was not drawn in 20 s`);
    } while (!ran || state() !== "notRunning" || !shown() || document.querySelector(waiting));
    return (performance.now() - began) / 1000;
}"""

Times = dict[str, list[float]]


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def commands(folder: Folder, where: str) -> Times:
    return {
        f"search, {where}": [seconds(folder.run, "search", query) for query in QUERIES],
        f"trend, {where}": [seconds(folder.run, "trend", query) for query in QUERIES],
        f"signals, {where}": [seconds(folder.run, "signals") for _ in QUERIES],
        f"feeds list, {where}": [seconds(folder.run, "feeds", "list") for _ in QUERIES],
    }


def rest(server: Any) -> Times:
    def get(path: str, **parameters: Any) -> float:
        return seconds(lambda: server.get(path, params=parameters).raise_for_status())

    return {
        "REST search, 100 articles": [get("/api/search", q=query) for query in QUERIES],
        "REST stories and filters": [get("/api/stories", q=f"{query} AND english[la]") for query in QUERIES],
        "REST trend": [get("/api/trend", q=f"{query} OR rabies") for query in QUERIES],
        "REST signals": [get("/api/signals") for _ in QUERIES],
        "REST briefing": [get("/api/briefing") for _ in QUERIES],
        "REST classify": [seconds(server.post, "/api/classify", json={"text": TEXT + query}) for query in QUERIES],
        "REST 5,000 articles as CSV": [get("/api/export", q=query, limit=5000) for query in ("", "said", "health")],
        "REST 5,000 articles as Excel": [get("/api/export", limit=5000, format="xlsx")],
    }


def pages(server: Any) -> Times:
    queries = [f"{query} OR mumps" for query in QUERIES]
    marked = (utc_now() - timedelta(days=400)).date()
    addresses = {
        "Search": [link("search", q=query) for query in queries],
        "Search, everything": [link("search", page=number) for number in (1, 2, 3)],
        "Search, best match": [link("search", q=f"{query} OR polio", order="best") for query in queries],
        "Article": [link("article", id=number) for number in (10, 2000, 9000)],
        "Today": [link("", area=area) for area in ("", "England[mh]", "Kent[place]")],
        "Trends": [link("trends"), *(link("trends", q=query) for query in queries[1:])],
        "Trends, three by day": [
            link("trends", q=queries, by="day", measure=measure) for measure in ("news", "stories")
        ],
        "Trends, map": [link("trends", q=query, detail="map") for query in queries],
        "Trends, before and after": [link("trends", q=query, detail="compare", mark=marked) for query in queries],
        "Headings, tree": [link("headings", category=letter) for letter in "CDN"],
        "Headings, one": [link("headings", heading=name) for name in ("Infections", "Asthma", "Public Health")],
        "Watches, Lists, Classify, Feeds": [link(page) for page in ("watches", "lists", "classify", "feeds")],
    }
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 900})

        def opened(address: str) -> float:
            page.goto(server.url + address, wait_until="commit")
            return page.evaluate(DRAWN)

        times = {"page: first visit, empty browser cache": [opened("/")]}
        times["page: Today in a new tab"] = [opened("/") for _ in range(3)]
        page.wait_for_timeout(3000)  # someone reads Today before they search
        times["page: first chart of a visit"] = [page.evaluate(DRAWN, link("search", q="tetanus"))]
        for name, each in addresses.items():
            times[f"click: {name}"] = [page.evaluate(DRAWN, address) for address in each]
    return times


@contextmanager
def polling(server: Any) -> Iterator[None]:
    outlet = Outlet(utc_now(), days=300)
    server.post("/api/feeds", json=[{"url": outlet.feed_url}]).raise_for_status()
    for topic in ("vaccination", "mental health", "childhood obesity"):
        server.post("/api/watches", json={"name": topic, "query": f'"{topic}"[topic]'}).raise_for_status()
    before = server.get("/api/health").json()["articles"]
    while server.get("/api/health").json()["articles"] == before:
        time.sleep(0.5)
    yield
    if not server.get("/api/activity").json():
        raise SystemExit("The poll ended before the timing did.")
    outlet.shutdown()


def measure(home: Path) -> Times:
    folder = Folder(home, host_delay=1)
    times = {"--help": [seconds(folder.run, "--help") for _ in range(3)]}
    times["classify, one text"] = [seconds(folder.run, "classify", stdin=TEXT) for _ in range(3)]
    folder.run("search", "asthma")  # builds the word index, if it is behind
    times |= commands(folder, "no server")
    began = time.perf_counter()
    with folder.serving() as server:
        times["serve, until it answers"] = [time.perf_counter() - began]
        with polling(server):
            times |= commands(folder, "through the server") | rest(server) | pages(server)
            memory = psutil.Process(server.process.pid).memory_info()
    print(f"{home.name}: the server holds {memory.rss >> 20} MB, of which {memory.shared >> 20} MB are mapped files")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["small", "million"])
    options = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    results = {}
    if options.only != "million":
        Folder(WORK / "small").run("import", options.data / "news/us.parquet")
        Folder(WORK / "small").run("import", options.data / "news/who.parquet", "--kind", "official")
        results["small"] = measure(WORK / "small")
    if options.only != "small":
        results["million"] = measure(shutil.copytree(ensure_million(options.data), WORK / "million"))
    shutil.rmtree(WORK)
    print(f"{'seconds, median / worst':44}" + "".join(f"{name:>16}" for name in results))
    for row in next(iter(results.values())):
        cells = (f"{median(times[row]):.2f} / {max(times[row]):.2f}" for times in results.values())
        print(f"{row:44}" + "".join(f"{cell:>16}" for cell in cells))


if __name__ == "__main__":
    main()
