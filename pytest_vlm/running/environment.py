"""The machine, libraries and code that a run was made with."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from pytest_vlm import __version__
from pytest_vlm.core.libraries import (
    MODEL_LIBRARIES,
    OTHER_LIBRARIES,
    PICTURE_LIBRARIES,
    library_versions,
)
from pytest_vlm.records import Environment
from pytest_vlm.records.reader import file_sha256


def describe_environment(root: Path, local: bool, code: dict[str, str]) -> Environment:
    names = PICTURE_LIBRARIES + OTHER_LIBRARIES + (MODEL_LIBRARIES if local else ())
    ours = {"python": platform.python_version(), "pytest-vlm": __version__}
    return Environment(
        hardware=_hardware(), libraries=ours | library_versions(names), git=_git(root), code=code
    )


def project_code(root: Path) -> dict[str, str]:
    """The digests of the modules imported so far that lie in the project and aren't installed."""
    files = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    paths = (Path(file) for file in files if file and file.startswith(f"{root}{os.sep}"))
    installed = {"site-packages", "pytest_vlm", "bin"}
    return code_digests((p for p in paths if not installed & set(p.relative_to(root).parts)), root)


def code_digests(paths: Iterable[Path], root: Path) -> dict[str, str]:
    inside = (path for path in sorted(paths) if path.is_file() and path.is_relative_to(root))
    return {path.relative_to(root).as_posix(): file_sha256(path) for path in inside}


def _hardware() -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _processor(),
        "cores": os.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
    }


def _processor() -> str:
    if sys.platform == "darwin":
        return _output("sysctl", "-n", "machdep.cpu.brand_string").strip()
    with suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _git(root: Path) -> dict[str, Any] | None:
    status = ("status", "--porcelain=v2", "--branch", "--untracked-files=no")
    lines = _output("git", "--no-optional-locks", "-C", str(root), *status).splitlines()
    if not lines:
        return None
    return {"commit": lines[0].split()[-1], "dirty": any(line[0] != "#" for line in lines)}


def _output(*command: str) -> str:
    """What a program prints, or nothing if it is missing."""
    try:
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=10
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
