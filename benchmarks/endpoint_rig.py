"""Tasks, a server, and each tool run against them as a whole process in an empty folder."""

import json
import os
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.endpoint_server import answer_for
from benchmarks.rows import PYTEST, Timed, time_process
from benchmarks.servers import free_port, read_url, running

HERE = Path(__file__).parent
PEERS = HERE.parent / ".venv-peers"
INSPECT = "inspect-ai==0.3.299"
INSPECT_TUNED = ("--no-log-images", "--no-log-realtime", "--display", "none")
# Development installs bring plugins that a user's doesn't, and their start-up isn't ours.
ONLY_OUR_PLUGIN = ("-p", "vlm"), {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@dataclass
class Rig:
    folder: Path
    origin: str
    lines: list[dict[str, str]]

    def url(self, first_ms: int, last_ms: int) -> str:
        return f"{self.origin}/{first_ms}/{last_ms}/v1"

    def truth(self) -> dict[str, list[float]]:
        return dict(json.loads(read_url(f"{self.origin}/truth")))

    def ours(self, count: int, url: str, *options: str) -> tuple[Timed, list[dict[str, Any]]]:
        plugin, env = ONLY_OUR_PLUGIN
        cwd = Path(mkdtemp(dir=self.folder))
        command = [*PYTEST, *plugin, self._tasks(count), f"--vlm-backend=openai:model@{url}"]
        command += [f"--vlm-out={cwd / 'run'}", "-o", f"cache_dir={cwd / 'cache'}", *options]
        timed = time_process(command, self.folder, env)
        records = map(json.loads, (cwd / "run" / "records.jsonl").read_bytes().splitlines())
        measured = [record for record in records if record["phase"] == "measure"]
        self._check(count, {record["task_id"]: record["response"] for record in measured})
        return timed, measured

    def bare(self, count: int, url: str) -> Timed:
        command = [sys.executable, HERE / "endpoint_bare.py", self._tasks(count), url]
        timed = time_process(command, self.folder)
        self._check(count, json.loads(timed.output))
        return timed

    def inspect(self, count: int, url: str, *options: str) -> Timed:
        python, cwd = _peer_python(), Path(mkdtemp(dir=self.folder))
        script = cwd / "task.py"
        script.write_bytes((HERE / "endpoint_inspect.py").read_bytes())
        command = [python, "-m", "inspect_ai._cli.main", "eval", script.name]
        command += ["-T", f"file={self._tasks(count)}", "--model", "openai-api/bench/model"]
        env = {"BENCH_BASE_URL": url, "BENCH_API_KEY": "none", "NO_PROXY": "127.0.0.1"}
        env |= {"XDG_DATA_HOME": str(cwd), "XDG_CACHE_HOME": str(cwd)}
        timed = time_process([*command, "--max-connections", "32", *options], cwd, env)
        [log] = (cwd / "logs").glob("*.eval")
        self._check(count, json.loads(subprocess.check_output([python, script, log])))
        log.unlink()
        return timed

    def _tasks(self, count: int) -> Path:
        file = self.folder / f"tasks-{count}.jsonl"
        file.write_text("\n".join(map(json.dumps, self.lines[:count])), encoding="utf-8")
        return file

    def _check(self, count: int, answers: dict[str, str]) -> None:
        if answers != {line["id"]: line["expected"] for line in self.lines[:count]}:
            raise RuntimeError("the answers are not the server's")


@contextmanager
def rig(count: int) -> Iterator[Rig]:
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "pytest.ini").touch()
        lines = [_task(folder, number) for number in range(count)]
        origin = f"http://127.0.0.1:{port}"
        server = [sys.executable, HERE / "endpoint_server.py", port]
        with running(server, f"{origin}/truth", folder / "server.log"):
            yield Rig(folder, origin, lines)


def _task(folder: Path, number: int) -> dict[str, str]:
    """With its own JPEG of about 105 KB."""
    noise = np.random.default_rng(number).integers(0, 256, (130, 173, 3), np.uint8)
    path = folder / f"{number}.jpg"
    Image.fromarray(noise).resize((800, 600), Image.Resampling.BILINEAR).save(path, quality=60)
    expected = answer_for(path.read_bytes())
    return {
        "id": f"t{number}",
        "prompt": "Read the code.",
        "media": path.name,
        "expected": expected,
    }


def _peer_python() -> Path:
    python, done = PEERS / ("Scripts" if os.name == "nt" else "bin") / "python", PEERS / INSPECT
    if not done.exists():
        venv.create(PEERS, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "--quiet", INSPECT, "openai"], check=True)
        done.touch()
    return python
