"""Wiring the plugin up, once a backend is chosen."""

import os
from contextlib import suppress
from glob import glob
from pathlib import Path

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.core.settings import load_settings
from pytest_vlm.plugin import options, startup
from pytest_vlm.plugin.collection import BadTasks, Collection, chosen_task_files
from pytest_vlm.plugin.console import Console
from pytest_vlm.plugin.controller import Controller, usage_errors
from pytest_vlm.running import Destination, Project, Session, Setup
from pytest_vlm.running.project import find_root
from pytest_vlm.tasks import load_tasks


@startup.building_up()
def activate(config: pytest.Config) -> None:
    config.pluginmanager.register(startup)
    given = options.given(config)
    candidates, report = given.pop("backend"), given.pop("report", False)
    given.pop("config", None)
    given["gates"] = given.pop("gate", None)
    cache_folder = _cache_folder(config) if given.get("fast") else None
    try:
        with usage_errors():
            destination = Destination.taken_from(given)
            project = _open_project(config)
            if link := getattr(config, "workerinput", {}).get("vlm"):
                from pytest_vlm.plugin.worker import Worker

                worker = Worker(link, config)
                setup = Setup.make(
                    project, candidates, given, worker.say, cache_folder, **worker.place
                )
                worker.serve(_collection(config, setup))
                return
            console = Console(config)
            setup = Setup.make(project, candidates, given, console.say, cache_folder)
            collection = _collection(config, setup)
            tasks = [task for file in collection.files for task in file.tasks]
            session = Session(setup, collection.files, destination, tasks)
    except TaskError as error:
        config.option.dist, config.option.tx = "no", []  # no worker need start
        config.pluginmanager.register(BadTasks(error))
        return
    config.pluginmanager.register(console)
    config.pluginmanager.register(Controller(config, session, collection, console, report))


def workers_that_fit(config: pytest.Config, workers: int) -> int:
    """No more than there is room for copies of each local model."""
    with usage_errors():
        project = _open_project(config)
        for candidate in project.candidates(config.option.vlm_backend):
            if (backend := project.backend(candidate)).kind == "local":
                from pytest_vlm.backends.local import copies_that_fit

                workers = min(workers, max(1, copies_that_fit(candidate, backend.context.root)))
    return workers


def paths_with_conftests(config: pytest.Config) -> list[str]:
    """Where pytest looks for conftest.py when no path is named, and the task folders too."""
    with usage_errors():
        settings = load_settings(_root(config), _config_file(config))
    in_rootdir = config.invocation_params.dir == config.rootpath
    testpaths = config.getini("testpaths") if in_rootdir else []
    usual = [str(path) for pattern in testpaths for path in glob(pattern, recursive=True)]  # noqa: PTH207
    ours = [settings.folders["task_paths"] / path for path in settings.config.task_paths]
    return [*(usual or [str(config.invocation_params.dir)]), *map(str, filter(Path.is_dir, ours))]


def _cache_folder(config: pytest.Config) -> Path | None:
    """None without pytest's cache, or where it can't be written."""
    with suppress(OSError):
        if config.pluginmanager.has_plugin("cacheprovider"):
            return config.cache.mkdir("pytest-vlm")
    return None


def _collection(config: pytest.Config, setup: Setup) -> Collection:
    project = setup.project
    paths = chosen_task_files(config, project)
    collection = Collection(
        setup, load_tasks(paths, project.root, project.scorers, config.rootpath)
    )
    config.pluginmanager.register(collection)
    return collection


def _open_project(config: pytest.Config) -> Project:
    return Project(_root(config), _config_file(config), config.pluginmanager)


def _root(config: pytest.Config) -> Path:
    """The project that the user is in. pytest's rootdir strays from it for paths outside it."""
    given, here = config.known_args_namespace, config.invocation_params.dir
    if given.rootdir or given.inifilename:
        return config.rootpath.resolve()
    return (find_root(here) or (config.rootpath if config.inipath else here)).resolve()


def _config_file(config: pytest.Config) -> Path | None:
    name = config.known_args_namespace.vlm_config
    return Path(os.path.expanduser(name)) if name else None
