"""Scenes as task files and media, held until it is known that nothing is in their way."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pytest_vlm.core.errors import UsageError
from pytest_vlm.tasks import write_tasks
from pytest_vlm.tasks.generator.scene import Question, Scene

Line = dict[str, Any]


class Bundle:
    def __init__(self) -> None:
        self.tasks: dict[str, list[Line]] = {}
        self.files: dict[str, bytes] = {}
        """Both by their path in the folder."""

    def add(self, family: str, scenes: Iterable[Scene]) -> list[Line]:
        lines = self.tasks.setdefault(f"{family}.jsonl", [])
        seen: Counter[str] = Counter()
        for scene in scenes:
            seen[scene.kind] += 1
            name = f"{scene.kind}-{seen[scene.kind]}"
            media = self._add_media(name, scene)
            for question in scene.questions:
                line = {
                    "id": f"{name}-{question.name}" if question.name else name,
                    "prompt": question.prompt,
                    "media": media,
                    "options": list(question.options),
                    "expected": question.expected,
                    "scoring": self._add_schema(scene.kind, question),
                    "tags": [family, *scene.tags, scene.level, *question.tags],
                }
                lines.append({key: value for key, value in line.items() if value not in ([], {})})
        return lines

    def taken(self, folder: Path) -> list[Path]:
        """The files that writing would replace."""
        return [path for name in (*self.tasks, *self.files) if (path := folder / name).exists()]

    def write(self, folder: Path, overwrite: bool = False) -> None:
        if not overwrite and (taken := self.taken(folder)):
            raise UsageError(f"{taken[0]} exists: name another folder with --out, or --overwrite")
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        for name, lines in self.tasks.items():
            write_tasks(folder / name, _with_defaults(lines))

    def _add_media(self, name: str, scene: Scene) -> list[str]:
        letters = "abcdefgh" if len(scene.media) > 1 else [""]
        files = {
            f"media/{name}{letter}{file.suffix}": file.content
            for letter, file in zip(letters, scene.media, strict=False)
        }
        self.files |= files
        return list(files)

    def _add_schema(self, kind: str, question: Question) -> dict[str, Any]:
        """The question's scoring, with its schema moved to a file."""
        if "schema" not in question.scoring:
            return question.scoring
        name = f"{kind}.schema.json"
        self.files[name] = (json.dumps(question.scoring["schema"], indent=2) + "\n").encode()
        return question.scoring | {"schema": name}


def _with_defaults(lines: list[Line]) -> list[Line]:
    """What all the lines share, said once above them."""
    shared = {
        key: lines[0][key]
        for key in ("prompt", "scoring")
        if key in lines[0] and all(line.get(key) == lines[0][key] for line in lines)
    }
    rest = [{key: value for key, value in line.items() if key not in shared} for line in lines]
    return [{"defaults": shared}, *rest] if shared else rest
