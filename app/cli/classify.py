"""The command that tags texts without an archive."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from app.cli.output import Format, FormatOption, print_records, progress_bar, say


def classify(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, allow_dash=True, help="Default: stdin.")] = Path(
        "-"
    ),
    method: Annotated[str | None, typer.Option(help="fusion, centroid, exemplar, siblings and so on.")] = None,
    cutoff: Annotated[float | None, typer.Option(help="List headings from this score, assigned or not.")] = None,
    major: Annotated[bool, typer.Option(help="List only the major headings.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Tag plain text, or a table with id or pmid, title, and text or abstract."""
    from model.tables import BadRow
    from pipeline.classifying import BATCH, classify_texts, heading_rows, read_batches
    from pipeline.settings import load_settings

    settings = load_settings()
    bad_rows: list[BadRow] = []

    def records(path: Path, stack: ExitStack) -> Iterator[dict[str, Any]]:
        progress, done = None, 0
        for batch in read_batches(path, path.name, bad_rows):
            for result in classify_texts(batch, (method or settings.method).lower(), settings.home, cutoff, major):
                yield from [asdict(result)] if format is Format.jsonl else heading_rows(result)
            done += len(batch)
            if done >= BATCH and not sys.stdout.isatty():  # on a terminal, the rows themselves show the progress
                progress = progress or stack.enter_context(progress_bar("Tagging"))
                progress(done, None)

    with ExitStack() as stack:
        if str(file) == "-" or not file.is_file():
            # Tables are read more than once, which a pipe does not allow.
            source = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
            if source.isatty():
                say("Type or paste a text, then press Ctrl-D.")
            file = Path(stack.enter_context(TemporaryDirectory())) / "text"
            with file.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        print_records(records(file, stack), format, ["id", "health", "rank", "score", "major", "ui", "name"])
    for row in bad_rows:
        say(f"Row {row.number} was left out: {row.reason}")
