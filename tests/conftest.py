import os
import sys
from pathlib import Path

import pytest

from tests.workspace import Workspace


@pytest.fixture(scope="session")
def shared_data():
    """Public data that the project doesn't ship: oml/, exif/ and jsonlogic/."""
    folder = os.environ.get("PYTEST_VLM_DATA")
    if not folder:
        pytest.skip("PYTEST_VLM_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty project that is the working directory. Modules imported from it are forgotten."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Workspace(tmp_path)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
