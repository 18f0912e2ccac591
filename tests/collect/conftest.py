import socket

import pytest

from pipeline.settings import Settings
from pipeline.workers import Workers
from tests.collect.desk import Desk
from tests.loopback import Site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS, so that nothing here can reach beyond loopback: a name resolves only if it is put in."""
    known = {}
    real = socket.getaddrinfo

    def resolve(host, port, *arguments, **options):
        address = host if host.startswith("127.") else known.get(host)
        if address is None:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real(address, port, socket.AF_INET, socket.SOCK_STREAM)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return known


@pytest.fixture(scope="package")
def pool(tmp_path_factory):
    with Workers(Settings(home=tmp_path_factory.mktemp("home"), workers=1, method="centroid")) as workers:
        yield workers


@pytest.fixture
def site():
    with Site() as opened:
        yield opened


@pytest.fixture
def other():
    with Site("127.0.0.2") as opened:
        yield opened


@pytest.fixture
def desk(archive, pool):
    opened = Desk(archive, pool)
    yield opened
    opened.collector.close()
