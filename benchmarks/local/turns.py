"""A pytest plugin that has the plain loop answer each task just before pytest-vlm does.

A machine's speed drifts by more than the difference that is looked for, so the two take turns.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

LOOP_VARIABLE = "PLAIN_LOOP"


class Turns:
    def __init__(self, command: list[str]) -> None:
        lines = Path("tasks.jsonl").read_text(encoding="utf-8").splitlines()
        self.lines = {json.loads(line)["id"]: line for line in lines}
        pipe = subprocess.PIPE
        self.loop = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")

    def pytest_vlm_attempt_start(self, request) -> None:
        print(self.lines[request.task_id], file=self.loop.stdin, flush=True)
        self.loop.stdout.readline()

    def pytest_unconfigure(self) -> None:
        self.loop.communicate()


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Turns(json.loads(os.environ[LOOP_VARIABLE])))
