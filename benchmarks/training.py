"""Time and memory of `newsmesh train` on baseline-like XML, and the same on a Dask cluster that loses a worker.

The files are made from the MEDLINE sample: its titles, abstracts and headings, in turn, each inside the authors, dates
and references of a real recent record. So the XML is as heavy as PubMed's, but the vocabulary is that of 64,000 texts.
"""

import argparse
import gzip
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from html import escape
from itertools import cycle, islice
from pathlib import Path

import psutil

from model.classifiers import centroid
from model.corpora.labelled import read_labelled
from model.corpora.records import Record
from model.store import ModelStore
from model.training.spool import SHARD_RECORDS

FOLDER = Path(".bench/training").resolve()
PAPER_RECORDS = 27_000_000
_REPLACED = re.compile(r"<(PMID|ArticleTitle|Abstract|MeshHeadingList)\b[^>]*>.*?</\1>", re.DOTALL)


def article_xml(pmid: int, record: Record, wrapper: list[str]) -> str:
    headings = "".join(
        f'<MeshHeading><DescriptorName UI="{ui}" MajorTopicYN="{"NY"[ui in (record.major or ())]}">{ui}'
        "</DescriptorName></MeshHeading>"
        for ui in record.mesh
    )
    before_pmid, before_title, before_headings, end = wrapper
    return (
        f"{before_pmid}<PMID>{pmid}</PMID>{before_title}<ArticleTitle>{escape(record.title)}</ArticleTitle>"
        f"<Abstract><AbstractText>{escape(record.body)}</AbstractText></Abstract>"
        f"{before_headings}<MeshHeadingList>{headings}</MeshHeadingList>{end}"
    )


def wrappers(data: Path) -> list[list[str]]:
    """Real records, cut where the PMID, the title and abstract, and the headings go."""
    xml = gzip.decompress((data / "medline/raw/pubmed-recent-sample.xml.gz").read_bytes()).decode()
    found = []
    for article in re.findall(r"<PubmedArticle>.*?</PubmedArticle>", xml, re.DOTALL):
        pieces = _REPLACED.sub(lambda match: "" if match[1] == "Abstract" else "\0", article).split("\0")
        if "<MeshHeadingList>" in article:
            found.append([*pieces[:2], "".join(pieces[2:-1]), pieces[-1]])
    return found


def baseline(data: Path, size: int) -> list[Path]:
    starts = range(0, size, SHARD_RECORDS)
    files = {
        start: FOLDER / f"pubmed00n{n:04}-{min(SHARD_RECORDS, size - start)}.xml.gz" for n, start in enumerate(starts)
    }
    if not all(file.exists() for file in files.values()):
        FOLDER.mkdir(parents=True, exist_ok=True)
        sources = zip(cycle(read_labelled(data / "medline/train.parquet")), cycle(wrappers(data)))
        for start, file in files.items():
            articles = list(enumerate(islice(sources, min(SHARD_RECORDS, size - start)), start + 1))
            if not file.exists():
                with gzip.open(file.with_suffix(".part"), "wt", compresslevel=1, encoding="utf-8") as out:
                    out.write("<PubmedArticleSet>")
                    for pmid, (record, wrapper) in articles:
                        out.write(article_xml(pmid, record, wrapper))
                    out.write("</PubmedArticleSet>")
                file.with_suffix(".part").replace(file)
    return list(files.values())


def start_training(files: list[Path], home: Path, *options: str) -> subprocess.Popen[bytes]:
    shutil.rmtree(home, ignore_errors=True)
    command = [sys.executable, "-c", "from app.cli.main import main; main()", "train", "--fresh", *options, *files]
    return subprocess.Popen(command, env=os.environ | {"NEWSMESH_HOME": str(home)}, stderr=subprocess.DEVNULL)


def measure(files: list[Path], size: int, workers: int) -> None:
    began, before, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN), 0
    run = start_training(files, FOLDER / f"home-{size}", "--workers", str(workers))
    while run.poll() is None:
        with suppress(psutil.Error):
            main = psutil.Process(run.pid)
            peak = max(peak, sum(process.memory_info().rss for process in [main, *main.children(recursive=True)]))
        time.sleep(0.2)
    if run.returncode:
        sys.exit("Training failed.")
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{size:>10,} {wall:>7.0f} {cpu:>6.0f} {size / wall:>10,.0f} {size / cpu:>14,.0f} {peak / 1e6:>8,.0f}"
        f" {PAPER_RECORDS / size * wall / 3600:>22.1f}",
        flush=True,
    )


def on_dask(files: list[Path], size: int) -> None:
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"))
        client = stack.enter_context(Client(cluster))
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        worker += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard", "--memory-limit=0"]
        workers = [subprocess.Popen([*worker, f"--name={n}"], stderr=subprocess.DEVNULL) for n in range(2)]
        for process in workers:
            stack.callback(process.kill)
        client.wait_for_workers(2, timeout=120)
        [doomed] = [at for at, info in client.scheduler_info()["workers"].items() if str(info["name"]) == "0"]
        run = start_training(files, FOLDER / "home-dask", "--scheduler", cluster.scheduler_address)
        while run.poll() is None and not any("add_up" in str(task) for task in client.processing()[doomed]):
            time.sleep(0.2)
        time.sleep(1)
        killed = run.poll() is None
        workers[0].kill()
        if run.wait():
            sys.exit("Training on Dask failed.")
    local, remote = (ModelStore(FOLDER / f"home-{name}").path(centroid.PART).read_bytes() for name in (size, "dask"))
    print(f"Dask, {size:,} records: a worker killed in mid-task: {killed}; the same file as locally: {local == remote}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--records", type=int, nargs="+", default=[100_000], help="such as 100000 1000000")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--dask", action="store_true", help="also train the first size on a local Dask cluster")
    arguments = parser.parse_args()
    print("   records  wall s  CPU s  records/s  records/CPU s  peak MB  27 million, projected h")
    for size in arguments.records:
        measure(baseline(arguments.data, size), size, arguments.workers)
    if arguments.dask:
        on_dask(baseline(arguments.data, arguments.records[0]), arguments.records[0])


if __name__ == "__main__":
    main()
