"""Writing a baseline file."""

from pathlib import Path

from pytest_vlm.analysis.answers import by_candidate
from pytest_vlm.analysis.baseline import MARK, encode_baseline
from pytest_vlm.analysis.wording import count
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.operations.deriving import read_source
from pytest_vlm.records.layout import BASELINE
from pytest_vlm.report.text import one_line


def write_baseline(path: Path, out: Path) -> list[str]:
    """Returns warnings about what makes it a weak one."""
    run = read_source(path)
    content = encode_baseline(run)
    if out.is_dir():
        raise UsageError(f"{out} is a folder: give --out a file's name, such as baseline.json.")
    if is_run_folder(out.parent) and out.name == BASELINE:
        raise UsageError(f"{out} holds what that run is judged against: give --out another name.")
    # A file that a merge conflict has damaged is still a baseline, and due to be replaced.
    if out.is_file() and out.stat().st_size and MARK.encode() not in out.read_bytes():
        raise UsageError(f"{out} exists and is no baseline: give --out another name.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)

    warnings = []
    for name, its in by_candidate(run).items():
        if its.entry.kind == "mock":
            warnings.append(f"{name} is a mock, which says nothing about a model.")
        if errors := len(its.measured) - len(its.answered):
            warnings.append(
                f"{name} has {count(errors, 'error')}, so the bar is too low: "
                "--vlm-resume --vlm-retry-errors asks them again."
            )
    if run.manifest.subset or len(run.tasks) < run.manifest.population:
        warnings.append("This is only part of a run: the other tasks won't be guarded.")
    return list(map(one_line, warnings))
