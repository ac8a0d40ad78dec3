"""The web console, in real Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-gpu", "--disable-quic"]  # Playwright turns background networking off itself
_PATIENCE_MS = 60_000


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "the console's tests need Chromium on PATH"
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@contextmanager
def signed_in(browser, url, key):
    """A page that must raise no error, break no rule of its policy, and ask no other server."""
    with browser.new_context() as context:
        page, faults, asked = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
        page.goto(url)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        yield page
    assert faults == []
    assert [address for address in asked if not address.startswith(url)] == []


def visit(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    expect(page.locator("nav [aria-current]")).to_have_text(title)


def choose_files(page, button, photos):
    """`photos` has each one's content by its name."""
    with page.expect_file_chooser() as dialogue:
        page.get_by_role("button", name=button).click()
    files = [{"name": name, "mimeType": "", "buffer": data} for name, data in photos.items()]
    dialogue.value.set_files(files)


def expect_question(page, file):
    """The review page shows that photo, and takes an answer."""
    expect(page.locator(".beside-photo")).to_contain_text(file)
    expect(page.locator(".choices button").first).to_be_enabled()
