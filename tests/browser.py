"""Headless Chromium, kept off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.shared import missing

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def chromium():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or missing("needs chromium on PATH")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def opened(browser, path, fragment="", now=None, **options):
    """A page that must log no error and ask for nothing but itself. `now` is the reader's time."""
    page, trouble = browser.new_page(**options), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request",
        lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url),
    )
    if now:
        page.clock.set_fixed_time(now)
    page.goto(path.as_uri() + fragment)
    if options.get("java_script_enabled", True) and path.name == "latest.html":
        page.wait_for_selector("body[data-drawn]")
    yield page
    page.close()
    assert trouble == []
