import pytest

from tests.browser import browser, new_page, page  # noqa: F401


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
