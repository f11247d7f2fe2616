"""Fixtures that open pages in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import find_browser

# Records the position and size of each text drawn on a canvas since it was last cleared.
CANVAS_SPY_SCRIPT = """
const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
    clearRect(...rectangle) { window.drawnTexts = {}; clearRect.apply(this, rectangle); },
    fillText(text, x, y) {
        const font_size = parseFloat(this.font.match(/[\\d.]+px/));
        drawnTexts[text] = { x, y, font_size, width: this.measureText(text).width };
        fillText.call(this, text, x, y);
    },
});"""


@pytest.fixture(scope="module")
def browser():
    path = find_browser("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """Provide a function that opens a file offline, and fail the test on any JavaScript error."""
    page_errors = []

    def open_file(path, fragment="", **options):
        page = browser.new_context(offline=True, **options).new_page()
        page.on("pageerror", lambda error: page_errors.append(error))
        page.add_init_script(CANVAS_SPY_SCRIPT)
        page.goto(Path(path).resolve().as_uri() + fragment)
        assert page.evaluate("performance.getEntriesByType('resource').length") == 0
        return page

    yield open_file
    for context in browser.contexts:
        context.close()
    assert not page_errors
