import shutil

import pytest

from tests.browser import browser, new_page, page  # noqa: F401
from tests.scripted_server import ScriptedServer
from tests.studio.harness import Model, Studio


@pytest.fixture(scope="package")
def server():
    with ScriptedServer(Model()) as scripted:
        yield scripted


@pytest.fixture(scope="package")
def serving(tmp_path_factory, server):
    pytest.importorskip("fastapi")
    studio = Studio(tmp_path_factory.mktemp("outside") / "project", server.backend)
    studio.start()
    yield studio
    studio.stop()


@pytest.fixture
def model(server):
    server.script.reset()
    server.requests.clear()
    return server.script


@pytest.fixture
def studio(serving, model):
    """One Studio serves every test, each time on a project with no tasks and no runs."""
    yield serving
    for run in serving.get("/api/runs").json:
        if serving.post(f"/api/runs/{run['name']}/stop").status == 200:
            serving.ended(run["name"])
    for path in [*serving.runs.glob("[!.]*"), *(serving.root / "tasks").iterdir()]:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for path in serving.runs.glob(".studio/*.json"):
        path.unlink()
