"""Runs that Studio starts: each is the ordinary pytest, in a process of its own."""

import os
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.records import new_run_folder
from pytest_vlm.studio.bounds import Bounds

GRACE_SECONDS = 20
OUTPUT_BYTES = 8000
EXAMPLE = "example"
FROM_TERMINAL = "It was started from a terminal: to go on, repeat its command with --vlm-resume."
Budget = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class RunOrder(BaseModel):
    """What to run. Each setting is the `--vlm-` option of the same name."""

    model_config = ConfigDict(extra="forbid")

    task_files: list[str] = Field(min_length=1)
    candidates: list[str] = Field(min_length=1)
    fast: bool = False
    review: bool = False
    repetitions: int = Field(1, ge=1, le=100)
    sample: int | None = Field(None, ge=1)
    budget: Budget | None = None


class NewBudget(BaseModel):
    budget: Budget | None = Field(description="For the whole run, spent or not. Null is no limit.")


class Launch(BaseModel):
    """Kept on disk, so that a later Studio can show the command and resume the run."""

    order: RunOrder | None
    """None for the replayed example. It is checked again before a resume."""
    command: str


class Launcher:
    def __init__(self, bounds: Bounds, config: Path | None) -> None:
        self.bounds = bounds
        self.config = config
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.stopping: set[str] = set()
        self.lock = threading.Lock()

    def arguments(self, order: RunOrder | None) -> list[str]:
        if order is None:
            from pytest_vlm.operations.example import write_example

            arguments = write_example(self.bounds.scratch() / EXAMPLE)
            return [argument.replace(f"{self.bounds.root}{os.sep}", "") for argument in arguments]
        self.bounds.candidates(order.candidates)
        files = [self.bounds.label(self.bounds.task_file(label)) for label in order.task_files]
        return [
            # pytest takes `-x` for an option, and `@x` for a file of options.
            *(f"./{label}" if label[0] in "-@" else label for label in files),
            *(f"--vlm-backend={name}" for name in dict.fromkeys(order.candidates)),
            *([f"--vlm-config={self.bounds.label(self.config)}"] if self.config else []),
            *(["--vlm-fast"] if order.fast else []),
            *(["--vlm-review"] if order.review else []),
            *([f"--vlm-repetitions={order.repetitions}"] if order.repetitions > 1 else []),
            *([f"--vlm-sample={order.sample}"] if order.sample else []),
            *([f"--vlm-budget={order.budget}"] if order.budget else []),
        ]

    def start(self, order: RunOrder | None) -> str:
        with self.lock:
            self._require_idle()
            arguments = self.arguments(order)
            folder = new_run_folder(self.bounds.runs_folder)
            self._spawn(folder, order, arguments)
        return folder.name

    def resume(self, name: str, new: NewBudget | None) -> None:
        launch = self.launch(name)
        if not launch:
            raise HTTPException(409, FROM_TERMINAL)
        folder, order = self.bounds.run_path(name), launch.order
        if order and new:
            order.budget = new.budget
        with self.lock:
            self._require_idle()
            resume = ["--vlm-resume"] if is_run_folder(folder) else []
            self._spawn(folder, order, [*self.arguments(order), *resume])

    def _require_idle(self) -> None:
        if busy := [name for name in self.processes if self.alive(name)]:
            raise HTTPException(
                409, f"{busy[0]} is still running, and two runs would spoil each other's timings"
            )

    def _spawn(self, folder: Path, order: RunOrder | None, arguments: list[str]) -> None:
        name = folder.name
        arguments = [*arguments, f"--vlm-out={self.bounds.label(folder)}"]
        launch = Launch(order=order, command=command_line(arguments))
        self.bounds.scratch()
        self._file(name, "json").write_text(launch.model_dump_json(), encoding="utf-8")
        with self._file(name, "log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "pytest", *arguments],
                cwd=self.bounds.root,
                env={**os.environ, "PYTHONIOENCODING": "utf-8", "PY_COLORS": "0"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                # A group of its own: a Ctrl-C meant for Studio must reach it once, not twice.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self.stopping.discard(name)

    def stop(self, name: str) -> None:
        """Interrupt the run as Ctrl-C would, and kill it if it doesn't end."""
        if not self.alive(name):
            raise HTTPException(409, "This Studio isn't running that run")
        if name not in self.stopping:
            self.stopping.add(name)
            process = self.processes[name]
            process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
            threading.Thread(target=_see_out, args=[process], daemon=True).start()

    def close(self) -> None:
        for name, process in self.processes.items():
            with suppress(HTTPException):
                self.stop(name)
            process.wait()

    def alive(self, name: str) -> bool:
        return name in self.processes and self.processes[name].poll() is None

    def holds_device(self) -> bool:
        """Whether a run that is going has a local model, which a second one would crowd."""
        launches = [self.launch(name) for name in list(self.processes) if self.alive(name)]
        names = [name for each in launches if each and each.order for name in each.order.candidates]
        return "local" in map(self.bounds.kind, names)

    def launch(self, name: str) -> Launch | None:
        try:
            return Launch.model_validate_json(self._file(name, "json").read_bytes())
        except (OSError, ValidationError):
            return None

    def output(self, name: str) -> str | None:
        """The end of what pytest printed, in whole lines."""
        try:
            with self._file(name, "log").open("rb") as log:
                start = log.seek(max(0, log.seek(0, os.SEEK_END) - OUTPUT_BYTES))
                if start:
                    log.readline()
                return log.read().decode("utf-8", "replace").strip()
        except OSError:
            return None

    def _file(self, name: str, suffix: str) -> Path:
        return self.bounds.scratch(make=False) / f"{self.bounds.run_path(name).name}.{suffix}"


def _see_out(process: subprocess.Popen[bytes]) -> None:
    try:
        process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def command_line(arguments: list[str]) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["pytest", *arguments])
