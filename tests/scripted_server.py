"""An OpenAI-compatible server on loopback that does what a test tells it to.

    with ScriptedServer([error(429, retry_after=1), answer("red", delay=0.2)]) as server:
        pytester.runpytest(f"--vlm-backend={server.backend}")
    assert len(server.requests) == 2

A script is one response (or just its text), a list of them whose last repeats, or a function from
a `Seen` request to one. Each connection has a thread of its own, so a function may block.
"""

import base64
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = b"data: [DONE]\n\n"
CUT = object()
"""A step that drops the connection."""


@dataclass
class Response:
    steps: tuple
    """Seconds to wait, a dict to send as an event, bytes to send as they are, or CUT."""
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def stream(*steps):
    return Response(steps)


def chunk(content=None, finish=None, **delta):
    delta |= {} if content is None else {"content": content}
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def usage(prompt=100, completion=5, **more):
    counts = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {"choices": [], "usage": counts | {"total_tokens": prompt + completion} | more}


def answer(text="ok", delay=0.0, finish="stop", tokens=(100, 5), cost=None):
    """A role chunk at once, the text after `delay` seconds, and usage unless `tokens` is None."""
    counts = [usage(*tokens, **({} if cost is None else {"cost": cost}))] if tokens else []
    opening = chunk("", role="assistant")
    return stream(opening, delay, chunk(text), chunk(finish=finish), *counts, DONE)


def whole(body, status=200, headers=None):
    """A JSON body that isn't streamed."""
    headers = {"Content-Type": "application/json"} | (headers or {})
    return Response((json.dumps(body).encode(),), status, headers)


def error(status, message="scripted failure", retry_after=None, **fields):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return whole({"error": {"message": message, **fields}}, status, headers)


def models(*names, **fields):
    """An answer to GET /v1/models."""
    return whole({"object": "list", "data": [{"id": name, **fields} for name in names]})


@dataclass
class Seen:
    path: str
    headers: dict
    """With lower-case names."""
    body: dict | None
    server: "ScriptedServer" = field(repr=False)
    at: float = field(default_factory=time.monotonic)
    ended: bool = False

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def prompt(self):
        return self.parts[-1]["text"]

    @property
    def images(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [base64.b64decode(url.partition(",")[2], validate=True) for url in urls]


class ScriptedServer(ThreadingHTTPServer):
    """`pages` answers GETs by path, such as "/v1/models"; any other GET is a 404."""

    request_queue_size = 256

    def __init__(self, script="ok", pages=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.pages = pages or {}
        self.requests = []
        """The POSTs, in the order in which they came."""
        self.gets = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.backend = f"openai:model@{self.url}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def respond(self, seen):
        with self.lock:
            turn = len(self.requests)
            self.requests.append(seen)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        script = self.script
        if isinstance(script, list):
            script = script[min(turn, len(script) - 1)]
        response = script(seen) if callable(script) else script
        return answer(response) if isinstance(response, str) else response


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client may leave at any moment
            super().handle()

    def do_GET(self):
        self.server.gets.append(self._seen(None))
        self._play(self.server.pages.get(self.path.partition("?")[0]) or error(404, "no such page"))

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        seen = self._seen(json.loads(body))
        try:
            self._play(self.server.respond(seen))
        finally:
            seen.ended = True
            with self.server.lock:
                self.server.in_flight -= 1

    def _seen(self, body):
        headers = {name.lower(): text for name, text in self.headers.items()}
        return Seen(self.path, headers, body, self.server)

    def _play(self, response):
        if self.server.stopping.is_set() or response.steps[:1] == (CUT,):
            raise ConnectionResetError
        self.send_response(response.status)
        for name, text in (response.headers | {"Transfer-Encoding": "chunked"}).items():
            self.send_header(name, text)
        self.end_headers()
        for step in response.steps:
            if isinstance(step, dict):
                self._write(f"data: {json.dumps(step)}\n\n".encode())
            elif isinstance(step, bytes):
                self._write(step)
            elif step is CUT or self.server.stopping.wait(step):
                raise ConnectionResetError
        self._write(b"")

    def _write(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *arguments):
        pass
