"""Commands that fill the archive and look after it."""

import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import say
from model.errors import NewsmeshError

ExistingFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]


class Kind(StrEnum):
    general = "general"
    specialist = "specialist"
    official = "official"


def import_articles(
    file: ExistingFile,
    kind: Annotated[Kind, typer.Option(case_sensitive=False, help="What sort of news it holds.")] = Kind.general,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2026.")
    ] = None,
) -> None:
    """Tag and store articles from Parquet, JSON Lines, CSV or Excel.

    The columns are title, text and published, and optionally url and source.
    """
    from app.cli.client import connect

    with connect("archive") as api:
        report = api.work(f"Importing {file.name}", "/import", file, name=file.name, kind=kind, day_first=day_first)
    for row in report["bad_rows"]:
        say(f"Row {row['number']} was left out: {row['reason']}")
    say(f"Stored {report['stored']:,} articles; {report['known']:,} were already there; {report['bad']:,} bad rows.")
    if report["undated"]:
        say(f"{report['undated']:,} have no usable date. Searches find them, but they count in no trend.")
    if report["bad"] and not report["stored"] + report["known"]:
        raise typer.Exit(1)


def retag() -> None:
    """Tag again whatever an earlier model tagged. Corrections stay, and it resumes where it stopped."""
    from app.cli.client import connect

    with connect("archive") as api:
        say(f"Retagged {api.work('Retagging articles', '/retag'):,} articles.")


def corrections() -> None:
    """Print the articles that staff corrected, as JSON Lines for `train`."""
    from app.cli.client import connect

    with connect("archive") as api:
        shutil.copyfileobj(api.open("GET", "/corrections"), sys.stdout.buffer)


def backup(
    path: Annotated[Path | None, typer.Argument(help="A new file, or a folder. Default: the data folder's.")] = None,
) -> None:
    """Write the whole archive to one file, and print its path. The server may be running."""
    from app.cli.client import connect

    if path and path.is_file():
        raise NewsmeshError(f"{path} already exists. Name a new file.")
    with connect("archive") as api:
        written = api.work("Backing up", "/backups")
    try:
        print(shutil.move(written, path) if path else written)
    except OSError as error:
        raise NewsmeshError(f"The backup is at {written}, but could not be moved: {error}") from None


def restore(file: ExistingFile) -> None:
    """Replace the archive with a backup. The server must be stopped."""
    from app.cli.client import take_folder
    from pipeline.archive import backup
    from pipeline.settings import load_settings

    home = load_settings().home
    ownership = take_folder(home)
    replaced = backup.restore(home, file)
    ownership.release()
    say(f"Restored {file}." + (f" The archive that it replaced is kept in {replaced}." if replaced else ""))
