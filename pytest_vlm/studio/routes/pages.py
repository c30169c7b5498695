"""The page itself, what it shares with the report, and what it may offer."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel

from pytest_vlm.backends.local import PRESETS
from pytest_vlm.core.errors import missing_extra
from pytest_vlm.report import method_html, stylesheet
from pytest_vlm.studio.question import DESCRIBE, MAX_MEDIA
from pytest_vlm.studio.uploads import MAX_FILE_BYTES
from pytest_vlm.studio.workbench import Bench

STATIC = Path(__file__).parent.parent / "static"

router = APIRouter(tags=["project"])


class Offer(BaseModel):
    """A candidate's name and kind. Its settings stay here, since they may hold a key."""

    name: str
    kind: str
    preset: bool
    unavailable: str | None


class ProjectView(BaseModel):
    candidates: list[Offer]
    task_files: list[str]
    task_folders: list[str]
    runs_folder: str
    describe: str = DESCRIBE
    max_media: int = MAX_MEDIA
    max_upload_bytes: int = MAX_FILE_BYTES


@router.get("/", include_in_schema=False)
def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@router.get("/report.css", include_in_schema=False)
def report_styles() -> Response:
    return Response(stylesheet(), media_type="text/css")


@router.get("/api/method", response_class=HTMLResponse)
def method() -> str:
    """What is measured and what isn't, as a fragment of HTML."""
    return method_html()


@router.get("/api/project")
def project(bench: Bench) -> ProjectView:
    """The candidates that may be asked, and the task files that may be run."""
    bounds, configured = bench.bounds, bench.project.config.candidates

    def offer(name: str) -> Offer:
        kind = bounds.kind(name)
        lacking = kind == "local" and not find_spec("transformers")
        return Offer(
            name=name,
            kind=kind,
            preset=name in PRESETS and name not in configured,
            unavailable=missing_extra("local", "A local model") if lacking else None,
        )

    return ProjectView(
        candidates=[offer(name) for name in bounds.candidate_names()],
        task_files=list(bounds.task_files()),
        task_folders=[bounds.label(folder) for folder in bounds.task_folders],
        runs_folder=bounds.label(bounds.runs_folder),
    )
