"""How a command reaches the REST app: in the running server, or else in its own process."""

import json
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from app.cli.output import progress_bar, say
from app.server.ownership import Address, Ownership
from model.errors import NewsmeshError
from pipeline.settings import Settings, load_settings

READING_GROUPS = {"search", "trends", "signals"}


class Client:
    """The standard library's HTTP client starts fastest, and never sends our token through a proxy."""

    def __init__(self, address: Address) -> None:
        self.address = address

    def open(self, method: str, path: str, body: Any = None, **parameters: Any) -> HTTPResponse:
        """`body` is sent as JSON, or as it is if it is a file's path."""
        query = urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)
        headers = {"Authorization": f"Bearer {self.address.token}", "Content-Type": "application/json"}
        connection = HTTPConnection(self.address.host, self.address.port, blocksize=1 << 20)
        with ExitStack() as files:
            content = files.enter_context(body.open("rb")) if isinstance(body, Path) else json.dumps(body).encode()
            connection.request(method, f"/api{path}?{query}", None if body is None else content, headers)
        response = connection.getresponse()
        if response.status >= 400 and response.status != 503:
            raise NewsmeshError(_explanation(response))
        return response

    def call(self, method: str, path: str, body: Any = None, **parameters: Any) -> Any:
        return json.load(self.open(method, path, body, **parameters))

    def work(self, label: str, path: str, body: Any = None, **parameters: Any) -> Any:
        """Posts long work, and shows the progress of the activity with this label."""
        answer: Future[Any] = Future()

        def post() -> None:
            try:
                answer.set_result(self.call("POST", path, body, **parameters))
            except Exception as error:
                answer.set_exception(error)

        Thread(target=post, daemon=True).start()  # a daemon, so that Ctrl-C need not wait for the answer
        with progress_bar(label) as progress:
            steps = 0
            while not wait([answer], 0.3).done:
                for activity in self.call("GET", "/activity"):
                    if activity["label"] == label:
                        steps = activity["total"] or activity["done"]
                        progress(activity["done"], activity["total"])
            result = answer.result()
            if steps:
                progress(steps, steps)
        return result


@contextmanager
def connect(group: str) -> Iterator[Client]:
    """A client for one group of routes."""
    settings = load_settings()
    ownership = Ownership(settings.home)
    with ExitStack() as stack:
        address = take_or_find(ownership) or stack.enter_context(_own_service(settings, ownership, group))
        try:
            yield Client(address)
        except (ConnectionResetError, ConnectionRefusedError, HTTPException):
            raise NewsmeshError("The server stopped before it had answered. Run the command again.") from None


def take_or_find(ownership: Ownership) -> Address | None:
    """Takes the data folder and returns None, or returns the address of the server that has it."""
    patient_until: float | None = time.monotonic() + 1
    while not ownership.take():
        if address := ownership.server():
            return address
        if patient_until and time.monotonic() > patient_until:
            say("Waiting for another newsmesh command to finish with the archive…")
            patient_until = None
        time.sleep(0.05)
    return None


def take_folder(home: Path) -> Ownership:
    """Takes the data folder for work that cannot go through another server."""
    ownership = Ownership(home)
    if address := take_or_find(ownership):
        raise NewsmeshError(f"newsmesh is already running on {home}, at {address.url}. Use that, or stop it first.")
    return ownership


@contextmanager
def _own_service(settings: Settings, ownership: Ownership, group: str) -> Iterator[Address]:
    from pipeline.monitor import Monitor

    def open_monitor() -> Monitor:
        monitor = stack.enter_context(closing(Monitor(settings)))
        if group in READING_GROUPS:
            monitor.searcher.index()
        return monitor

    with ExitStack() as stack:
        stack.callback(ownership.release)
        # DuckDB reads the archive on another core while this one imports the web framework.
        with ThreadPoolExecutor(1) as beside:
            opening = beside.submit(open_monitor)
            from fastapi import FastAPI

            from app.api.service import build_api
            from app.server.access import Gate
            from app.server.hosting import listen, web_server
        monitor = opening.result()
        app = FastAPI()
        app.mount("/api", build_api(monitor, [group]))
        listener, token = listen("127.0.0.1", 0), secrets.token_urlsafe()
        server = web_server(Gate(app, token, sign_in=True), pages=False)
        Thread(target=server.run, args=[[listener]], daemon=True).start()
        stack.callback(setattr, server, "should_exit", True)
        yield Address("127.0.0.1", listener.getsockname()[1], token)


def _explanation(response: HTTPResponse) -> str:
    if response.getheader("Content-Type") != "application/json":
        return f"The request failed with status {response.status}. The server's log has the details."
    error = json.load(response)
    if isinstance(error["detail"], list):
        return "\n".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error["detail"])
    lines = [error["detail"]]
    if error.get("query") and error.get("position") is not None:
        start = max(0, error["position"] - 40)
        lines.append("  " + " ".join(error["query"][start : start + 100].split("\n")))
        lines.append("  " + " " * (error["position"] - start) + "^" * max(1, min(error["length"], 60)))
    return "\n".join(lines + [f"Try: {suggestion}" for suggestion in error.get("suggestions", ())])
