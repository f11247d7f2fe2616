"""Browser tests of the layout of steps.html."""

import pytest

RESIZE_SCRIPT = """() => {
    dispatchEvent(new Event("resize"));
    return getComputedStyle(document.querySelector("#dots circle")).fill;
}"""


@pytest.mark.parametrize(("width", "height"), [(390, 844), (844, 390)])
def test_points_fill_the_plot_and_keep_colors_on_resize(run_cli, open_page, width, height):
    run_cli("steps", "--out", "out")
    page = open_page("out/steps.html", viewport={"width": width, "height": height})
    dots, plot = page.locator("#dots").bounding_box(), page.locator("#plane").bounding_box()
    assert dots["width"] * dots["height"] > 0.3 * plot["width"] * plot["height"]
    assert dots["y"] + dots["height"] < height
    assert page.evaluate(RESIZE_SCRIPT) != "rgb(0, 0, 0)"
    assert "The default search is" in page.inner_text("#notes")
