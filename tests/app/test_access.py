import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from pipeline.settings import Settings
from tests.running import Folder, eventually, free_port

PATHS = [
    "/",
    "/search",
    "/_stcore/health",
    "/media/x.csv",
    "/api/search",
    "/api/export",
    "/api/watches/1/atom",
    "/api/docs",
]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A server that colleagues reach through a proxy, which does not run yet."""
    proxy_port = free_port()
    folder = Folder(tmp_path_factory.mktemp("team"), public_url=f"http://127.0.0.1:{proxy_port}")
    with folder.serving() as client:
        client.token, client.proxy_port, client.folder = folder.run("token").stdout.strip(), proxy_port, folder
        yield client
    assert client.token not in client.log.read_text()


@pytest.mark.parametrize(
    ("host", "sign_in"), [("127.0.0.1", False), ("localhost", False), ("::1", False), ("0.0.0.0", True), ("news", True)]
)
def test_any_address_but_loopback_needs_sign_in(host, sign_in):
    assert Settings(host=host).sign_in is sign_in


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:80"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ],
)
def test_loopback_refuses_other_sites(server, headers):
    assert {server.get(path, headers=headers).status_code for path in PATHS} == {403}


@pytest.mark.parametrize("headers", [{"Host": "localhost:1"}, {"Host": "[::1]:1"}, {"Sec-Fetch-Site": "cross-site"}])
def test_loopback_admits_its_own_names_and_links_from_elsewhere(server, headers):
    assert server.get("/api/health", headers=headers | {"Sec-Fetch-Dest": "document"}).status_code == 200


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic !"}, {"Cookie": "newsmesh="}]
)
def test_nothing_is_served_without_the_token(team, headers):
    assert {team.get(path, headers=headers).status_code for path in PATHS} == {401}


def test_programs_feed_readers_and_commands_get_in(team):
    assert team.get("/api/health", headers={"Authorization": f"Bearer {team.token}"}).json()["status"] == "ok"
    assert team.get("/api/watches", auth=("reader", team.token)).status_code == 200
    assert team.folder.records("feeds", "list") == []
    assert (team.folder.home / "token").stat().st_mode & 0o077 == 0


def test_signing_in_leads_to_the_page_that_was_asked_for(team, page):
    page.goto(f"{team.url}/search?q=measles")
    page.get_by_label("Sign-in token").fill("guess")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Sign-in token").fill(team.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Search")).to_have_value("measles")
    assert team.token not in page.url + page.content() + page.evaluate("document.cookie")


class SingleSignOn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(202 if "staff=yes" in self.headers.get("Cookie", "") else 401)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_the_documented_proxy_signs_staff_in(team, page, tmp_path):
    sign_on = ThreadingHTTPServer(("127.0.0.1", 0), SingleSignOn)
    threading.Thread(target=sign_on.serve_forever, daemon=True).start()
    manual = (Path(__file__).parents[2] / "docs/team.md").read_text()
    locations = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1].replace("TOKEN", team.token)
    locations = locations.replace("http://127.0.0.1:8501", team.url).replace(":4180", f":{sign_on.server_port}")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; error_log stderr; events {}"
        f"http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{team.proxy_port}; {locations} }} }}"
    )
    proxy = f"http://127.0.0.1:{team.proxy_port}"
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually((tmp_path / "pid").exists, 10)
            assert httpx.get(f"{proxy}/api/search", trust_env=False).status_code == 401
            page.context.add_cookies([{"name": "staff", "value": "yes", "url": proxy}])
            page.goto(proxy)
            expect(page.get_by_role("heading", name="Welcome to newsmesh")).to_be_visible()
        finally:
            nginx.terminate()
            sign_on.shutdown()
