"""The options and the output of the commands that make one run from others."""

from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pytest_vlm.cli.common import show

if TYPE_CHECKING:
    from pytest_vlm.analysis import Summary
    from pytest_vlm.records import Run

GateOption = Annotated[
    list[str] | None,
    typer.Option("--gate", "--vlm-gate", metavar="EXPR", help="One more gate. May be repeated."),
]
FailUnderOption = Annotated[
    float | None,
    typer.Option("--fail-under", "--vlm-fail-under", metavar="X", help="The gate score>=X."),
]
BaselineOption = Annotated[
    Path | None,
    typer.Option("--baseline", "--vlm-baseline", help="A run or baseline file to judge against."),
]
RequireOption = Annotated[
    Literal["all", "any"] | None,
    typer.Option("--require", "--vlm-require", help="Which candidates must pass the gates."),
]
ToleranceOption = Annotated[
    float | None,
    typer.Option(
        "--tolerance", "--vlm-tolerance", help="The score that a cheaper candidate may give up."
    ),
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", "-o", "--vlm-out", help="The new folder. Default: under reports/runs/."),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", "--vlm-overwrite", help="Replace a run in that folder.")
]
ReportOption = Annotated[
    bool, typer.Option("--report", "--vlm-report", help="Write report.html and the exports too.")
]


def show_results(run: "Run", summary: "Summary") -> None:
    from pytest_vlm.report import terminal_summary
    from pytest_vlm.report.text import one_line, printable

    show((one_line(note), "") for note in run.manifest.notes)
    show(terminal_summary(run, summary, get_terminal_size((100, 24)).columns))
    for gate in summary.gates:
        if gate.met is False and (particulars := gate.message.splitlines()[1:]):
            lines = [f"{gate.name}:", *(f"  {line}" for line in particulars)]
            show((printable(line), "") for line in lines)
    if run.path:
        show([(f"Written to {run.path}", "")])
