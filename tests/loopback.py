"""A news site on loopback, for tests that collect over real HTTP."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.utils import format_datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: Message
    at: float


@dataclass
class Reply:
    body: object = b""  # text, bytes, or an iterable of bytes that is sent piece by piece
    status: int = 200
    headers: dict = field(default_factory=dict)  # None leaves a default header out


class Site:
    """Unknown paths answer 404. An ETag in a reply's headers is honoured."""

    def __init__(self, host="127.0.0.1", certificate=None):
        self.requests: list[Request] = []
        self.replies: dict[str, Reply | Callable[[Request], Reply]] = {}
        self.closed = threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if certificate:
            self._server.socket = certificate.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.base = f"{'https' if certificate else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path):
        return self.base + path

    def serve(self, path, body=b"", status=200, headers=None):
        """`body` may also be a function from a request to a reply. Returns the path's address."""
        self.replies[path] = body if callable(body) else Reply(body, status, headers or {})
        return self.url(path)

    def redirect(self, path, target, status=302):
        return self.serve(path, status=status, headers={"Location": target})

    def drip(self, path):
        """An answer that never ends, and never falls silent for long."""

        def pieces():
            while not self.closed.wait(0.05):
                yield b" "

        return self.serve(path, lambda _: Reply(pieces()))

    def asked(self, path):
        return [request for request in self.requests if request.path.partition("?")[0] == path]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the look-up of the host's name
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        request = Request(self.path, self.headers, time.monotonic())
        site.requests.append(request)
        reply = site.replies.get(self.path) or site.replies.get(self.path.partition("?")[0]) or Reply("Not here", 404)
        reply = reply(request) if callable(reply) else reply
        if "ETag" in reply.headers and self.headers["If-None-Match"] == reply.headers["ETag"]:
            reply = Reply(status=304)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        is_feed = whole and body.startswith(b"<?xml")
        defaults = {
            "Content-Type": "application/xml" if is_feed else "text/html",
            "Content-Length": whole and len(body),
        }
        self.send_response(reply.status)
        for name, value in (defaults | reply.headers).items():
            if value:
                self.send_header(name, str(value))
        self.end_headers()
        for piece in [body] if whole else body:
            self.wfile.write(piece)

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass


def ago(**amount):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(**amount)


def item(title, link=None, summary="", date=None, guid=None, extra=""):
    """`date` is a datetime, or a text as the feed spells it."""
    fields = {
        "title": title,
        "link": link,
        "description": summary,
        "pubDate": format_datetime(date) if isinstance(date, datetime) else date,
        "guid": guid,
    }
    return (
        "<item>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in fields.items() if text) + extra + "</item>"
    )


def rss(items, title="Harbour Post"):
    channel = f"<channel><title>{escape(title)}</title>{''.join(items)}</channel>"
    return f'<?xml version="1.0" encoding="utf-8"?><rss version="2.0">{channel}</rss>'


def page(title, paragraphs, head="", inside="", after=""):
    """`inside` is markup at the article's end, and `after` markup behind it."""
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><html><head><title>{escape(title)} | Harbour Post</title>{head}</head><body>"
        f'<nav><a href="/">Home</a></nav><article><h1>{escape(title)}</h1>{body}{inside}</article>{after}</body></html>'
    )
