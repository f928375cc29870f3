"""A browser and one real server for each test module."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.http.conftest import llm, server, shared  # noqa: F401
from tests.support.browser import DESKTOP, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, server):  # noqa: F811
    """Opens the page, by default by a one-time link. A script or CSP error fails the test."""
    faults = []
    with ExitStack() as contexts:

        def visit(url=None, device=DESKTOP):
            context = browser.new_context(**device, reduced_motion="reduce")
            page = contexts.enter_context(context).new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            page.goto(url or server.post("/api/sign-in-links")["url"])
            return page

        yield visit
    assert not [fault for fault in faults if not fault.startswith("Failed to load resource")]


@pytest.fixture
def page(visit):
    return visit()
