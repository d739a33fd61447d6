import os
import shutil

import pytest
import strangers
from playwright.sync_api import sync_playwright

from viewing import viewer


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "install Chromium, or give its path in CHROMIUM"
    with sync_playwright() as playwright:
        # Users' browsers keep whole pages for Back, which Playwright would turn off.
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-quic"], ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def page(browser):
    """A tab. The test fails if anything opens a dialog in it, or asks another host for anything."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    faults = []

    def keep_on_this_machine(route):
        if route.request.url.startswith("http://127.0.0.1:"):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    def note_dialog(dialog):
        faults.append(dialog.message)
        dialog.dismiss()

    context.route("**", keep_on_this_machine)
    context.on("dialog", note_dialog)
    yield context.new_page()
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return strangers.write(tmp_path_factory.mktemp("strangers"))


@pytest.fixture(scope="session")
def site(files):
    with viewer(files.raw, files.embedded, "--run", files.exact, "--run", files.reversed) as address:
        yield address
