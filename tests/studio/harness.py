"""A small project, and the real `pytest-vlm studio` serving it on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from io import BytesIO
from urllib.parse import quote

from PIL import Image

from pytest_vlm.records import write_run
from tests.scripted_server import answer

KEY = "sk-studio-test-0123456789"
HEADER_SECRET = "team-secret-9876543210"
COLOURS = ("red", "green", "blue", "yellow")

CONFIG = """
[tool.pytest.ini_options]

[tool.pytest-vlm.candidates.kestrel]
backend = "{backend}"
api_key_env = "STUDIO_TEST_KEY"
headers = {{ "X-Team-Token" = "{secret}" }}
price = {{ input = 1.0, output = 2.0 }}

[tool.pytest-vlm.candidates.osprey]
backend = "{backend}"

[tool.pytest-vlm.candidates.pipeline]
backend = "python:pipeline:ask"

[tool.pytest-vlm.candidates.misspelt]
backend = "python:no_such_module:ask"
"""


def picture(colour="red", size=(64, 48), kind="PNG"):
    file = BytesIO()
    Image.new("RGB", size, colour).save(file, kind)
    return file.getvalue()


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Model:
    """What the scripted server does, which a test may change at any moment."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.respond = lambda seen: answer("red")

    def __call__(self, seen):
        return self.respond(seen)


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def events(self):
        return list(read_events(BytesIO(self.body)))


def read_events(stream):
    """Server-sent events as dicts of their fields, with `data` decoded."""
    event = {}
    for line in stream:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if name:
            event[name] = json.loads(value) if name == "data" else value
        elif event:
            yield event
            event = {}


class Studio:
    def __init__(self, root, backend):
        self.root, self.port, self.process = root, 0, None
        self.runs = root / "reports" / "runs"
        (root / "tasks").mkdir(parents=True)
        config = CONFIG.format(backend=backend, secret=HEADER_SECRET)
        (root / "pyproject.toml").write_text(config, encoding="utf-8")
        (root / "pipeline.py").write_text("def ask(request): return 'red'\n", encoding="utf-8")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def start(self):
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "pytest_vlm.cli",
                "studio",
                "--no-browser",
                f"--port={self.port}",
            ],
            cwd=self.root,
            env=os.environ | {"STUDIO_TEST_KEY": KEY, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        line = self.process.stdout.readline()
        address = re.search(r"http://127\.0\.0\.1:(\d+)/", line)
        if not address:
            threading.Timer(2, self.process.kill).start()
            raise AssertionError(line + self.process.communicate()[0])
        self.port = int(address[1])
        self.get("/")

    def stop(self):
        """As Ctrl-C does. Studio must end cleanly, having printed nothing more."""
        self.process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
        try:
            printed, _ = self.process.communicate(timeout=40)
        finally:
            self.process.kill()
        assert (self.process.returncode, printed) == (0, ""), printed

    def kill(self):
        self.process.kill()
        self.process.communicate()

    @contextmanager
    def opened(self, method, path, body=None, headers=None):
        headers = dict(headers or {})
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            with connection.getresponse() as response:
                yield response

    def call(self, method, path, body=None, headers=None):
        with self.opened(method, path, body, headers) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.call("GET", path, headers=headers)

    def post(self, path, body=None, headers=None):
        return self.call("POST", path, body, headers)

    def upload(self, content=None, name="red.png"):
        reply = self.post(f"/api/uploads?name={quote(name)}", content or picture())
        assert reply.status == 201, reply.body
        return reply.json["id"]

    def ask(self, *candidates, **question):
        reply = self.post("/api/ask", {"candidates": candidates, **question})
        assert reply.status == 200, reply.body
        return [event["data"] for event in reply.events]

    def save(self, file="tasks/saved.jsonl", **task):
        defaults = {"prompt": "Which colour?", "expected": "red", "confirmed": True}
        return self.post("/api/tasks", defaults | {"file": file} | task)

    def lines(self, file):
        return list(map(json.loads, (self.root / file).read_text(encoding="utf-8").splitlines()))

    def write_colours(self, file="tasks/colours.jsonl"):
        """One task a colour, each with its picture."""
        lines = []
        for colour in COLOURS:
            (self.root / "tasks" / f"{colour}.png").write_bytes(picture(colour))
            task = {"id": colour, "prompt": "Which colour?", "media": f"{colour}.png"}
            lines.append(json.dumps(task | {"expected": colour}) + "\n")
        (self.root / file).write_text("".join(lines), encoding="utf-8")
        return file

    def add_run(self, name, run):
        write_run(self.runs / name, run)
        return self.runs / name

    def ended(self, name):
        assert self.get(f"/api/runs/{name}/events").status == 200
        return self.get(f"/api/runs/{name}").json
