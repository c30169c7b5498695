"""The pytest front.

Every test suite loads this file, so it imports next to nothing until a backend is chosen.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_vlm.core import hookspecs
from pytest_vlm.core.shipped_tags import TAGS
from pytest_vlm.plugin import options

if TYPE_CHECKING:
    from types import ModuleType

    from pytest_vlm.plugin.fixture import Vlm
    from pytest_vlm.plugin.front import Front


def _activation() -> ModuleType:
    from pytest_vlm.plugin.startup import building_up

    with building_up():
        from pytest_vlm.plugin import activation
    return activation


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_to(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    given = early_config.known_args_namespace
    if given.vlm_backend and not given.file_or_dir:
        given.file_or_dir = _activation().paths_with_conftests(early_config)
    yield
    options.refuse_misspelt(parser, args)


def pytest_configure(config: pytest.Config) -> None:
    for tag in TAGS:
        config.addinivalue_line("markers", f"{tag}: a tag of pytest-vlm's tasks")
    if config.option.help:
        return
    if config.option.vlm_backend:
        _activation().activate(config)
    else:
        options.refuse_without_backend(config)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> Generator[None, int, int]:
    workers = yield
    if config.option.vlm_backend:
        workers = _activation().workers_that_fit(config, workers)
    return workers


def pytest_report_collectionfinish(config: pytest.Config, items: list[pytest.Item]) -> list[str]:
    if items or config.option.vlm_backend:
        return []
    paths = [Path(argument.partition("::")[0]) for argument in config.args]
    if any(path.suffix == ".jsonl" or any(path.glob("*.jsonl")) for path in paths):
        return ["pytest-vlm runs task files once a model is chosen: add --vlm-backend=smolvlm2"]
    return []


@pytest.fixture(scope="session")
def vlm_models(pytestconfig: pytest.Config) -> Iterator[Front]:
    """Holds the candidates, loaded and warmed when first asked, one local model at a time."""
    front: Front | None = pytestconfig.pluginmanager.get_plugin("vlm-front")
    if front is None:
        pytest.skip("needs a model: choose one with --vlm-backend")
    yield front
    front.rest()


@pytest.fixture
def vlm(request: pytest.FixtureRequest, vlm_models: Front) -> Vlm:
    """The candidate under test: `vlm.ask(prompt, media)` and `vlm.run(task)`."""
    from pytest_vlm.plugin.fixture import Vlm

    return Vlm(request, vlm_models)
