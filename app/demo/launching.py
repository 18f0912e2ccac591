"""Starts the demo beside a running server, for its welcome page."""

import os
import subprocess
import sys
import time

from app.server.hosting import listen
from app.server.ownership import Ownership
from model.errors import NewsmeshError
from pipeline.settings import Settings

START_SECONDS = 120
# The demo reads a pipe from us and exits when it closes, so it ends with this server however that ends.
_DEMO = """
import os, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
from app.cli.main import main
main()
"""
_running: list[subprocess.Popen[bytes]] = []


def launch_demo(settings: Settings) -> str:
    """The demo's address, once it is filled."""
    ownership = Ownership(settings.demo_home)
    if ownership.take():
        ownership.release()
        with listen("127.0.0.1", 0) as probe:
            port = probe.getsockname()[1]
        command = [sys.executable, "-P", "-c", _DEMO, "demo", "--port", str(port)]
        _running[:] = [
            subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"NEWSMESH_HOME": str(settings.home)})
        ]
    deadline = time.monotonic() + START_SECONDS
    while not (address := ownership.server()):
        if time.monotonic() > deadline or (_running and _running[0].poll() is not None):
            raise NewsmeshError("The demo did not start. The server’s log has the details.")
        time.sleep(0.2)
    return address.url
