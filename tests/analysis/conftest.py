import pytest

from pytest_vlm.analysis import summarize
from pytest_vlm.core.hooks import hooks_from
from tests.runs import make_run


@pytest.fixture
def summary_of():
    """The summary of a Run, or of `make_run`'s arguments."""

    def summary(run, *plugins, **how):
        run = make_run(run, **how) if isinstance(run, dict) else run
        return summarize(run, hooks_from(*plugins))

    return summary


@pytest.fixture
def figures_of(summary_of):
    """The figures of a lone candidate, named `a`, with these results."""
    return lambda results, *plugins, **how: summary_of({"a": results}, *plugins, **how).candidates[
        "a"
    ]
