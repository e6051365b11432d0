"""Opening a page in headless Chromium."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.tools import need_program


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_program("chromium"))


def wait_until_shown(page):
    """A large page unpacks itself after it has loaded."""
    page.locator("main[aria-busy=true]").wait_for(state="detached")


@contextmanager
def opened(browser, path, **options):
    """The page at `path`. Leaving the block asserts no error, dialog or request for anything."""
    faults = []
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        wait_until_shown(page)
        yield page
    assert faults == []
