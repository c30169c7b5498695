from io import BytesIO

import pytest
from PIL import Image

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.scoring import Scorers, builtin
from pytest_vlm.tasks import load_tasks
from pytest_vlm.tasks.importers import ImportOptions, import_tasks


@pytest.fixture(scope="session")
def pictures():
    """Three different PNGs."""
    files = [BytesIO() for _ in range(3)]
    for file, colour in zip(files, ("red", "green", "blue"), strict=True):
        Image.new("RGB", (8, 8), colour).save(file, "PNG")
    return [file.getvalue() for file in files]


@pytest.fixture
def write(tmp_path, pictures):
    """Write files under tmp_path/data: pictures by their names, others as name=content."""

    def write(*names, **contents):
        for name, content in {**dict.fromkeys(names, pictures[0]), **contents}.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data"

    return write


@pytest.fixture
def imported(tmp_path):
    """The tasks of an import, as a run loads them. Each one's own answer must score 1."""
    scorers = Scorers(hooks_from(builtin))

    def imported(source, **options):
        result = import_tasks(source, tmp_path / "tasks", scorers, ImportOptions(**options))
        imported.notes = "\n".join(result.notes)
        (file,) = load_tasks([result.path], tmp_path, scorers)
        for task in file.tasks:
            if (ideal := scorers.ideal_response(task)) is not None:
                assert scorers.score(task, Reply(ideal)).value == 1
        return file.tasks

    imported.score = lambda task, text: scorers.score(task, Reply(text)).value
    return imported
