"""A user's project in a temporary folder, and real pytest runs in it."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from pytest_vlm.records import read_run

ECHO = """
    from pathlib import Path

    def answer(request):
        with Path("calls.txt").open("a", encoding="utf-8") as calls:
            print(request.prompt, file=calls)
        if "fail" in request.prompt and not Path("mended").exists():
            raise ValueError("it broke")
        return request.prompt.split()[-1]
"""
"""A pipeline that answers with the prompt's last word, and fails on the word "fail"."""


@dataclass
class Ran:
    code: int
    output: str

    @property
    def last_line(self):
        return self.output.strip().splitlines()[-1]


class Workspace:
    def __init__(self, path):
        self.path = path
        self.out = path / "out"
        self.write("pyproject.toml", "[tool.pytest.ini_options]\n")
        self.write("echo.py", ECHO)

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), encoding="utf-8")
        return file

    def configure(self, text):
        self.write("pyproject.toml", "[tool.pytest.ini_options]\n" + textwrap.dedent(text))

    def tasks(self, *lines, name="tasks/t.jsonl"):
        return self.write(name, "".join(json.dumps(line) + "\n" for line in lines))

    def picture(self, name="tasks/a.png", colour="red", size=(32, 24)):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, colour).save(self.path / name)
        return Path(name).name

    def start(self, *arguments, plugins=(), env=None, **popen):
        """Only the plugins named are loaded, which halves the start-up. None loads all."""
        env = {**os.environ, "COLUMNS": "120", "PYTHONUTF8": "1", **(env or {})}
        for name in [n for n in env if n.startswith(("PYTEST_XDIST", "GITHUB_")) or n == "CI"]:
            del env[name]
        command = [sys.executable, "-m", "pytest", *map(str, arguments)]
        if plugins is not None:
            env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
            env["PYTEST_PLUGINS"] = ",".join(["pytest_vlm.plugin", *plugins])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.path, env=env, **pipes, **popen)

    def pytest(self, *arguments, **how):
        with self.start(*arguments, **how) as process:
            try:
                output, _ = process.communicate(timeout=120)
            finally:
                process.kill()
        return Ran(process.returncode, output)

    def echo(self, *arguments, **how):
        return self.pytest("--vlm-backend=python:echo:answer", "--vlm-out=out", *arguments, **how)

    def calls(self):
        """The prompts that the pipeline was given, without warm-ups."""
        file = self.path / "calls.txt"
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        return [line for line in lines if "warm-up" not in line]

    def run(self):
        return read_run(self.out)

    def records(self, phase="measure"):
        return [record for record in self.run().records if record.phase == phase]

    def summary(self):
        return json.loads((self.out / "summary.json").read_bytes())

    def junit(self, name="junit.xml"):
        """Each case's name, and `passed`, `failure`, `error` or `skipped`."""
        cases = ElementTree.parse(self.path / name).iter("testcase")
        kinds = ("failure", "error", "skipped")
        return {
            case.get("name"): next((k for k in kinds if case.find(k) is not None), "passed")
            for case in cases
        }


def right(task_id, **fields):
    return {"id": str(task_id), "prompt": f"{task_id} say yes", "expected": "yes", **fields}


def wrong(task_id, **fields):
    return {"id": str(task_id), "prompt": f"{task_id} say no", "expected": "yes", **fields}


def failing(task_id, **fields):
    return {"id": str(task_id), "prompt": f"{task_id} fail yes", "expected": "yes", **fields}
