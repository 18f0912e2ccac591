"""The one gate in front of the pages, REST, downloads and Atom feeds."""

import base64
import re
import secrets
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.markup import render
from pipeline.settings import is_loopback

SIGN_IN_DAYS = 30
LARGEST_FORM = 4096
PROTECTIVE_HEADERS = {
    # The browser itself then refuses to load anything from elsewhere, or to show us inside another site.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'",
    # A search is confidential, and it is in the address of the page that links to the publisher.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Refuses other sites' pages always, and callers without the token where `sign_in` is set."""

    def __init__(self, app: ASGIApp, token: str, sign_in: bool, public_url: str = "") -> None:
        self.app = app
        self.token = token
        self.sign_in = sign_in
        self.public = urlsplit(public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(PROTECTIVE_HEADERS)
            await send(message)

        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        objection = self._objection(connection)
        if not objection and self._admits(connection):
            await self.app(scope, receive, send_protected)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        elif objection:
            await JSONResponse({"detail": objection}, 403)(scope, receive, send_protected)
        else:
            response = await self._ask_to_sign_in(Request(scope, receive))
            await response(scope, receive, send_protected)

    def _objection(self, connection: HTTPConnection) -> str | None:
        headers = connection.headers
        host = headers.get("host", "")
        # A hostile site can point its own name at 127.0.0.1. With sign-in, it has no cookie under that name.
        if not self.sign_in and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return "This server answers only as localhost. To reach it by another name, set NEWSMESH_PUBLIC_URL."
        if "origin" in headers and headers["origin"].partition("://")[2] not in {host, self.public.netloc or host}:
            return "Requests from other sites' pages are refused."
        # Images and scripts are fetched without an Origin. Following a link to us is all that other sites may do.
        foreign = headers.get("sec-fetch-site") in {"cross-site", "same-site"}
        if foreign and headers.get("sec-fetch-dest") != "document":
            return "Requests from other sites' pages are refused."
        return None

    def _admits(self, connection: HTTPConnection) -> bool:
        if not self.sign_in:
            return True
        scheme, _, credentials = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":  # what feed readers speak: any name, and the token as the password
            with suppress(ValueError):
                credentials = base64.b64decode(credentials).decode().partition(":")[2]
        return self._is_token(credentials) or self._is_token(connection.cookies.get("newsmesh", ""))

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.strip().encode(), self.token.encode())

    async def _ask_to_sign_in(self, request: Request) -> Response:
        if request.url.path.startswith("/api/"):
            detail = "Sign in: send the token as `Authorization: Bearer TOKEN`, or as the password."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": 'Basic realm="newsmesh"'})
        length = request.headers.get("content-length", "")
        tried = request.method == "POST" and length.isdecimal() and int(length) <= LARGEST_FORM
        if not (tried and self._is_token(parse_qs((await request.body()).decode("latin-1")).get("token", [""])[0])):
            return HTMLResponse(render("sign_in.html", wrong=tried), 401)
        # The form posts to the page that was asked for, so a link from a colleague survives the sign-in.
        response = RedirectResponse(f"/{request.url.path.lstrip('/')}?{request.url.query}".rstrip("?"), 303)
        secure = self.public.scheme == "https"
        response.set_cookie("newsmesh", self.token, SIGN_IN_DAYS * 86400, httponly=True, secure=secure)
        return response
