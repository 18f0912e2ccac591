"""Rebuilds the weights in `model/bundled` from the project's data: `python -m model.training.bundle DATA`."""

import argparse
import json
import logging
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from model.classifiers.base import Text
from model.corpora.labelled import read_labelled
from model.mesh.vocabulary import BUNDLED
from model.store import ModelStore
from model.training.options import Options
from model.training.trainer import train_parts

MEDLINE, NEWS = "medline/train.parquet", "labelled/train.parquet"
# Short items that a model wrote and labelled, on subjects that the labelled news lacks. They are not reports.
INVENTED = Path(__file__).with_name("invented_news.csv")
OTHER_NEWS = Path(__file__).with_name("other_news.txt")
DEV_BEGINS = datetime(2026, 2, 1, tzinfo=UTC)  # later news overlaps the set that the model is measured on

log = logging.getLogger(__name__)


def rebuild_knowledge(data: Path) -> None:
    """The gazetteer, names and word vectors, which no labels go into. This needs the `transformer` extra."""
    from model.classifiers.fusion.bundle import bundle_knowledge

    news, general = [record.text for record in read_labelled(data / NEWS)], []
    for name in ("bbc", "us"):
        rows = pq.read_table(data / f"news/{name}.parquet", filters=[("published", "<", DEV_BEGINS)]).to_pylist()
        general += [Text(row["title"], row["text"]) for row in rows]
    bundle_knowledge(data / "mesh", news, general, [record.title for record in read_labelled(data / MEDLINE)], log.info)


def news_examples(data: Path, folder: Path) -> list[Path]:
    """The tables that fusion learns from. One has to be put together, in `folder`."""
    addresses = [line for line in OTHER_NEWS.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    rows = pq.read_table(data / "news/bbc.parquet", filters=[("url", "in", addresses)]).to_pylist()
    other = [{"id": row["url"], "title": row["title"], "text": row["text"], "health": False} for row in rows]
    (folder / "other.jsonl").write_text("\n".join(map(json.dumps, other)), encoding="utf-8")
    return [data / NEWS, INVENTED, folder / "other.jsonl"]


def rebuild_weights(data: Path) -> None:
    def progress(stage: str, done: int, total: int | None) -> None:
        if done in (0, total):
            log.info("%s%s", stage, ": done" if done else "")

    with TemporaryDirectory(dir=BUNDLED.parent) as folder:
        store = ModelStore(draft=Path(folder))
        paths = [data / MEDLINE, *news_examples(data, Path(folder))]
        for trained in train_parts(paths, "all", store, Options(fresh=True), progress).parts:
            store.path(trained.part).replace(BUNDLED / trained.part)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep-knowledge", action="store_true", help="keep the gazetteer, names and word vectors")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if not arguments.keep_knowledge:
        rebuild_knowledge(arguments.data)
    rebuild_weights(arguments.data)
