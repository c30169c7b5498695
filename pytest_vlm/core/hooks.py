"""Calling the hooks without pytest."""

import inspect
from typing import Any

import pluggy

from pytest_vlm.core import hookspecs

Hooks = pluggy.HookRelay


class PluginManager(pluggy.PluginManager):
    """Takes hooks by their name, as pytest does, so that one module serves both."""

    def __init__(self) -> None:
        super().__init__("pytest")
        self.add_hookspecs(hookspecs)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        if name.startswith("pytest_vlm_") and inspect.isroutine(getattr(plugin, name)):
            return super().parse_hookimpl_opts(plugin, name) or {}
        return None


def hooks_from(*plugins: object) -> Hooks:
    """The hooks of these modules or objects alone. Later ones are called first."""
    manager = PluginManager()
    for plugin in plugins:
        manager.register(plugin)
    return manager.hook
