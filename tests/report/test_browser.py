import shutil

import pytest
from playwright.sync_api import sync_playwright

from evbench.report import render
from tests.report.example import example
from tests.report.test_formats import NAMES, TEXT

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report offline, and fail on any console message, dialog or request."""
    page, trouble = browser.new_page(offline=True), []
    file = tmp_path / "report.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))

    def visit(records):
        file.write_text(render(records, "html"), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield visit
    page.close()
    assert not trouble


def test_a_click_sorts_and_the_floor_stays_last(visit):
    table = visit(example()).locator("table").first

    def after_click(heading):
        table.get_by_role("button", name=heading).click()
        return table.locator("tbody th").all_text_contents()

    ranked = ["evrep", "voxel:bins=5", "acdf", "four-channel", "time-surface"]
    assert after_click("representation") == [*sorted([*ranked, "broken"]), "floor"]
    assert after_click("accuracy ↑") == [*ranked, "broken", "floor"]
    assert after_click("accuracy ↑") == [*ranked[::-1], "broken", "floor"]


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_the_screen_whatever_the_names(visit, width):
    page = visit(example((*NAMES, "x" * 200), TEXT, classes=NAMES))
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
