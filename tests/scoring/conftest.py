from pathlib import Path

import pytest

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.scoring import Scorers, builtin
from pytest_vlm.tasks import parse_task


@pytest.fixture(scope="session")
def scorers():
    return Scorers(hooks_from(builtin))


@pytest.fixture(scope="session")
def make_task(scorers):
    return lambda line, folder=Path(): parse_task({"prompt": "?", **line}, folder, folder, scorers)


@pytest.fixture(scope="session")
def score(scorers, make_task):
    """The Score of a response to a task line."""
    return lambda line, text, **reply: scorers.score(make_task(line), Reply(text, **reply))
