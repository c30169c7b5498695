import asyncio
import base64
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pytest_vlm.core.errors import Failure
from pytest_vlm.media import fetch, limits
from tests.media.samples import distance, quadrants, saved

PNG = saved(quadrants(), "PNG")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.paths.append(path)
        self.server.target = self.path
        if self.server.hitches:
            self.hitch(*self.server.hitches.pop(0))
            return
        self.send_response({"/gone": 404, "/moved": 302, "/loop": 302}.get(path, 200))
        self.send_header("Location", self.path if path == "/loop" else "/a.png")
        if length := {"/huge": 10**12, "/cut": len(PNG) + 1}.get(path):
            self.send_header("Content-Length", str(length))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(PNG)
            while path in ("/endless", "/drip") and not self.server.done.wait(0.01):
                self.wfile.write(b"x" * (50_000 if path == "/endless" else 1))

    def hitch(self, status, headers):
        if status:  # else the connection just closes
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(PNG[:20])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "_PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.hitches, server.done = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.done.set()
        server.shutdown()


def test_a_url_is_fetched_once_and_deleted_at_the_end(server, store, media_of, prepare):
    url = f"{server.url}/a.png"
    with ThreadPoolExecutor(4) as pool:
        visuals = list(pool.map(prepare, [url] * 8))
    assert store.digest(media_of(url)) == store.digest(media_of(PNG))
    assert server.paths == ["/a.png"]
    assert (visuals[0].path.suffix, visuals[0].path.read_bytes()) == (".png", PNG)
    store.close()
    assert not visuals[0].path.exists()


def test_a_redirect_is_followed_even_under_a_running_loop(server, shown):
    async def in_a_notebook():
        return shown(f"{server.url}/moved")

    assert distance(asyncio.run(in_a_notebook()), quadrants()) == 0


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gone", "HTTP 404"),
        ("/huge", "over the limit"),
        ("/endless", "over the limit"),
        ("/drip", "too long"),
        ("/cut", "could not be fetched"),
        ("/loop", "TooManyRedirects"),
    ],
)
def test_a_bad_download_fails_once_and_keeps_its_secret(server, prepare, monkeypatch, path, cause):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 100_000)
    if path == "/drip":
        monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.3)
    for _ in range(2):
        server.paths.clear()
        with pytest.raises(Failure, match=cause) as failure:
            prepare(f"{server.url}{path}?key=SECRET")
        assert "SECRET" not in str(failure.value)
    assert server.paths == []


@pytest.mark.parametrize("redirected", [False, True])
@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("/a%2Cb%7e.png?sig=x%2Fy%3D%2c+z&k=a,b", "/a%2Cb%7e.png?sig=x%2Fy%3D%2c+z&k=a,b"),
        ("/my 100%.png?sig=%2F#top", "/my%20100%25.png?sig=%2F"),
    ],
)
def test_a_signed_url_is_sent_as_written(server, prepare, written, sent, redirected):
    server.hitches = [(302, {"Location": written})] * redirected
    prepare(server.url + ("/first" if redirected else written))
    assert server.target == sent


def test_a_url_with_accents(server, prepare):
    prepare(f"{server.url}/café.png")
    assert server.target == "/caf%C3%A9.png"


@pytest.mark.parametrize(
    "hitch", [(429, {"Retry-After": "0"}), (503, {}), (0, {}), (200, {"Content-Length": "99"})]
)
def test_a_transient_failure_is_retried(server, prepare, hitch):
    server.hitches = [hitch] * 2
    assert prepare(f"{server.url}/a.png").path.read_bytes() == PNG


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (403, 1)])
def test_retries_end(server, prepare, status, requests):
    server.hitches = [(status, {})] * 9
    with pytest.raises(Failure, match=f"HTTP {status}"):
        prepare(f"{server.url}/a.png")
    assert len(server.paths) == requests


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_data_urls(shown, encode):
    url = "data:image/jpeg;base64," + encode(PNG).decode().rstrip("=\n")
    assert distance(shown(url), quadrants()) == 0


def test_a_damaged_data_url(prepare):
    with pytest.raises(Failure, match="base64"):
        prepare("data:image/png;base64,A")
