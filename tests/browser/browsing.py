"""What the browser tests share."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def link(path, **parameters):
    return f"{path}?{urlencode(parameters)}"


def wait_for_page(page):
    """Waits through any page that says that it is being made."""
    expect(page.locator("h1")).not_to_have_text("Working", timeout=60_000)
    page.wait_for_load_state()


def visit(page, address):
    page.goto(address)
    wait_for_page(page)


def follow(page, name, within=None):
    """Clicks the first link of that name."""
    with page.expect_navigation():
        (within or page).get_by_role("link", name=name, exact=True).first.click()
    wait_for_page(page)


def type_into(page, label, text):
    """Sends the form that has this box."""
    box = page.get_by_label(label, exact=True)
    box.fill(text)
    with page.expect_navigation():
        box.press("Enter")
    wait_for_page(page)
