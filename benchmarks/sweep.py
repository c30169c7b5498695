"""Every interface as a whole process, on a small input and a large one."""

import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.plugin import project, time_pytest, write_replayed
from benchmarks.rows import Row, time_process

SIZES = (20, 5000)

API = "import pytest_vlm; pytest_vlm.run('tasks.jsonl', 'replay:answers.jsonl')"
COMPARE = """
import pathlib, pytest_vlm
photos = sorted(pathlib.Path("photos").glob("*.jpg"))
pytest_vlm.compare(photos, "a dot", ["mock", "mock"], fast=True)
"""
FIXTURE = """
import pytest

@pytest.mark.parametrize("n", range({count}))
def test_ask(vlm, n):
    assert vlm.ask("What is it?", f"photos/{{n}}.jpg").text
"""


def seconds_for(folder: Path, count: int) -> Iterator[tuple[str, float]]:
    def python(*arguments: str) -> float:
        return time_process([sys.executable, *arguments], folder).seconds

    def command(*arguments: str) -> float:
        return python("-m", "pytest_vlm.cli", *arguments)

    replay = write_replayed(folder, count)
    _write_photos(folder / "photos", count)
    (folder / "test_own.py").write_text(FIXTURE.format(count=count), encoding="utf-8")
    yield "`pytest`, replayed", time_pytest(folder, *replay, "--vlm-out=run").seconds
    yield "`--vlm-resume`", time_pytest(folder, *replay, "--vlm-out=run", "--vlm-resume").seconds
    yield "the `vlm` fixture", time_pytest(folder, "test_own.py", "--vlm-backend=mock").seconds
    yield "`pytest_vlm.run`", python("-c", API)
    yield "`pytest_vlm.compare`", python("-c", COMPARE)
    for shard in "12":
        time_pytest(folder, *replay, f"--vlm-shard={shard}/2", f"--vlm-out=shard{shard}")
    for arguments in (
        "import photos --out imported.jsonl",
        "validate imported.jsonl",
        "status run",
        "verify run",
        "report run",
        "baseline run",
        "rescore run",
        "merge shard1 shard2 --out merged",
        "compare run merged",
    ):
        yield f"`{arguments.split()[0]}`", command(*arguments.split())


def _write_photos(folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(count):
        photo = Image.new("RGB", (640, 480), "navy")
        ImageDraw.Draw(photo).text((40, 40), str(number))
        photo.save(folder / f"{number}.jpg")
    rows = "".join(f"{number}.jpg,{number}\n" for number in range(count))
    (folder / "sheet.csv").write_text(f"image,answer\n{rows}", encoding="utf-8")


def sweep():
    timings: dict[str, list[str]] = {}
    for count in SIZES:
        with project() as folder:
            for name, seconds in seconds_for(folder, count):
                timings.setdefault(name, []).append(f"{seconds:.2f} s")
    for name, both in timings.items():
        yield Row(f"{name}, {SIZES[0]} / {SIZES[1]:,} tasks", "", " / ".join(both), None)
    with project() as folder:
        for name in ("init", "doctor mock", "generate"):
            timed = time_process([sys.executable, "-m", "pytest_vlm.cli", *name.split()], folder)
            yield Row(f"`{name}`", "", f"{timed.seconds:.2f} s", None)


ROWS = {"sweep": sweep}
