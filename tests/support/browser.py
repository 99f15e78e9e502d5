"""Debian's Chromium, driven by Playwright, able to reach loopback only."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.tools import require

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    """Playwright occupies the thread's event loop: close it before any async test runs."""
    path = require("chromium")
    # The limit only ends a hang.
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser:
        yield browser
