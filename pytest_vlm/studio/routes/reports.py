"""Reports and exports, built afresh from run folders."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse

from pytest_vlm.studio.guard import REPORT_HEADERS
from pytest_vlm.studio.library import DOWNLOADS
from pytest_vlm.studio.workbench import Bench

Names = Annotated[list[str], Query(alias="run", min_length=2, max_length=16)]

router = APIRouter(prefix="/api", tags=["reports"])


@router.get("/runs/{name}/report", response_class=HTMLResponse)
def report(bench: Bench, name: str) -> HTMLResponse:
    """The run's report.html, with the verdicts of a finished review."""
    return HTMLResponse(bench.library.html([name]), headers=REPORT_HEADERS)


@router.post("/runs/{name}/report", status_code=204)
def prepare(bench: Bench, name: str) -> None:
    """Build the report now, so that it opens at once, or say why it can't be built."""
    bench.library.html([name])


@router.get("/runs/{name}/exports/{file}", response_class=Response)
def export(bench: Bench, name: str, file: str) -> Response:
    """One of the files that `pytest-vlm report` writes, or all of them zipped."""
    if file not in DOWNLOADS:
        raise HTTPException(404, f"The exports are {', '.join(DOWNLOADS)}")
    content, disposition = bench.library.exports(name)[file], f'attachment; filename="{file}"'
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


@router.post("/comparison", status_code=204)
def prepare_comparison(bench: Bench, names: Names) -> None:
    """Build the comparison now, or say why these runs can't be compared."""
    bench.library.html(names)


@router.get("/comparison", response_class=HTMLResponse)
def comparison(bench: Bench, names: Names) -> HTMLResponse:
    """Several runs in one report, as `pytest-vlm compare` gives it."""
    return HTMLResponse(bench.library.html(names), headers=REPORT_HEADERS)
