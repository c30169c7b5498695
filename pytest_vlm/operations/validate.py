"""Finding what would spoil a run, without a model."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from pytest_vlm.core.candidate import Asking
from pytest_vlm.core.errors import Failure, TaskError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.task import Media, Task
from pytest_vlm.media import MediaStore, path_label
from pytest_vlm.running import Project
from pytest_vlm.scoring import Scorers
from pytest_vlm.tasks import find_task_files, jsonl_files, read_tasks

_CONFTEST = "this command doesn't load conftest.py: name your scorer's module in `plugins`"


class Validation(Struct, frozen=True):
    files: int
    tasks: int
    media: int
    problems: list[str]
    """Each is `FILE:LINE: what and how to fix`, in the order of the files."""
    notes: list[str]
    """What may be meant, and is worth a look."""


class _Decoded(Struct, frozen=True):
    key: str
    frame: Frame


def validate(project: Project, paths: Sequence[Path] = ()) -> Validation:
    paths = paths or [path for path in project.task_paths if path.exists()]
    found = find_task_files(paths)
    files, problems = read_tasks(found, project.root, project.scorers, Path.cwd())
    tasks = [task for file in files for task in file.tasks]
    if not tasks and not problems:
        places = ", ".join(
            path_label(p.absolute(), project.root) for p in paths or project.task_paths
        )
        raise TaskError(f"no tasks in {places}: name a .jsonl task file, or run `pytest-vlm init`")

    notes = list(_passed_over(paths, found, project.root))
    notes += (f"{file.name}: the file is empty" for file in files if not file.digest.size)
    if any("unknown scoring type" in problem and "one of" in problem for problem in problems):
        notes.append(_CONFTEST)
    media = _decode_all(tasks, project.config)
    firsts: dict[object, Task] = {}
    for task in tasks:
        results = [media[each] for each in task.media]
        shown = [result for result in results if isinstance(result, _Decoded)]
        faults = [result for result in results if isinstance(result, str)]
        if not faults:
            question = project.scorers.question(task)
            asked = (" ".join(question.split()), task.system, *(each.key for each in shown))
            faults += _duplicate(task, firsts.setdefault(asked, task))
            faults += _unreachable(task, project.scorers, shown[0].frame if shown else None)
        problems += (f"{task.file}:{task.line}: {fault}" for fault in faults)
    if unscored := [task for task in tasks if not task.scoring and not task.rubric]:
        notes.append(
            f"{unscored[0].file}:{unscored[0].line}: no `expected`, so it is timed but not scored"
            + (f" (and {len(unscored) - 1} more like it)" if unscored[1:] else "")
        )
    return Validation(len(found), len(tasks), len(media), sorted(problems, key=_place), notes)


def _passed_over(paths: Sequence[Path], found: Sequence[Path], root: Path) -> Iterator[str]:
    taken = {path.resolve() for path in found}
    for folder in filter(Path.is_dir, paths):
        for path in jsonl_files(folder):
            if path.resolve() not in taken:
                yield f"{path_label(path.absolute(), root)}: left alone, as no line is like a task"


def _decode_all(tasks: Sequence[Task], asking: Asking) -> Mapping[Media, _Decoded | str]:
    """Every pixel, as a backend would get it. The decoders let other threads run meanwhile."""
    media = list(dict.fromkeys(each for task in tasks for each in task.media))

    def decode(each: Media) -> _Decoded | str:
        try:
            visual = store.prepare(each, asking)
            for picture in visual.pictures:
                picture.image()
        except Failure as failure:
            return str(failure)
        first = visual.pictures[0]
        return _Decoded(visual.key, Frame(*first.source_size, *first.size))

    with MediaStore() as store, ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(media, pool.map(decode, media), strict=True))


def _duplicate(task: Task, first: Task) -> Iterator[str]:
    if first is task:
        return
    same = f"a duplicate of {first.file}:{first.line}, with the same question and media"
    if task.scoring != first.scoring:
        return  # one answer, scored in two ways
    if task.expected != first.expected:
        yield f"{same} but another `expected`: mend the wrong one"
    else:
        yield f"{same}: remove one, or it counts twice"


def _unreachable(task: Task, scorers: Scorers, frame: Frame | None) -> Iterator[str]:
    """Why even the right answer would not score 1."""
    if task.scoring.get("type") == "box":
        if frame is None and task.scoring.get("scale"):
            yield "`scale` needs the size of a picture: give the task `media`"
        if frame and (task.expected[2] > frame.width + 1 or task.expected[3] > frame.height + 1):
            yield (
                f"the expected box lies outside the {frame.width}x{frame.height} picture: "
                "give it in pixels of the upright picture"
            )
    if len(set(task.options)) < len(task.options):
        yield "two `options` are the same: make each one different"
    if (response := scorers.ideal_response(task, frame)) is None:
        return
    try:
        score = scorers.score(task, Reply(response, frame=frame))
    except Failure as failure:
        yield str(failure)
        return
    if score.value is not None and score.value < 1:
        reason = score.details.get("reason", "")
        yield (
            f"its own expected answer scores {score.value:.2f}, not 1: "
            f"mend `expected` or `scoring`. {reason}"
        ).rstrip()
    elif broken := score.details.get("broken_rules"):
        yield (
            f"its own expected answer fails the rule {broken[0]['id']!r} ({broken[0]['reason']}): "
            "mend `expected` or the rule"
        )


def _place(problem: str) -> tuple[str, int]:
    file, _, line = problem.partition(": ")[0].rpartition(":")
    return (file, int(line)) if line.isdecimal() else (line, 0)
