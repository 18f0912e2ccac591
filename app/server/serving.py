"""The server: one `st.App` with the pages, the REST routes beside them, and the scheduler in its lifespan."""

import ctypes
import gc
import logging
import platform
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from threading import Thread

import streamlit as st
from fastapi_offline import FastAPIOffline
from starlette.routing import Mount
from streamlit.web.bootstrap import load_config_options

from app.api.service import build_api
from app.cli.output import say
from app.dashboard.site import show_site, warm_up
from app.dashboard.theme import STREAMLIT_OPTIONS
from app.server.access import Gate
from app.server.hosting import listen, web_server
from app.server.ownership import Address, Ownership, access_token
from model.tagger import model_version
from pipeline.monitor import Monitor
from pipeline.schedule import Schedule
from pipeline.settings import Settings

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
M_ARENA_MAX = -8  # from malloc.h


def serve(settings: Settings, ownership: Ownership, prepare: Callable[[Monitor], None] | None = None) -> None:
    """Runs until it is interrupted. The caller owns the data folder. `prepare` runs before anyone is let in."""
    _start_log()
    _share_heaps()
    model_version(settings.method, settings.home)  # a misspelt method should stop us here, and not at the first poll
    listener = listen(settings.host, settings.port)
    address = Address(EVERY_ADDRESS.get(settings.host, settings.host), settings.port, access_token(settings.home))
    site = settings.public_url.rstrip("/") or address.url
    monitor = Monitor(settings)
    if prepare:
        prepare(monitor)
    schedule = Schedule(monitor, site)
    api = build_api(monitor, framework=FastAPIOffline)
    api.state.schedule = schedule

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        monitor.searcher.index()
        gc.freeze()  # what is loaded by now stays, and walking it would stall a search at each full collection
        schedule.start()
        Thread(target=warm_up, args=[monitor], daemon=True).start()
        ownership.announce(address)
        say(f"newsmesh is at {site}  (data in {settings.home}; Ctrl-C stops it)")
        if settings.sign_in:
            say("Signing in needs the token that `newsmesh token` shows.")
        yield
        ownership.withdraw()
        schedule.stop()
        monitor.close()

    def pages() -> None:
        show_site(schedule)

    load_config_options(
        STREAMLIT_OPTIONS
        | {"server.address": settings.host, "server.port": settings.port, "server.corsAllowedOrigins": [site]}
    )
    app = st.App(pages, routes=[Mount("/api", api)], lifespan=lifespan)
    with suppress(KeyboardInterrupt):
        web_server(Gate(app, address.token, settings.sign_in, settings.public_url), pages=True).run([listener])


def _share_heaps() -> None:
    """glibc gives each thread a heap that keeps the most that it ever held, so memory would creep up with each."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _start_log() -> None:
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    for package in ("app", "pipeline", "model"):
        logging.getLogger(package).setLevel(logging.INFO)
