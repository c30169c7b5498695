from pathlib import Path

from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.scoring import Scorers, builtin
from pytest_vlm.tasks import find_task_files, load_tasks

SHIPPED = Path(__file__).parents[3] / "tasks"
SCORERS = Scorers(hooks_from(builtin))


def load(folder):
    files = load_tasks(find_task_files([folder]), folder, SCORERS)
    return {file.path.stem: file.tasks for file in files}


def contents(folder, pattern="**/*.*"):
    """Each file's text. Media's bytes vary with FreeType and the encoders, so only names count."""
    return {
        path.relative_to(folder).as_posix(): (
            None if path.suffix in (".png", ".jpg", ".mp4") else path.read_text(encoding="utf-8")
        )
        for path in folder.glob(pattern)
        if path.is_file()
    }
