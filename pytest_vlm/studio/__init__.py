"""Studio: a local web workbench on the engine and the run folders."""

from pytest_vlm.studio.app import create_app
from pytest_vlm.studio.server import Server, listen

__all__ = ["Server", "create_app", "listen"]
