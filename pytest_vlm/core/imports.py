"""Importing a module of the user's own."""

import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import ModuleType

from pytest_vlm.core.errors import UsageError


def import_user_module(name: str, folder: Path) -> ModuleType:
    """`name` is dotted, or the path of a .py file. Either is looked for from `folder`."""
    if name.endswith(".py"):
        file = (folder / name).resolve()
        module = import_user_module(file.stem, file.parent)
        if Path(getattr(module, "__file__", None) or "").resolve() != file:
            raise UsageError(
                f"can't import {name}, as another module is called '{file.stem}': "
                "check the path, or rename the file"
            )
        return module
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        return import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and name.startswith(error.name or "?"):
            raise UsageError(
                f"there is no module '{name}' in {folder} or among the installed packages: "
                "check its name"
            ) from None
        raise UsageError(f"importing '{name}' failed: {describe_exception(error)}") from None


def describe_exception(error: BaseException) -> str:
    """An exception from someone else's code in one line, with where it was raised."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if not frames or isinstance(error, SyntaxError):
        return text
    return f"{text} ({Path(frames[-1].filename).name}:{frames[-1].lineno})"
