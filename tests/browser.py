"""Headless Chromium for tests. Import the fixtures into a folder's conftest.py.

Tests that use them are skipped where no Chromium or Chrome is on PATH.
"""

import shutil
from contextlib import contextmanager

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def launched():
    """A browser, for scripts as well as fixtures."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE)
        try:
            yield chromium
        finally:
            chromium.close()


# Playwright keeps an event loop running in this thread, which would break a later test's
# asyncio.run. So the browser lives for one module; keep such tests in other modules.
@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        pytest.skip("no Chromium on PATH")
    with launched() as chromium:
        yield chromium


@pytest.fixture
def new_page(browser):
    """Opens pages with Playwright's context options. A script error fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options})
        context.set_default_timeout(20_000)
        contexts.append(context)
        opened = context.new_page()
        opened.on("pageerror", lambda error: errors.append(str(error)))
        return opened

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()
