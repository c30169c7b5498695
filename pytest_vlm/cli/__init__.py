"""The `pytest-vlm` command."""

from pytest_vlm.cli.app import main

__all__ = ["main"]
