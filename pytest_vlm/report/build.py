"""Writing a report's files. They depend on the run folder alone, so they rebuild byte for byte."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import msgspec

from pytest_vlm.analysis import Summary
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.records import Run, write_summary
from pytest_vlm.records.build import built_files
from pytest_vlm.records.layout import BUILD, SUMMARY
from pytest_vlm.report import standing
from pytest_vlm.report.charts import NAMES
from pytest_vlm.report.markdown import markdown
from pytest_vlm.report.outline import Outline, outline
from pytest_vlm.report.page import page
from pytest_vlm.report.sheets import attempts_csv, candidates_csv

EXPORTS = (
    "report.html",
    "report.md",
    SUMMARY,
    "candidates.csv",
    "attempts.csv",
    "comparison.png",
    *(f"charts/{name}.svg" for name in NAMES),
    BUILD,
)
"""All that `write_report` can make. A chart with no data is left out."""
_CHARTS_IN_PNG = 6


def write_report(
    run: Run, summary: Summary, hooks: Hooks, folder: Path | None = None, media: bool = True
) -> list[Path]:
    """Write every export into `folder`, by default the run's own. report.html comes first."""
    if (folder := folder or run.path) is None:
        raise UsageError("this run has no folder: name one to write the report into")
    if is_run_folder(folder) and run.path and not folder.samefile(run.path):
        raise UsageError(f"{folder} holds another run: choose a new folder for the report")
    content = outline(run, summary, hooks)
    digests = {}
    try:
        for name, data in _files(content, media):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            digests[name] = sha256(data).hexdigest()
        write_summary(folder, summary)
        digests[SUMMARY] = sha256((folder / SUMMARY).read_bytes()).hexdigest()
        for name in _built_before(folder) - set(digests):  # such a chart would now mislead
            (folder / name).unlink(missing_ok=True)
        build = {"records_sha256": run.manifest.records_sha256, "files": digests}
        (folder / BUILD).write_bytes(msgspec.json.format(msgspec.json.encode(build)) + b"\n")
    except OSError as error:
        raise UsageError(f"can't write the report into {folder}: {error}") from error
    return [folder / name for name in (*digests, BUILD)]


def _built_before(folder: Path) -> set[str]:
    try:
        return set(EXPORTS) & set(built_files(folder))
    except ValueError:
        return set()


def _files(content: Outline, media: bool) -> Iterator[tuple[str, bytes]]:
    from pytest_vlm.report.charts.render import comparison_png, svg_file

    run, summary = content.run, content.summary
    yield "report.html", page(content, media).encode()
    yield "report.md", markdown(content).encode()
    yield "candidates.csv", candidates_csv(summary)
    yield "attempts.csv", attempts_csv(run)
    small_print = " ".join([f"{standing.scope(run, summary)}.", *standing.caveats(run, summary)])
    yield (
        "comparison.png",
        comparison_png(content.charts[:_CHARTS_IN_PNG], summary.verdict, small_print),
    )
    for chart in content.charts:
        # A file travels without the page, so it carries the run's caveats itself.
        noted = replace(chart, note=" ".join([chart.note, *summary.notes]))
        yield f"charts/{chart.name}.svg", svg_file(noted)
