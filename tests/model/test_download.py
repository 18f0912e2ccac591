import hashlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from model.corpora import download
from model.errors import NewsmeshError
from model.mesh.update import update_vocabulary
from tests.model.samples import HEADINGS, descriptor_xml, small_home

FIRST, UPDATE = "/baseline/pubmed26n0001.xml.gz", "/updatefiles/pubmed26n0002.xml.gz"
CONTENT = bytes(range(256)) * 40


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        server.requests.append((self.path, asked))
        if self.path not in server.files:
            return self.send_error(404)
        start = int(asked[6:-1]) if asked and server.ranges else 0
        body = server.files[self.path][start:]
        self.send_response((206 if body else 416) if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        cut = self.path == FIRST and server.cuts and server.cuts.pop()
        return self.wfile.write(body[:cut] if cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(download, "RETRY_PAUSE", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.requests, server.cuts, server.ranges = {}, [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        for path in (FIRST, UPDATE):
            folder, _, name = path.rpartition("/")
            server.files[folder + "/"] = f'<a href="{name}">{name}</a> <a href="{name}.md5">md5</a>'.encode()
            server.files[path] = CONTENT
            server.files[path + ".md5"] = f"MD5({name})= {hashlib.md5(CONTENT).hexdigest()}\n".encode()
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_broken_download_goes_on_where_it_stopped_and_is_not_repeated(mirror, tmp_path):
    mirror.cuts = [1000]
    for _ in range(2):
        files = download.download_pubmed(mirror.url, tmp_path, updates=True)
    assert [file.read_bytes() for file in files] == [CONTENT, CONTENT]
    assert [asked for path, asked in mirror.requests if path == FIRST] == [None, "bytes=1000-"]


@pytest.mark.parametrize("left", [CONTENT[:100], CONTENT, b"another year's bytes"])
@pytest.mark.parametrize("ranges", [True, False])
def test_what_an_earlier_run_left_never_spoils_the_file(mirror, tmp_path, left, ranges):
    mirror.ranges = ranges
    (tmp_path / "pubmed26n0001.xml.gz.part").write_bytes(left)
    [file] = download.download_pubmed(mirror.url, tmp_path)
    assert file.read_bytes() == CONTENT


def test_a_file_that_fails_its_checksum_is_not_kept(mirror, tmp_path):
    mirror.files[FIRST] = b"altered"
    with pytest.raises(NewsmeshError, match="does not match its checksum"):
        download.download_pubmed(mirror.url, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_mesh_is_fetched_and_a_missing_year_is_reported(mirror, tmp_path):
    small_home(tmp_path)
    mirror.files["/desc2027.gz"] = descriptor_xml(HEADINGS)
    assert update_vocabulary(tmp_path, f"{mirror.url}/desc2027.gz").year == 2027
    with pytest.raises(NewsmeshError, match=r"desc2028\.gz could not be downloaded: the server answered 404"):
        update_vocabulary(tmp_path, f"{mirror.url}/desc2028.gz")
