"""The figures of docs/model.md: fusion's accuracy and speed beside Annif's, its calibration, and its start-up."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from model.classifiers import health
from model.classifiers.base import ScoredHeading, Tagging, Text
from model.corpora.labelled import read_labelled
from model.corpora.records import Record
from model.evaluation.scores import Tally, heading_pairs, score
from model.features import count_terms
from model.mesh.vocabulary import load_vocabulary
from model.store import ModelStore
from model.tagger import load_tagger
from tests.running import Folder

FOLDER = Path(".bench/annif")
SETS = ("dev", "nlm-check", "who-check")
NEWS = "news/bbc.parquet"
URI = "http://id.nlm.nih.gov/mesh/"
START_UP = """
import time
began = time.process_time()
from model.tagger import Text, load_tagger
load_tagger().classify([Text("Measles in Kent", "The number of cases has risen.")])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(f"Import, load and tag one text: {time.process_time() - began:.2f} s, {int(peak) / 1024:.0f} MB")
"""

Results = dict[str, tuple[list[Tagging], float]]  # for each set, the taggings and the CPU seconds that they took


def run_method(method: str, sets: dict[str, list[Record]]) -> Results:
    tagger, results = load_tagger(method), {}
    tagger.classify([Text("Measles cases surge", "")])  # loads what is loaded lazily, as Annif's first text does
    for name, records in sets.items():
        began = time.process_time()
        taggings = tagger.classify([record.text for record in records])
        results[name] = taggings, time.process_time() - began
    return results


def run_annif(python: Path, training: list[Record], sets: dict[str, list[Record]]) -> Results:
    """Annif gets the centroid method's health filter, which is not timed, and the cut-off that is best on dev."""
    write_annif_inputs(training, sets)
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
    with (FOLDER / "log").open("w") as log:
        command = [python.absolute(), Path(__file__).resolve().with_name("annif_peer.py")]
        subprocess.run(command, cwd=FOLDER, env=os.environ | one_thread, stdout=log, stderr=log, check=True)
    results = json.loads((FOLDER / "results.json").read_text())
    health_filter = health.HealthFilter.load(ModelStore().path(health.PART))
    terms = {name: count_terms([record.text for record in records]) for name, records in sets.items()}

    def taggings(name: str, cutoff: float) -> list[Tagging]:
        headings = [[ScoredHeading(*hit) for hit in hits if hit[1] >= cutoff] for hits in results[name]["found"]]
        return health_filter.taggings(terms[name], headings, None)

    cutoff = max(np.arange(0.04, 0.5, 0.01), key=lambda c: Tally.of(heading_pairs(sets["dev"], taggings("dev", c))).f1)
    return {name: (taggings(name, cutoff), results[name]["seconds"]) for name in sets}


def write_annif_inputs(training: list[Record], sets: dict[str, list[Record]]) -> None:
    def plain(record: Record) -> str:
        return " ".join(f"{record.title}. {record.body}".split())

    def literal(term: str) -> str:
        return json.dumps(term, ensure_ascii=False) + "@en"

    vocabulary, concepts = load_vocabulary(), ["@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."]
    for heading in vocabulary:
        facts = ["a skos:Concept", f"skos:prefLabel {literal(heading.name)}"]
        facts += [f"skos:altLabel {literal(term)}" for term in heading.entry_terms]
        facts += [f"skos:broader <{URI}{parent.ui}>" for parent in vocabulary.parents(heading.ui)]
        concepts.append(f"<{URI}{heading.ui}> {' ; '.join(facts)} .")
    lines = [f"{plain(r)}\t{' '.join(f'<{URI}{ui}>' for ui in r.mesh)}" for r in training if r.mesh]
    texts = json.dumps({name: list(map(plain, records)) for name, records in sets.items()})
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, content in (("mesh.ttl", "\n".join(concepts)), ("train.tsv", "\n".join(lines)), ("texts.json", texts)):
        (FOLDER / name).write_text(content, encoding="utf-8")


def print_calibration(records: list[Record]) -> None:
    taggings = load_tagger().classify([record.text for record in records], cutoff=0.1)
    pairs = [(h.score, h.ui in r.mesh) for r, t in zip(records, taggings, strict=True) if t.health for h in t.headings]
    scores, right = np.array(pairs).T
    print("\nscore       headings  mean score  right")
    for low in (0.1, 0.3, 0.5, 0.7, 0.9):
        band = (scores >= low) & (scores < low + 0.2)
        print(f"from {low:.1f}  {band.sum():>10,}{scores[band].mean():>12.2f}{right[band].mean():>7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--annif", type=Path, help="a Python that has annif[omikuji]; the first run trains it")
    options = parser.parse_args()
    sets = {name: list(read_labelled(options.data / f"labelled/{name}.parquet")) for name in SETS}
    news = pq.read_table(options.data / NEWS, columns=["title", "text"]).to_pylist()
    sets["news"] = [Record("", row["title"], row["text"], ()) for row in news[::20]]  # unlabelled: for speed alone
    with threadpool_limits(1):
        systems = {method: run_method(method, sets) for method in ("fusion", "centroid")}
        if options.annif:
            training = list(read_labelled(options.data / "labelled/train.parquet"))
            systems["Annif"] = run_annif(options.annif, training, sets)
    sample = sets.pop("news")
    rates = {system: len(sample) / results["news"][1] for system, results in systems.items()}
    print("news, texts/CPU s: " + ", ".join(f"{system} {rate:,.0f}" for system, rate in rates.items()))
    with TemporaryDirectory() as home:
        began = time.perf_counter()
        Folder(Path(home), workers=2).run("import", options.data / NEWS)
        print(f"news, the whole `import` command: {len(news) / (time.perf_counter() - began):,.0f} articles/s")
    for name, records in sets.items():
        for system, results in systems.items():
            taggings, seconds = results[name]
            figures = "  ".join(
                f"{key} {value:.3f}" for key, value in score(records, taggings, load_vocabulary()).items()
            )
            print(f"{name:<11}{system:<10}{len(records) / seconds:>6,.0f} texts/CPU s  {figures}")
    print_calibration(sets["dev"])
    if sys.platform == "linux":
        subprocess.run([sys.executable, "-c", START_UP], check=True)


if __name__ == "__main__":
    main()
