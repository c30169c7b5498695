import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Public data that the project doesn't ship: oml/, exif/ and jsonlogic/."""
    folder = os.environ.get("PYTEST_VLM_DATA")
    if not folder:
        pytest.skip("PYTEST_VLM_DATA is not set")
    return Path(folder).resolve()
