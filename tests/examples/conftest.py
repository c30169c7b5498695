import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = {"python": [], "pytest": ["-m", "pytest"], "pytest-vlm": ["-m", "pytest_vlm.cli"]}


class Example:
    """A copy of one of examples/, run by the commands in its README."""

    def __init__(self, name, place):
        self.folder = place / "examples" / name
        made = shutil.ignore_patterns(".*", "reports", "adapter", "training", "__pycache__")
        shutil.copytree(ROOT / "examples" / name, self.folder, ignore=made)
        shutil.copytree(ROOT / "tasks", place / "tasks")
        self.commands = re.search(r"```sh\n(.*?)```", self.read("README.md"), re.S)[1].splitlines()

    def read(self, pattern):
        return max(self.folder.glob(pattern)).read_text(encoding="utf-8")

    def run(self, *commands, exit_code=0):
        for command in commands or self.commands:
            program, *arguments = shlex.split(command)
            done = subprocess.run(
                [sys.executable, "-X", "utf8", *PROGRAMS[program], *arguments],
                cwd=self.folder,
                capture_output=True,
                encoding="utf-8",
            )
            assert done.returncode == exit_code, done.stdout + done.stderr
        return done.stdout

    def summary(self):
        return json.loads(self.read("reports/runs/*/summary.json"))


@pytest.fixture
def example(tmp_path):
    return lambda name: Example(name, tmp_path)
