"""The `pytest-vlm` command, run in this process."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import pytest

from pytest_vlm.cli.app import main
from tests.workspace import Ran


def vlm(*arguments):
    output = StringIO()
    with redirect_stdout(output), redirect_stderr(output), pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return Ran(ended.value.code or 0, output.getvalue())
