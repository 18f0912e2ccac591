"""The `newsmesh` command."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from typing import cast

import typer

from app.cli import archive, classify, feeds, model, search, server
from app.cli.output import say
from model.errors import NewsmeshError

cli = typer.Typer(
    help="A health-news monitor. It collects news, tags it with MeSH headings and shows what is rising.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # queries are full of square brackets
)
cli.command()(server.serve)
cli.command()(server.demo)
cli.command()(search.search)
cli.command()(search.trend)
cli.command()(search.signals)
cli.command()(feeds.poll)
cli.command()(feeds.crawl)
cli.command("import")(archive.import_articles)
cli.command()(classify.classify)
cli.command()(model.train)
cli.command()(model.evaluate)
cli.command()(archive.retag)
cli.command()(archive.corrections)
cli.command()(archive.backup)
cli.command()(archive.restore)
cli.command()(server.health)
cli.command()(server.token)
cli.add_typer(feeds.feeds_app, name="feeds")
cli.add_typer(model.mesh_app, name="mesh")
cli.add_typer(model.model_app, name="model")


def main() -> None:
    # Most of a short command is imports, whose objects all stay. Searching them for garbage is a fifth of its time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Our matrices are small. On busy cores, threads that wait for one another make signals ten times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")  # headlines come in every script
    try:
        cli()
    except NewsmeshError as error:
        say(f"Error: {error}")
        sys.exit(1)
