import json
import os
from datetime import timedelta

import pytest

from app.demo.outlet import Outlet
from pipeline.clock import utc_now
from tests.running import Folder, chromium, find_chromium

HOSTILE = '=1+1 <img src=x onerror="window.ran=1"> ![x](http://127.0.0.1:9/x.png) :red[zebrafish] $a$ \x1b[31m'


@pytest.fixture(scope="session")
def outlet():
    served = Outlet(utc_now(), days=50)
    yield served
    served.shutdown()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "home")


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("filled") / "home")


@pytest.fixture(scope="session")
def server(filled, outlet):
    """Serves the fictional outlet's news, and one imported cholera story whose headline is full of markup."""
    row = {
        "title": f"{HOSTILE} Cholera outbreak in Yemen",
        "text": "Health officials in Yemen said that a cholera outbreak has put 300 patients in hospital.",
        "published": (utc_now() - timedelta(days=1)).isoformat(),
        "source": "<b>Bold</b> Post",
    }
    table = filled.home.parent / "hostile.jsonl"
    table.write_text(json.dumps(row))
    with filled.serving() as client:
        filled.run("feeds", "add", outlet.feed_url)
        filled.run("poll")
        filled.run("import", table, "--kind", "specialist")
        yield client
    assert "Traceback" not in client.log.read_text()


@pytest.fixture(scope="session")
def browser():
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or if anything is asked of another machine."""
    from playwright.sync_api import expect

    expect.set_options(timeout=45_000)
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 1100}) as context:
        context.set_default_timeout(45_000)
        own = ("http://127.0.0.1:", "data:", "blob:")
        context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        context.on("weberror", lambda thrown: faults.append(thrown.error.message))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield context.new_page()
    assert faults == []
