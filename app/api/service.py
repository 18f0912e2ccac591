"""Puts the REST app together."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import Annotated, cast

from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse

from model.errors import NewsmeshError, NotFoundError
from pipeline.activities import Activity
from pipeline.monitor import Monitor

# FastAPI imports all of pydantic 1 to check that no route uses it, and does without if it cannot. That saves 50 ms.
sys.modules.setdefault("pydantic.v1", cast(ModuleType, None))

GROUPS = ("search", "trends", "signals", "classify", "feeds", "archive", "watches", "today", "health")


async def _monitor(request: Request) -> Monitor:
    return request.app.state.monitor


TheMonitor = Annotated[Monitor, Depends(_monitor)]


def build_api(monitor: Monitor, groups: Iterable[str] = GROUPS, framework: Callable[..., FastAPI] = FastAPI) -> FastAPI:
    """A command asks only for the group that it calls, which spares it the others' imports."""
    api = framework(title="newsmesh", version=version("newsmesh"), redoc_url=None)
    api.state.monitor = monitor
    api.add_exception_handler(NewsmeshError, _explain)
    api.get("/activity", tags=["server"])(activity)
    for group in groups:
        api.include_router(import_module(f"app.api.{group}").router, tags=[group])
    return api


def activity(monitor: TheMonitor) -> list[Activity]:
    """Long work that is under way."""
    return monitor.under_way()


def _explain(_: Request, error: Exception) -> JSONResponse:
    # An error in a query also says where it is, and what might have been meant.
    details = {
        name: getattr(error, name) for name in ("query", "position", "length", "suggestions") if hasattr(error, name)
    }
    return JSONResponse({"detail": str(error), **details}, 404 if isinstance(error, NotFoundError) else 400)
