"""Setting up a folder for pytest-vlm. Files are made or added to, never replaced."""

import tomllib
from pathlib import Path

from pytest_vlm.core.errors import UsageError
from pytest_vlm.operations.templates import template
from pytest_vlm.tasks import find_task_files
from pytest_vlm.tasks.generator.bundle import Bundle
from pytest_vlm.tasks.generator.canvas import SANS
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.families import ocr, receipts, spatial

WORKFLOW = ".github/workflows/vlm.yml"
IGNORED = ("reports/runs/", ".pytest_cache/")
OWN_ROOT = "\n[tool.pytest.ini_options]  # makes this folder pytest's rootdir\n"


def init_project(folder: Path, github: bool = False) -> dict[str, str]:
    """What was done to each path: `created`, `appended` or `kept`."""
    # All is read before anything is written, so that a refusal leaves the folder as it was.
    additions = {"pyproject.toml": _settings(folder), ".gitignore": _ignore_lines(folder)}
    if github:
        additions[WORKFLOW] = "" if (folder / WORKFLOW).exists() else template("workflow.yml")
    done = {"tasks/": _add_tasks(folder / "tasks")}
    return done | {name: _append(folder / name, text) for name, text in additions.items()}


def _add_tasks(folder: Path) -> str:
    dealer, bundle = Dealer("init"), Bundle()
    bundle.add("ocr", [ocr.poster(dealer, "easy", SANS)])
    bundle.add("spatial", [spatial.arrangement(dealer, "easy", rows=2, columns=2)])
    bundle.add("receipts", [receipts.receipt(dealer, "easy", items=2)])
    # Samples among a project's own tasks would change its scores.
    if bundle.taken(folder) or (folder.is_dir() and find_task_files([folder])):
        return "kept"
    bundle.write(folder)
    return "created"


def _settings(folder: Path) -> str:
    path, settings = folder / "pyproject.toml", template("config.toml")
    if not any(folder.glob("[!.]*")):  # elsewhere, this could hide the project's pytest settings
        return settings + OWN_ROOT
    present = _read(path)
    try:
        if "pytest-vlm" in tomllib.loads(present).get("tool", {}):
            return ""
        tomllib.loads(f"{present}\n{settings}")
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} can't take a [tool.pytest-vlm] table: {error}") from error
    return settings


def _ignore_lines(folder: Path) -> str:
    present = {line.strip().strip("/") for line in _read(folder / ".gitignore").splitlines()}
    return "".join(f"{line}\n" for line in IGNORED if line.strip("/") not in present)


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8: save it as UTF-8 and run init again") from error


def _append(path: Path, text: str) -> str:
    if not text:
        return "kept"
    present = _read(path)
    gap = "" if not present else "\n" if present.endswith("\n") else "\n\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="\r\n" if "\r\n" in present else "\n") as file:
        file.write(gap + text)
    return "appended" if present else "created"
