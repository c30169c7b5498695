"""The web application: its routes, its limits, and how its errors read."""

import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from pytest_vlm.core.errors import VlmError
from pytest_vlm.running import Project
from pytest_vlm.studio.guard import Guard
from pytest_vlm.studio.routes import ask, pages, progress, reports, reviews, runs, tasks, uploads
from pytest_vlm.studio.workbench import Workbench

MAX_JSON_BYTES = 4 * 2**20


def create_app(project: Project, config: Path | None = None) -> FastAPI:
    """`config` is the file that `project` was opened with, for the runs that Studio starts."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.bench = Workbench(project, config)
        # Charts take a while to import: after the first page, and before the first report.
        warming = threading.Timer(1, import_module, ["pytest_vlm.report.charts.render"])
        warming.start()
        try:
            yield
        finally:
            warming.cancel()
            await app.state.bench.close()

    app = FastAPI(
        title="pytest-vlm Studio",
        version=version("pytest-vlm"),
        description='The API behind the page. An error is `{"detail": "what, and the remedy"}`.',
        lifespan=lifespan,
        max_body_size=MAX_JSON_BYTES,
        # Both of FastAPI's documentation pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={VlmError: _refused, OSError: _disk, RequestValidationError: _invalid},
    )
    app.add_middleware(Guard)
    for module in (pages, uploads, ask, tasks, runs, progress, reports, reviews):
        app.include_router(module.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    return app


async def _refused(request: Request, error: VlmError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status_code=400)


async def _disk(request: Request, error: OSError) -> JSONResponse:
    detail = f"{error.filename or 'A file'}: {error.strerror or error}"
    return JSONResponse({"detail": detail}, status_code=500)


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    problems = (f"{'.'.join(map(str, each['loc'][1:]))}: {each['msg']}" for each in error.errors())
    return JSONResponse({"detail": "\n".join(problems)}, status_code=422)
