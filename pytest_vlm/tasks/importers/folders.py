"""Media with an answer file each, or in a folder per class -> a table."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import TaskError, UsageError
from pytest_vlm.media.locate import loose
from pytest_vlm.tasks.importers.columns import is_a_row
from pytest_vlm.tasks.importers.delimited import decoding
from pytest_vlm.tasks.importers.finder import Finder
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.table import Row, Table, refuse_any, some

MAX_SIDECAR_BYTES = 10_000_000

_FILING = re.compile(
    r"(?:19|20)\d\d(?:[-_. ]?\d\d){0,2}"
    r"|train(?:ing)?|test|val(?:id(?:ation)?)?|(?:batch|part)\W?_?\d+",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(r"\b(?:describe|caption|transcribe|summari[sz]e|explain|extract)\b", re.I)
_CHOOSES = re.compile(r"\b(?:which|classify|category|what (?!(?:is|are|do|does|can)\b)\w)", re.I)


def sidecars_of(finder: Finder) -> dict[Path, Path]:
    """For a.jpg: a.json, a.jpg.json or a.txt, beside it or else the only one of that name."""
    beside: dict[tuple[Path, str], Path] = {}
    anywhere: dict[str, list[Path]] = defaultdict(list)
    stems: dict[str, int] = defaultdict(int)
    for path in finder.files:
        if path.suffix.lower() in (".json", ".txt"):
            beside[path.parent, loose(path.name)] = path
            anywhere[loose(path.name)].append(path)
    for media in finder.media:
        stems[loose(media.stem)] += 1
    pairs = {}
    for media in finder.media:
        names = [loose(n + end) for end in (".json", ".txt") for n in (media.name, media.stem)]
        found = [beside[media.parent, name] for name in names if (media.parent, name) in beside]
        if stems[loose(media.stem)] == 1:
            found += (anywhere[name][0] for name in names if len(anywhere.get(name, ())) == 1)
        if found:
            pairs[media] = found[0]
    return pairs


def read_sidecars(pairs: dict[Path, Path], finder: Finder, encoding: str) -> Table:
    rows: list[Row] = []
    problems: list[str] = []
    for media, sidecar in pairs.items():
        place = finder.label(sidecar)
        try:
            answer = _answer(sidecar, place, encoding)
        except TaskError as error:
            problems += error.problems
            continue
        items = answer if isinstance(answer, list) and answer else [answer]
        if all(isinstance(item, dict) and is_a_row(item) for item in items):
            rows += (Row(place, {**item, "file": media}) for item in items)
        else:
            column = "answer" if sidecar.suffix.lower() == ".json" else "text"
            rows.append(Row(place, {"file": media, column: answer}))
    refuse_any(problems)
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    if "answer" in columns and "text" in columns:  # both kinds of file, in one folder
        for row in rows:
            row.cells.setdefault("answer", row.cells.pop("text", None))
        columns.remove("text")
    return Table(name="the answer files", columns=columns, rows=rows, typed=True)


def _answer(sidecar: Path, place: str, encoding: str) -> Any:
    if sidecar.stat().st_size > MAX_SIDECAR_BYTES:
        raise TaskError(f"{place} is over {MAX_SIDECAR_BYTES // 10**6} MB: keep only the answer")
    with decoding(place, encoding):
        text = sidecar.read_text(encoding=encoding).strip()
    try:
        return json.loads(text) if text and sidecar.suffix.lower() == ".json" else text or None
    except json.JSONDecodeError as error:
        raise TaskError(f"{place}:{error.lineno}: not valid JSON ({error.msg}): mend it") from None
    except (RecursionError, ValueError):
        raise TaskError(f"{place} nests too deep, or has too long a number: mend it") from None


def read_classes(finder: Finder) -> Table | None:
    """Each file's class is its folder's name. A folder between, such as `test`, is a tag."""
    top = Path(os.path.commonpath({path.parent for path in finder.media}))
    filed = [path for path in finder.media if path.parent != top]
    classes = sorted({path.parent.name for path in filed})
    if len(classes) < 2:
        return None
    between = {path: path.parent.parent.relative_to(top).name for path in filed}
    rows = [
        Row(finder.label(path), {"file": path, "class": path.parent.name, "tag": between[path]})
        for path in filed
    ]
    columns = ["file", "class", "tag"] if len(set(between.values())) > 1 else ["file", "class"]
    name = f"{len(classes)} class folders"
    return Table(name=name, columns=columns, rows=rows, typed=True, classes={"class": classes})


def are_classes(names: list[str], options: ImportOptions) -> bool:
    """Whether the folders' names are the answers, or only how the pictures were filed."""
    if options.scorer:
        return options.scorer != "description"
    prompt = options.prompt or ""
    chooses = _CHOOSES.search(prompt) or all(loose(name) in loose(prompt) for name in names)
    if _DESCRIBES.search(prompt) and not chooses:
        return False
    if (chooses or not prompt) and not all(map(_FILING.fullmatch, names)):
        return True
    raise UsageError(
        f"the folders ({some(names)}) may be the answers, or only how the pictures are filed: "
        "give --scorer choice if they are the answers, or else import each by itself with --prompt"
    )


def read_bare(finder: Finder) -> Table:
    rows = [Row(finder.label(path), {"file": path}) for path in finder.media]
    return Table(name="the folder", columns=["file"], rows=rows, typed=True)
