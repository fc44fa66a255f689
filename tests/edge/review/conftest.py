import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def phone(browser):
    """A page on which any script error, or anything that the browser refuses, fails the test."""
    page, complaints = browser.new_page(viewport={"width": 390, "height": 800}, is_mobile=True, has_touch=True), []
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    page.close()
    assert complaints == []
