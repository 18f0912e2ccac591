"""Trains and runs Annif for `benchmarks.tagging`. It runs under Annif's own Python, in its own folder."""

import json
import os
import time
from pathlib import Path

PROJECTS = """
[omikuji]
language=en
vocab=mesh
backend=omikuji
analyzer=snowball(english)
cluster_balanced=False
cluster_k=100
max_depth=3

[mllm]
language=en
vocab=mesh
backend=mllm
analyzer=snowball(english)

[ensemble]
language=en
vocab=mesh
backend=ensemble
sources=omikuji:4,mllm:1
"""


def main() -> None:
    # NLTK's sentence splitter gets no list of abbreviations, or Annif would download one.
    punkt = Path("nltk/tokenizers/punkt_tab/english")
    punkt.mkdir(parents=True, exist_ok=True)
    for name in ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab"):
        (punkt / name).touch()
    os.environ["NLTK_DATA"] = str(Path("nltk").resolve())
    Path("projects.cfg").write_text(PROJECTS)

    from annif.corpus import Document, DocumentFileTSV
    from annif.registry import AnnifRegistry
    from annif.vocab import VocabFileSKOS

    registry = AnnifRegistry("projects.cfg", "data", init_projects=False)
    ensemble = registry.get_project("ensemble")
    if not Path("trained").exists():
        ensemble.vocab.load_vocabulary(VocabFileSKOS("mesh.ttl"), force=True)
        for name in ("omikuji", "mllm"):
            registry.get_project(name).train(DocumentFileTSV("train.tsv", ensemble.subjects), jobs=1)
        Path("trained").touch()

    results = {}
    for name, texts in json.loads(Path("texts.json").read_text(encoding="utf-8")).items():
        documents = [Document(text=text) for text in texts]
        ensemble.suggest(documents[:1])  # loads the models
        began = time.process_time()
        batches = [ensemble.suggest(documents[start : start + 32]) for start in range(0, len(documents), 32)]
        seconds = time.process_time() - began
        found = [
            [(ensemble.subjects[hit.subject_id].uri.rpartition("/")[2], hit.score) for hit in hits]
            for batch in batches
            for hits in batch.filter(limit=30)
        ]
        results[name] = {"seconds": seconds, "found": found}
    Path("results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
