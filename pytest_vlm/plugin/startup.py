"""Keeping the engine's import, and the collection of many items, quick."""

import gc
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

import pytest


class PlainImports:
    """pytest would parse and rewrite each module of an installed plugin, for asserts we lack."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_vlm.") else None


@contextmanager
def building_up() -> Iterator[None]:
    """What is made now lives to the end, so looking for garbage among it only takes time."""
    if PlainImports not in sys.meta_path:
        sys.meta_path.insert(0, PlainImports)
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    with building_up():
        return (yield)
