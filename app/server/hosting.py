"""Puts a web app on a socket."""

import socket

import uvicorn
from starlette.types import ASGIApp

from model.errors import NewsmeshError

LONGEST_REQUEST_HEAD = 1 << 20  # a pasted search strategy travels in the address


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise NewsmeshError(f"Cannot listen on {host}, port {port}: {reason}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server(app: ASGIApp, pages: bool) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http="h11",
        ws="auto" if pages else "none",
        ws_per_message_deflate=False,
        log_config=None,
        log_level="warning",
        access_log=False,  # it would record every search
        h11_max_incomplete_event_size=LONGEST_REQUEST_HEAD,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
