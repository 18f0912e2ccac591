"""Commands that start the server, or ask about it."""

from typing import Annotated

import typer

from app.cli.output import say
from model.errors import NewsmeshError

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The port to listen on.", show_default=False)]
DEMO_PORT = 8502  # beside the real monitor's, so that both can run


def serve(
    port: Port = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Beyond loopback, users sign in.")] = None,
) -> None:
    """Run the dashboard, the REST service and the scheduler."""
    from app.cli.client import take_folder
    from pipeline.settings import load_settings

    settings = load_settings()
    settings = settings.model_copy(update={"port": port or settings.port, "host": host or settings.host})
    ownership = take_folder(settings.home)
    from app.server import serving

    serving.serve(settings, ownership)


def demo(port: Port = None) -> None:
    """Run the monitor on a fictional outlet, without the internet. Each start begins afresh."""
    from app.cli.client import take_folder
    from pipeline.settings import load_settings

    settings = load_settings()
    settings = settings.model_copy(update={"home": settings.demo_home, "port": port or DEMO_PORT, "host_delay": 0})
    ownership = take_folder(settings.home)
    from app.demo.running import run_demo

    run_demo(settings, ownership)


def health() -> None:
    """Ask the running server how it is. Fails if there is none, or if it has a problem."""
    from app.cli.client import Client
    from app.server.ownership import Ownership
    from pipeline.settings import load_settings

    address = Ownership(load_settings().home).server()
    try:
        report = address and Client(address).call("GET", "/health")
    except OSError:
        report = None
    if not address or not report:
        raise NewsmeshError("No server is running on this data folder.")
    if report["problems"]:
        raise NewsmeshError("\n".join(report["problems"]))
    say(f"Running at {address.url} with {report['articles']:,} articles.")


def token() -> None:
    """Show the token with which people and programs sign in."""
    from app.server.ownership import Ownership, access_token
    from pipeline.settings import load_settings

    home = load_settings().home
    Ownership(home)  # makes the folder, private to this user
    print(access_token(home))
