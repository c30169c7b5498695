"""The options and the output of the commands that make one run from others."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from pytest_vlm.cli.common import ConfigOption, show

if TYPE_CHECKING:
    from pytest_vlm.analysis import Summary
    from pytest_vlm.operations.deriving import Deriving
    from pytest_vlm.records import Run


def _option(name: str, about: str, *short: str, metavar: str | None = None) -> Any:
    """It may be spelled as in pytest, too."""
    return Option(f"--{name}", *short, f"--vlm-{name}", help=about, metavar=metavar)


def _deriving(
    out: Annotated[
        Path | None, _option("out", "The new folder. Default: under reports/runs/.", "-o")
    ] = None,
    gate: Annotated[
        list[str] | None, _option("gate", "One more gate. May be repeated.", metavar="EXPR")
    ] = None,
    fail_under: Annotated[
        float | None, _option("fail-under", "The gate score>=X.", metavar="X")
    ] = None,
    baseline: Annotated[
        Path | None, _option("baseline", "A run or baseline file to judge against.")
    ] = None,
    require: Annotated[
        Literal["all", "any"] | None, _option("require", "Which candidates must pass the gates.")
    ] = None,
    tolerance: Annotated[
        float | None, _option("tolerance", "The score that a cheaper candidate may give up.")
    ] = None,
    report: Annotated[bool, _option("report", "Write report.html and the exports too.")] = False,
    overwrite: Annotated[bool, _option("overwrite", "Replace a run in that folder.")] = False,
    config: ConfigOption = None,
) -> "Deriving":
    from pytest_vlm.operations.deriving import Deriving
    from pytest_vlm.running import Project

    floor = [] if fail_under is None else [f"score>={fail_under}"]
    return Deriving(
        project=Project.open(config),
        gates=[*(gate or ()), *floor],
        baseline=baseline,
        require=require,
        tolerance=tolerance,
        out=out,
        overwrite=overwrite,
        report=report,
    )


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options above, which reach it together as its first argument."""
    _, *own = signature(command).parameters.values()
    shared = signature(_deriving).parameters

    def whole(**given: Any) -> None:
        command(_deriving(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    whole.__doc__ = command.__doc__
    whole.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    whole.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return whole


def show_results(run: "Run", summary: "Summary") -> None:
    from pytest_vlm.report import terminal_summary
    from pytest_vlm.report.text import one_line

    show((one_line(note), "") for note in run.manifest.notes)
    show(terminal_summary(run, summary, get_terminal_size((100, 24)).columns))
    if run.path:
        show([(f"Written to {run.path}", "")])
