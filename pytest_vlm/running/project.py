"""A user's project: its settings, its plugins, and the candidates and tasks that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pluggy

from pytest_vlm.backends import builtin as builtin_backends
from pytest_vlm.backends.base import Backend, Context
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import UsageError, suggest
from pytest_vlm.core.hooks import PluginManager
from pytest_vlm.core.imports import import_user_module
from pytest_vlm.core.settings import load_settings
from pytest_vlm.running.naming import name_apart
from pytest_vlm.scoring import Scorers
from pytest_vlm.scoring import builtin as builtin_scorers
from pytest_vlm.tasks import TaskFile, find_task_files, load_tasks

CandidateValue = str | Mapping[str, Any] | Candidate


def find_root(start: Path) -> Path | None:
    """The nearest folder, from `start` upwards, with a pyproject.toml or a pytest.ini."""
    for folder in (start, *start.parents):
        if (folder / "pyproject.toml").is_file() or (folder / "pytest.ini").is_file():
            return folder
    return None


class Project:
    def __init__(self, root: Path, config_file: Path | None, plugins: pluggy.PluginManager) -> None:
        settings = load_settings(root, config_file)
        self.root = root
        self.config = settings.config
        self.plugins = plugins
        self.hooks = plugins.hook
        self.runs_folder = root / "reports" / "runs"
        self._folders = settings.folders
        self.task_paths = [self._folders["task_paths"] / path for path in self.config.task_paths]
        self._register(builtin_scorers)
        self._register(builtin_backends)
        plugins.load_setuptools_entrypoints("pytest_vlm")
        for name in self.config.plugins:
            self._register(import_user_module(name, self._folders["plugins"]))

    @classmethod
    def open(cls, config_file: Path | None = None, root: Path | None = None) -> "Project":
        """The project around the current folder, without pytest."""
        return cls(
            (root or find_root(Path.cwd()) or Path.cwd()).resolve(), config_file, PluginManager()
        )

    @cached_property
    def scorers(self) -> Scorers:
        return Scorers(self.hooks)

    def candidates(self, values: Sequence[CandidateValue]) -> list[Candidate]:
        return name_apart([self._candidate(value) for value in values])

    def backend(self, candidate: Candidate, context: Context | None = None) -> Backend:
        root = self._folders.get(f"candidates.{candidate.name}", Path.cwd())
        context = replace(context or Context(), root=root)
        backend: Backend | None = self.hooks.pytest_vlm_backend(
            candidate=candidate, context=context
        )
        if backend is None:
            raise UsageError(self._unknown(candidate.backend))
        return backend

    def tasks(self, paths: Sequence[Path] = (), fallback: Path | None = None) -> list[TaskFile]:
        files = find_task_files(paths or [path for path in self.task_paths if path.exists()])
        return load_tasks(files, self.root, self.scorers, fallback)

    def _register(self, plugin: object) -> None:
        if not self.plugins.is_registered(plugin):
            try:
                self.plugins.register(plugin)
            except pluggy.PluginValidationError as error:
                raise UsageError(str(error)) from None

    def _candidate(self, value: CandidateValue) -> Candidate:
        if isinstance(value, Candidate):
            return value
        if isinstance(value, str):
            if value in self.config.candidates:
                named: Candidate = self.config.candidates[value]
                return named
            value = {"backend": value}
        fields = dict(value)
        if "model" in fields and "backend" not in fields:
            model, url = fields.pop("model"), fields.pop("base_url", None)
            fields["backend"] = f"openai:{model}@{url}" if url else model
        return self.config.candidate(
            fields, lambda _: f"candidate {fields.get('name', '')}".strip()
        )

    def _unknown(self, value: str) -> str:
        names = [*self.config.candidates, *builtin_backends.known_names()]
        forms = builtin_backends.FORMS
        scheme, colon, rest = value.partition(":")
        if scheme in ("http", "https"):
            return "a URL alone names no model: write openai:MODEL@BASE_URL"
        if "," in scheme:
            return f"unknown backend '{scheme}': repeat --vlm-backend for each candidate"
        if "/" in scheme:
            return f"unknown backend '{scheme}': write hf:{scheme}, or openrouter:{scheme}"
        hint = suggest(scheme, [form.split(":")[0] for form in forms] if colon else names)
        if not hint.startswith("did you mean"):
            hint = f"use one of: {', '.join([*names, *forms])}"
        return f"unknown backend '{scheme}{colon}{'…' * bool(rest)}': {hint}"
