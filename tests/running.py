"""Runs the installed `newsmesh` command and server, and a browser, as users do. Benchmarks use this too."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

NEWSMESH = Path(sys.executable).parent / "newsmesh"
QUIET_BROWSER = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Folder:
    """A data folder, with the settings that commands get for it."""

    def __init__(self, home, **settings):
        self.home = home
        chosen = {"home": home, "host_delay": 0, "backups_kept": 0} | settings
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("NEWSMESH_")}
        self.environment |= {f"NEWSMESH_{name.upper()}": str(value) for name, value in chosen.items()}

    def run(self, *arguments, stdin="", status=0):
        done = subprocess.run(
            [NEWSMESH, *map(str, arguments)], input=stdin, env=self.environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def records(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--format", "jsonl", **options).stdout.splitlines()]

    @contextmanager
    def serving(self, command="serve"):
        """Yields an HTTP client for the server, with its `url`, `process` and `log`."""
        port = free_port()
        self.home.mkdir(parents=True, exist_ok=True)
        log = self.home / f"{command}.log"
        with log.open("w") as output:
            process = subprocess.Popen([NEWSMESH, command, "--port", str(port)], env=self.environment, stderr=output)
        try:
            eventually(lambda: process.poll() is not None or "newsmesh is at" in log.read_text(), 180)
            assert process.poll() is None, log.read_text()
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600) as client:
                client.url, client.process, client.log = f"http://127.0.0.1:{port}", process, log
                yield client
        finally:
            process.terminate()
            process.wait(60)


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_BROWSER)
