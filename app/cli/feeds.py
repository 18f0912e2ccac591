"""Commands that follow feeds and collect from them."""

import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import Format, FormatOption, print_records, say

feeds_app = typer.Typer(help="Follow feeds, and see how they are doing.", no_args_is_help=True)
Kind = Annotated[str, typer.Option(help="general, specialist or official.", show_default=False)]
Feed = Annotated[str, typer.Argument(help="A feed's number, address or name.")]


@feeds_app.command()
def add(
    urls: Annotated[list[str], typer.Argument(help="Addresses of feeds, or of sites that have one.")],
    kind: Kind = "",
    site: Annotated[bool, typer.Option(help="The site has no feed: crawl it on a schedule.")] = False,
) -> None:
    """Follow feeds."""
    _follow([{"url": url, "kind": kind, "origin": "site" if site else "feed"} for url in urls])


@feeds_app.command("import")
def import_feeds(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Follow the feeds in a file: OPML, CSV, Excel, or one address a line."""
    from pipeline.collect.lists import read_feed_list

    _follow([asdict(feed) for feed in read_feed_list(file)])


@feeds_app.command()
def starter() -> None:
    """Follow the starter feeds: general news, health desks and official agencies."""
    from pipeline.collect.lists import starter_feeds

    _follow([asdict(feed) for feed in starter_feeds()])


@feeds_app.command()
def export() -> None:
    """Print the followed feeds as OPML."""
    from app.cli.client import connect

    with connect("feeds") as api:
        shutil.copyfileobj(api.open("GET", "/feeds.opml"), sys.stdout.buffer)


@feeds_app.command("list")
def list_feeds(format: FormatOption = Format.table) -> None:
    """Show each feed, site and imported file, and how it is doing."""
    from app.cli.client import connect

    with connect("feeds") as api:
        feeds = api.call("GET", "/feeds")
    print_records(feeds, format, ["id", "name", "kind", "followed", "articles", "last_success", "url", "problem"])


@feeds_app.command()
def change(
    feed: Feed,
    name: str | None = None,
    kind: Kind = "",
    zone: Annotated[str | None, typer.Option(help="The time zone of its dates, such as Europe/London.")] = None,
) -> None:
    """Change a feed's name, kind or time zone."""
    from app.cli.client import connect

    with connect("feeds") as api:
        changed = api.call("PATCH", "/feeds", {"name": name, "kind": kind or None, "zone": zone}, feed=feed)
    say(f"Changed {changed['name']}.")


@feeds_app.command()
def remove(
    feeds: Annotated[list[str], typer.Argument(help="Each feed's number, address or name.")],
    delete_articles: Annotated[bool, typer.Option(help="Delete its articles too.")] = False,
) -> None:
    """Stop following feeds. Their articles stay."""
    from app.cli.client import connect

    with connect("feeds") as api:
        for feed in feeds:
            removed = api.call("DELETE", "/feeds", feed=feed, delete_articles=delete_articles)
            say(f"Removed {removed['name']}. Its articles {'are deleted' if delete_articles else 'stay'}.")


def poll(format: FormatOption = Format.table) -> None:
    """Poll every feed now, and return when the articles are searchable."""
    from app.cli.client import connect

    with connect("feeds") as api:
        outcomes = api.work("Polling feeds", "/poll")
    if not outcomes:
        say("No feed is followed yet. Add one with `newsmesh feeds add URL`.")
    print_records(outcomes, format, ["name", "status", "new", "skipped", "problem"])


def crawl(
    url: str,
    depth: Annotated[int, typer.Option(min=0, help="How many links deep to go.")] = 2,
    heading: Annotated[str | None, typer.Option(help="List only pages on this topic, and store nothing.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most pages to fetch.")] = 200,
    format: FormatOption = Format.table,
) -> None:
    """Index a site that has no feed."""
    from app.cli.client import connect

    with connect("feeds") as api:
        pages = api.work("Crawling", "/crawl", {"url": url, "depth": depth, "heading": heading, "limit": limit})
    print_records(pages, format, ["url", "title", "headings"])


def _follow(feeds: list[dict[str, Any]]) -> None:
    from app.cli.client import connect

    with connect("feeds") as api:
        added = api.call("POST", "/feeds", feeds)
    statuses = [feed["status"] for feed in added]
    for feed in added:
        if feed["status"] == "refused":
            say(f"Refused {feed['url']}: {feed['problem']}")
    say(f"Added {statuses.count('added')}; already followed {statuses.count('known')}.")
    if set(statuses) == {"refused"}:
        raise typer.Exit(1)
