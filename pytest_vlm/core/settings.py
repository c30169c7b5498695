"""The configuration: `[tool.pytest-vlm]` in pyproject.toml, and a file named by the user."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Struct

from pytest_vlm.core.candidate import Asking, Candidate, Price
from pytest_vlm.core.errors import UsageError, suggest

S = TypeVar("S", bound=Struct)
_LISTS = ("task_paths", "plugins", "gates", "provider_order")
_TYPE_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a [list]",
    "object": "a table",
}


class Config(Asking, frozen=True, kw_only=True):
    task_paths: tuple[str, ...] = ("tasks",)
    plugins: tuple[str, ...] = ()
    gates: tuple[str, ...] = ()
    require: str | None = None
    tolerance: float | None = None
    judge: str | None = None
    rubric: str | None = None
    candidates: dict[str, Any] = msgspec.field(default_factory=dict)
    """Candidates by name, once loaded."""

    def candidate(self, fields: Mapping[str, Any], place: Callable[[str], str]) -> Candidate:
        """A candidate with these fields, over the settings that hold for all."""
        shared = {name: getattr(self, name) for name in Asking.__struct_fields__}
        own = checked(fields, Candidate, place)
        merged = {name: value for name, value in shared.items() if name not in fields}
        merged["parameters"] = self.parameters | own.parameters
        candidate = msgspec.structs.replace(own, **merged)
        if candidate.prompt is not None and "{prompt}" not in candidate.prompt:
            raise UsageError(
                f"{place('prompt')}: `prompt` is a template around each task's question: "
                "put {prompt} where the question goes"
            )
        return candidate


class Settings(Struct, frozen=True):
    config: Config
    folders: dict[str, Path]
    """Where relative paths start, for `task_paths`, `plugins` and each `candidates.NAME`."""


def checked(fields: Mapping[str, Any], kind: type[S], place: Callable[[str], str]) -> S:
    """`fields` as a struct, or an error that begins with the place of the field at fault."""
    fields = {
        name: [value] if name in _LISTS and isinstance(value, str) else value
        for name, value in fields.items()
    }
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        what, _, where = str(error).partition(" - at `$.")
    name = re.split(r"[.\[`]", where)[0]
    if unknown := re.match(r"Object contains unknown field `(.*)`", what):
        known = (Price if name == "price" else kind).__struct_fields__
        what = f"unknown setting '{unknown[1]}': {suggest(unknown[1], known)}"
        raise UsageError(f"{place(unknown[1])}: {what}")
    if not name:
        raise UsageError(f"{place('')}: {what.removeprefix('Object ')}: add it")
    what = re.sub(r", got `\w+`| \| null", "", what)
    what = re.sub(r"`(\w+)`", lambda found: _TYPE_WORDS.get(found[1], found[0]), what)
    if what.startswith("Invalid enum value"):
        what = f"use one of: {', '.join(get_args(get_type_hints(kind)[name]))}"
    raise UsageError(
        f"{place(name)}: `{name}` can't be {fields[name]!r}: {what[0].lower()}{what[1:]}"
    )


class _Source:
    """One file's table of settings, and the lines that they stand on."""

    def __init__(self, path: Path, whole: bool) -> None:
        self.path = path
        try:
            self.text = path.read_text(encoding="utf-8-sig")
            document = tomllib.loads(self.text)
        except OSError as error:
            raise UsageError(f"can't read {path} ({error.strerror}): check the path") from None
        except UnicodeDecodeError:
            raise UsageError(f"{path} isn't UTF-8 text: save it with the encoding UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            raise UsageError(
                f"{path}:{line[1] if line else 1}: this isn't valid TOML: {error}. Put text in "
                'straight "quotes", and write paths with /'
            ) from None
        tools = document.get("tool", {})
        if "pytest_vlm" in tools:
            raise UsageError(f"{self.place('pytest_vlm')}: the table's name is [tool.pytest-vlm]")
        self.table: dict[str, Any] = tools.get("pytest-vlm", document if whole else {})

    def place(self, name: str, after: str = "") -> str:
        start = max(self.text.find(after or "tool.pytest-vlm"), 0)
        found = re.compile(rf"\b{re.escape(name)}\b\W{{0,2}}[=.\]]").search(self.text, start)
        return f"{self.path}:{self.text.count(chr(10), 0, found.start() if found else start) + 1}"

    def candidates(self, config: Config) -> Iterator[tuple[str, Candidate]]:
        for name, fields in self.table.get("candidates", {}).items():
            place = partial(self.place, after=f"candidates.{name}")
            if not isinstance(fields, dict):
                raise UsageError(f"{self.place(name)}: make it a table with backend = {fields!r}")
            yield name, config.candidate({**fields, "name": name}, place)


def load_settings(root: Path, config_file: Path | None) -> Settings:
    """What `config_file` sets takes the place of the same setting in pyproject.toml."""
    sources = []
    if (root / "pyproject.toml").is_file():
        sources.append(_Source(root / "pyproject.toml", whole=False))
    if config_file:
        sources.append(_Source(config_file, whole=True))
    folders = {"task_paths": root, "plugins": root}
    config = Config()
    for source in sources:
        own = checked(source.table, Config, source.place)
        own.candidate({"backend": ""}, source.place)  # checks the template that holds for all
        config = msgspec.structs.replace(config, **{key: getattr(own, key) for key in source.table})
        names = [*source.table, *(f"candidates.{name}" for name in own.candidates)]
        folders |= dict.fromkeys(names, source.path.resolve().parent)
    named = {name: found for source in sources for name, found in source.candidates(config)}
    return Settings(msgspec.structs.replace(config, candidates=named), folders)
