"""Browser tests of report.html and steps.html in Chromium, and of report.html in Firefox."""

import io
import math
import re
import socket
import struct
import sys
from itertools import combinations, permutations
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import lastfm_clusters
from lastfm_clusters.names import get_search_key
from tests.factories import exclude_prefix, make_artists, make_genre_table, make_tag_table, write_tag_table
from tests.fake_server import make_mbid
from tests.helpers import find_browser, get_cluster_ids

HTML_INJECTION = "</script><!--<img src=x onerror=alert(1)>&amp;$title"
PHONE_OPTIONS = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
# Returns the pairs of overlapping SVG labels. A label clipped by its figure is paired with itself.
FIND_OVERLAPS_SCRIPT = """labels => labels.flatMap(label => {
    const box = label.getBBox();
    const figure = label.ownerSVGElement.getBoundingClientRect();
    const bounds = label.getBoundingClientRect();
    const isClipped = bounds.left < figure.left || bounds.right > figure.right
        || bounds.bottom > figure.bottom;
    const samplePoints = [0, .25, .5, .75, 1].flatMap(xFraction => [.2, .8].map(yFraction =>
        new DOMPoint(box.x + xFraction * box.width, box.y + yFraction * box.height)));
    return labels.filter(other => {
        if (other === label) return isClipped;
        const { x, y, width, height } = other.getBBox();
        const transform = other.getCTM().inverse().multiply(label.getCTM());
        return samplePoints
            .map(point => point.matrixTransform(transform))
            .some(point => point.x > x && point.x < x + width && point.y > y && point.y < y + height);
    }).map(other => [label.textContent, other.textContent]);
})"""
# Records the bounding box of each text drawn on the image's canvas, which is not in the document.
IMAGE_SPY_SCRIPT = """() => {
    window.imageTexts = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const metrics = this.measureText(text);
        if (text && !this.canvas.isConnected) imageTexts.push({
            text, left: x - metrics.actualBoundingBoxLeft, right: x + metrics.actualBoundingBoxRight,
            top: y - metrics.actualBoundingBoxAscent, bottom: y + metrics.actualBoundingBoxDescent,
        });
    };
}"""
IS_TOPMOST_SCRIPT = """element => {
    const { left, top, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 9, top + height / 2));
}"""
GET_FONT_SIZES_SCRIPT = """elements => elements.map(element => parseFloat(getComputedStyle(element).fontSize)
    * Math.hypot(element.getScreenCTM().a, element.getScreenCTM().b))"""


@pytest.fixture
def sample_report(run_cli):
    run_cli("cluster", "sample")
    return "data/sample/report.html"


@pytest.fixture
def large_report(run_cli):
    report = run_cli.json("cluster", write_tag_table(make_tag_table(3000)), "--out", "out")
    return SimpleNamespace(path="out/report.html", artists=set(get_cluster_ids(report)))


def wait_for_redraw(page):
    page.evaluate("new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))")


def get_drawn_texts(page):
    wait_for_redraw(page)
    return page.evaluate("drawnTexts")


def get_panel_heading(page):
    return page.get_by_role("dialog").get_by_role("heading").first


def find_overlapping_labels(container):
    return container.locator("text:not(.narrow-layout *)").evaluate_all(FIND_OVERLAPS_SCRIPT)


def has_overlap(first, second):
    """Return whether two texts from `get_drawn_texts` overlap."""
    return (
        abs(first["x"] - second["x"]) < (first["width"] + second["width"]) / 2
        and abs(first["y"] - second["y"]) < first["font_size"]
    )


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("BJORK", "Björk"),
        ("acdc", "AC/DC"),
        ("guns n roses", "Guns N' Roses"),
        ("guns and roses", "Guns N' Roses"),
        ("simon and garf", "Simon & Garfunkel"),
    ],
)
def test_search_normalizes_query_and_enter_opens_artist(open_page, sample_report, query, name):
    page = open_page(sample_report)
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(get_panel_heading(page)).to_have_text(name)
    expect(page.locator(".card .chosen")).to_be_in_viewport()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value(query)


def test_page_folds_names_like_get_search_key(open_page, sample_report):
    names = [
        "P!nk",
        "Wham!",
        "Ke$ha",
        "Dan + Shay",
        "Røyksopp",
        "Straße",
        "ΣΊΣΥΦΟΣ",
        "İzel",
        "ガ",
        "किशोर",
        "Ｍ™",
        "Oʼo",
    ]
    keys = open_page(sample_report).evaluate("names => names.map(name => splitWords(name).join(''))", names)
    assert keys == list(map(get_search_key, names))
    assert keys[:7] == ["pink", "wham", "kesha", "danandshay", "royksopp", "strasse", "σισυφοσ"]


def test_search_results_paginate_and_selection_expands_list(open_page, large_report):
    page = open_page(large_report.path)
    page.get_by_role("searchbox").fill("act 27")
    expect(page.locator("#found")).to_have_text("111 found")
    page.get_by_role("searchbox").fill("act 2")
    for _ in range(6):
        page.locator("#hits a").last.scroll_into_view_if_needed()
        wait_for_redraw(page)
    expect(page.locator("#hits a")).to_have_count(1111)
    page.locator("#hits a").last.click()
    expect(page.locator(".card .chosen")).to_have_text("Act 2999")
    expect(page.locator(".card .chosen")).to_be_in_viewport()


@pytest.mark.parametrize("options", [[], ["--distance", "pearson", "--weighting", "tfidf"]])
def test_panel_neighbors_match_explain_and_support_history(run_cli, open_page, options):
    run_cli("cluster", "sample", *options)
    explanation = run_cli.json("explain", "Nas")
    page = open_page("data/sample/report.html")
    page.locator(".card").get_by_text("Nas", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Genre{explanation['genre']}")
    assert page.locator("#panel .choice > :first-child").all_text_contents()[:5] == explanation["nearest"]
    page.locator("#panel .choice").first.click()
    expect(get_panel_heading(page)).to_have_text(explanation["nearest"][0])
    page.go_back()
    expect(get_panel_heading(page)).to_have_text("Nas")
    expect(get_panel_heading(open_page("data/sample/report.html", "#" + page.url.split("#")[1]))).to_have_text("Nas")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


@pytest.mark.parametrize("options", [{}, PHONE_OPTIONS], ids=["wide", "phone"])
def test_small_map_labels_are_legible_disjoint_and_clickable(run_cli, open_page, sample_report, options):
    page = open_page(sample_report, **options)
    artists = get_cluster_ids(run_cli.json("cluster", "sample"))
    drawn_texts = get_drawn_texts(page)
    labels = [drawn_texts[name] for name in artists]
    assert min(label["font_size"] for label in labels) >= 10
    assert not [pair for pair in permutations(labels, 2) if has_overlap(*pair)]
    page.locator("#map").click(position={axis: drawn_texts["Queen"][axis] for axis in "xy"})
    expect(get_panel_heading(page)).to_have_text("Queen")


def test_large_map_supports_zoom_and_keyboard_selection(open_page, large_report):
    page = open_page(large_report.path)
    preview_labels = {name: label for name, label in get_drawn_texts(page).items() if name in large_report.artists}
    assert 10 < len(preview_labels) < 300
    name, label = preview_labels.popitem()
    page.locator("#map").click(position={axis: label[axis] for axis in "xy"})
    expect(get_panel_heading(page)).to_have_text(name)
    page.locator("#map").focus()
    for key in "+++":
        page.keyboard.press(key)
    zoomed_labels = get_drawn_texts(page).keys() & large_report.artists
    assert 100 < len(zoomed_labels) < 1000
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(get_panel_heading(page)).to_contain_text("Act")
    expect(get_panel_heading(page)).not_to_have_text(name)


def test_pinch_gesture_zooms_map(open_page, large_report):
    page = open_page(large_report.path, **PHONE_OPTIONS)
    page.locator("#map").scroll_into_view_if_needed()
    cdp_session = page.context.new_cdp_session(page)
    y = page.locator("#map").bounding_box()["y"] + 200
    moves = [("touchMove", offset) for offset in range(30, 151, 30)]
    for event_type, offset in [("touchStart", 15), *moves]:
        touch_points = [{"x": 180 - offset, "y": y}, {"x": 180 + offset, "y": y}]
        cdp_session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})
    assert min(label["font_size"] for name, label in get_drawn_texts(page).items() if name in large_report.artists) > 14


def test_label_size_follows_plays_and_tag_bars_share_scale(open_page, server, refresh_on_day):
    server.plays = {"jazz 2": 400}
    refresh_on_day(
        1,
        make_artists(jazz=4, pop=4) | {f"ska {n}": {"ska": 100, "tag 1": n + 1, "funk": 50} for n in range(4)},
        "user:ann",
    )
    page = open_page("data/user.ann/report.html")
    drawn_texts = get_drawn_texts(page)
    assert drawn_texts["jazz 2"]["font_size"] > 1.6 * drawn_texts["jazz 1"]["font_size"]
    widths = sorted(page.locator(".tags .bar").evaluate_all("bars => bars.map(bar => parseFloat(bar.style.width))"))
    assert widths == [50, 100, 100, 100]


def test_print_includes_all_artists_bars_and_tree(open_page, run_cli):
    table = {f"Act{n:03}": tags for n, tags in enumerate(make_tag_table(400).values())}
    run_cli("cluster", write_tag_table(table), "--out", "out")
    page = open_page("out/report.html", color_scheme="dark")
    text = "".join(pdf_page.extract_text() for pdf_page in PdfReader(io.BytesIO(page.pdf())).pages)
    assert [name for name in table if name not in text] == []
    assert not re.search(r"\n\d+ more", text)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    assert page.locator("#tree .wide svg").bounding_box()["width"] < 700
    expect(page.locator("body")).to_have_css("color", "rgb(28, 30, 33)")
    expect(page.locator(".bar").first).to_have_css("border-top-color", "rgb(10, 127, 194)")


def test_changes_section_is_visible_escaped_and_bidi_safe(open_page, refresh_on_day):
    table = make_artists(jazz=4, pop=4, ska=4) | {"فيروز": {"jazz": 100}}
    refresh_on_day(1, table, "listenbrainz")
    refresh_on_day(
        8,
        {"فيروز": table["فيروز"], HTML_INJECTION: {"pop": 100}} | exclude_prefix(table, "ska 0"),
        "listenbrainz",
    )
    page = open_page("data/listenbrainz/report.html")
    for selector in ("#groups", "#changes"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    x_positions = [
        page.locator("#changes").get_by_text(text, exact=True).first.bounding_box()["x"]
        for text in ("فيروز", "#13", "#1")
    ]
    assert x_positions == sorted(x_positions)
    page.locator("#changes").get_by_text(HTML_INJECTION).first.click()
    expect(get_panel_heading(page)).to_have_text(HTML_INJECTION)
    expect(page.get_by_text("On MusicBrainz")).to_have_attribute(
        "href", f"https://musicbrainz.org/artist/{make_mbid(HTML_INJECTION)}"
    )
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("searchbox").fill("ska 0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("no longer in this source")


@pytest.fixture
def cluster_year(run_cli, server):
    """Provide a function that reports on 2024 of a history with long names, a skipped artist and two unknown ones."""
    long_names = ["A Very Long Name " * 5 + "End", "方大同" * 12, "فيروز والأخوين رحباني والفرقة الشعبية اللبنانية"]
    names = ["Secret", *long_names, *(f"Act {n}" for n in range(20))]
    server.table = dict(zip(names, make_tag_table(len(names)).values(), strict=True))
    rows = [f"{name},2024-06-01\n" * (30 - index) for index, name in enumerate(names)]
    rows += ["Attic,2024-07-01\n" * 2, "Garage,2024-07-01\n" * 29, "Act 0,2022-01-01\n", "Act 0,2023-01-01\n" * 200]
    Path("s.csv").write_text("artist,date\n" + "".join(rows), "utf-8")
    Path("data").mkdir(exist_ok=True)
    Path("data/corrections.toml").write_text('skip = ["Secret"]')

    def write_report(*options):
        run_cli("refresh", "s.csv", "--period", 2024, "--out", "out", *options)
        return "out/report.html"

    return write_report


def save_image(page, container):
    """Click "Save as image" in `container`, and return the downloaded PNG's width and height."""
    with page.expect_download() as download:
        container.get_by_role("button", name="Save as image").click()
    content = download.value.path().read_bytes()
    assert content.startswith(b"\x89PNG")
    return struct.unpack(">II", content[16:24])


@pytest.mark.parametrize(("k", "title"), [(3, "My year"), (15, "A long title " * 30), (18, "東京の音楽" * 9)])
def test_image_texts_are_disjoint_and_omit_skipped_artist(open_page, cluster_year, k, title):
    page = open_page(cluster_year("-k", k, "--title", title))
    page.evaluate(IMAGE_SPY_SCRIPT)
    assert save_image(page, page) == (1080, 1350)
    boxes = page.evaluate("imageTexts")
    texts = [box["text"] for box in boxes]
    assert {"2024", "475", "26", "Garage", "Act 0", page.evaluate("data.clusters[0].percent")} <= set(texts)
    assert all(any(text.startswith(prefix) for text in texts) for prefix in (title[:2], "方大同", "فيروز", "Tags from"))
    assert "Secret" not in "".join(texts)
    assert all(40 < box["left"] < box["right"] < 1040 and 0 < box["top"] < box["bottom"] < 1350 for box in boxes)
    assert not [
        (first["text"], second["text"])
        for first, second in combinations(boxes, 2)
        if max(first["left"], second["left"]) < min(first["right"], second["right"])
        and max(first["top"], second["top"]) < min(first["bottom"], second["bottom"])
    ]


def test_image_omits_period_that_is_in_the_title(open_page, cluster_year):
    page = open_page(cluster_year("-k", 3, "--title", "Year2024"))
    page.evaluate(IMAGE_SPY_SCRIPT)
    save_image(page, page)
    assert [box["text"] for box in page.evaluate("imageTexts") if "2024" in box["text"]] == ["Year2024"]


def test_image_is_saved_from_notebook_iframe(open_page, cluster_year):
    cluster_year("-k", 3)
    Path("notebook.html").write_text(lastfm_clusters.cluster("s.csv", k=3)._repr_html_(), "utf-8-sig")
    page = open_page("notebook.html")
    assert save_image(page, page.frame_locator("iframe")) == (1080, 1350)


def test_source_without_plays_has_disclaimer_and_no_image_button(open_page, sample_report):
    page = open_page(sample_report)
    expect(page.locator("header")).to_contain_text("not Last.fm data")
    expect(page.get_by_text("Save as image")).to_be_hidden()


def test_technical_details_are_only_in_closed_method_section(open_page, cluster_year):
    page = open_page(cluster_year("-k", "auto"))
    details = ["not found", "corrections.toml", "squared error", "Fetched", "k was chosen", "seed"]
    page.get_by_role("searchbox").fill("Garage")
    text = page.locator("body").inner_text()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("DiscoveredJuly 2024")
    text += page.get_by_role("dialog").inner_text() + Path("out/tree.svg").read_text("utf-8")
    assert [detail for detail in details if detail in text] == []
    page.get_by_role("dialog").get_by_role("link", name="Why?").click()
    expect(page.get_by_text("not found")).to_be_in_viewport()
    assert all(detail in page.locator("#method").inner_text() for detail in details)


def test_period_page_starts_with_totals_and_links_to_left_out_artists(open_page, cluster_year):
    page = open_page(cluster_year("-k", 3))
    expect(page.locator("h1")).to_have_text("2024 in music")
    expect(page.locator("#totals")).to_contain_text("475 plays 26 artists 3 clusters")
    expect(page.locator("#changes")).to_contain_text("Compared with 2023")
    expect(page.locator(".highlights").first).to_contain_text("A gray bar")
    page.get_by_role("link", name="Left out").click()
    expect(page.locator("#left-out")).to_be_in_viewport()
    assert page.locator("#left-out .list a").all_inner_texts() == ["Garage", "Attic"]


@pytest.mark.parametrize("k", [1, 7, 30])
def test_tree_labels_do_not_overlap(run_cli, open_page, k):
    table = make_tag_table(100) | {"方大同" * 30: {"tag 1": 1}, "A Very Long Name " * 9: {"tag 2": 1}}
    run_cli("cluster", write_tag_table(table), "-k", k, "--out", "out")
    page = open_page("out/tree.svg", color_scheme="dark")
    assert find_overlapping_labels(page) == []
    expect(page.locator("rect").first).to_have_css("fill", "rgb(255, 255, 255)")


def test_other_figure_labels_do_not_overlap(run_cli, open_page, server, set_clock):
    server.table = make_artists(jazz=3, drum_and_bass=3, progressive_death_metal=3, pop=3, ska=3)
    for day in (1, 8, 60):
        set_clock(day)
        plays = (f"{name},{2010 + n}-0{1 + n % 9}-01\n" for n, name in enumerate(list(server.table)[day % 7 :]))
        Path("s.csv").write_text("artist,date\n" + "".join(plays))
        run_cli("refresh", "s.csv", "-k", 4, "--out", "out")
    for command in (["timeline", "s.csv"], ["compare", "s.csv", "sample"], ["choose-k", "s.csv"]):
        run_cli(*command, "--out", "out")
    for name in ("trend", "timeline", "compare", "choose-k"):
        assert find_overlapping_labels(open_page(f"out/{name}.svg")) == [], name
    figures = open_page("out/report.html", **PHONE_OPTIONS).locator("figure.narrow")
    assert [find_overlapping_labels(figure) for figure in figures.all()] == [[], [], []]


@pytest.mark.parametrize("command", ["cluster", "steps"])
def test_phone_layout_is_legible_and_supports_dark_mode(run_cli, open_page, command):
    run_cli(command, "sample", "--out", "out")
    page = open_page(*Path("out").glob("*.html"), **PHONE_OPTIONS, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 26)")
    assert min(page.locator("svg text:visible").evaluate_all(GET_FONT_SIZES_SCRIPT)) >= 9


def test_figure_opened_alone_on_phone_is_legible(run_cli, open_page):
    for command in (["cluster", "sample"], ["compare", "sample", "sample"], ["choose-k", "sample", "--max", 4]):
        run_cli(*command, "--out", "out")
    for name in ("tree", "compare", "choose-k"):
        page = open_page(f"out/{name}.svg", **PHONE_OPTIONS)
        assert min(page.locator(".narrow-layout text").evaluate_all(GET_FONT_SIZES_SCRIPT)) >= 9, name
        assert page.evaluate("getComputedStyle(document.querySelector('g')).display") == "none"


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("florence and the machine", "Florence + the Machine"),
        ("mumford sons", "Mumford & Sons"),
        ("the grandbrothers", "Grandbrothers"),
        ("hip hop", "Ada"),
        ("kpop", "Bo"),
        ("r&b", "Cy"),
    ],
)
def test_search_ignores_connectors_and_finds_genres(run_cli, open_page, query, name):
    table = {name: {"rock": 100} for name in ("Grandbrothers", "Florence + the Machine", "Mumford & Sons", "Herbie")}
    table |= {"Ada": {"hip-hop": 100}, "Bo": {"k-pop": 100}, "Cy": {"rnb": 100}}
    run_cli("cluster", write_tag_table(table), "-k", 2, "--out", "out")
    page = open_page("out/report.html")
    page.get_by_role("searchbox").fill(query)
    assert page.locator("#hits a > :first-child").all_inner_texts() == [name]
    page.keyboard.press("Tab")
    expect(page.locator("#results")).to_be_hidden()


@pytest.mark.parametrize(
    ("queries", "expected_names"),
    [
        (["r&b", "rnb", "R'n'B", "rhythm and blues", "Rhythm & Blues"], ["Ada", "Bo", "Cy"]),
        (["contemporary rnb", "urban contemporary"], ["Cy"]),
        (["dnb", "drum n bass", "drum bass"], ["Di"]),
        (["mixed"], ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "RBD"]),
    ],
)
def test_search_finds_genre_spellings_and_cluster_names(run_cli, open_page, queries, expected_names):
    tags = {"Ada": "rnb", "Bo": "neo-soul", "Cy": "contemporary r&b", "Di": "drum and bass"}
    tags |= {"Ed": "jazz", "Flo": "metal", "Gus": "reggae", "RBD": "folk"}
    run_cli("cluster", write_tag_table({name: {tag: 100} for name, tag in tags.items()}), "-k", 1, "--out", "out")
    page = open_page("out/report.html")
    for query in queries:
        page.get_by_role("searchbox").fill(query)
        assert sorted(page.locator("#hits a > :first-child").all_inner_texts()) == expected_names, query
    expect(page.locator("link")).to_have_count(0)


@pytest.mark.parametrize("width", [390, 1280])
def test_overview_row_works_twice_and_back_restores_scroll_position(open_page, sample_report, width):
    page = open_page(sample_report, viewport={"width": width, "height": 700})
    for _ in range(2):
        page.evaluate("scrollTo(0, 0)")
        page.locator(".group").first.click()
        expect(page.locator(".card h3").first).to_be_in_viewport()
    page.evaluate("scrollTo(0, 600)")
    page.keyboard.type("/nas")
    page.keyboard.press("Enter")
    expect(page.locator(".card .chosen")).to_be_in_viewport()
    page.go_back()
    page.wait_for_function("scrollY === 600", timeout=3000)


def test_chart_page_on_phone_starts_with_changes_and_shows_runs(open_page, refresh_on_day):
    for week in range(4):
        refresh_on_day(1 + 7 * week, make_artists(dub=3 + 3 * week, rock=15 - 3 * week, pop=4))
    page = open_page("data/chart/report.html", **PHONE_OPTIONS)
    for heading in ("Trend since 2027-01-01", "Since 2027-01-15"):
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-section=New]")).to_be_in_viewport(ratio=1)
    assert sorted(page.locator("[data-section=Clusters] > span > bdi").all_text_contents()) == ["dub", "rock"]
    expect(page.locator("link[rel=alternate][type='application/atom+xml']")).to_have_attribute("href", "feed.xml")
    page.get_by_role("searchbox").fill("rock 14")
    expect(page.locator("#hits .faint")).to_have_text("gone; last seen #18 on 2027-01-01")
    page.get_by_role("searchbox").fill("dub 4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Peak#5First seen2027-01-08Listed in3 snapshots")
    page.get_by_role("dialog").evaluate("panel => panel.scrollTop = panel.scrollHeight")
    for element in (get_panel_heading(page), page.get_by_role("button", name="Close")):
        assert element.evaluate(IS_TOPMOST_SCRIPT)


def swipe_up(page, x_positions):
    """Move a finger at each of `x_positions` up by 150 pixels."""
    cdp_session = page.context.new_cdp_session(page)
    for event_type, y in [("touchStart", 500), *(("touchMove", y) for y in range(485, 349, -15))]:
        touch_points = [{"x": x, "y": y} for x in x_positions]
        cdp_session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})
    cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_zoomed_map_pans_with_two_fingers_and_page_scrolls_with_one(open_page, large_report):
    page = open_page(large_report.path, **PHONE_OPTIONS)
    page.get_by_role("button", name="Zoom in").click()
    page.locator("#map").evaluate("map => map.scrollIntoView()")
    scroll_y, texts = page.evaluate("scrollY"), get_drawn_texts(page)
    swipe_up(page, [120, 240])
    assert get_drawn_texts(page) != texts and page.evaluate("scrollY") == scroll_y
    assert page.get_by_role("button", name="Whole map").evaluate(IS_TOPMOST_SCRIPT)
    swipe_up(page, [180])
    page.wait_for_function("y => scrollY > y + 50", arg=scroll_y, timeout=3000)


@pytest.mark.parametrize("width", [390, 1280])
def test_map_names_tiny_clusters_and_has_no_tiny_text(run_cli, open_page, width):
    sizes = {"rock": 900, "pop": 600, "jazz": 1, "ska": 1, "dub": 2}
    table = {f"{genre} {index}": {genre: 100} for genre, size in sizes.items() for index in range(size)}
    run_cli("cluster", write_tag_table(table), "-k", 5, "--out", "out")
    page = open_page("out/report.html", viewport={"width": width, "height": 700})
    assert get_drawn_texts(page).keys() >= {"rock", "pop", "jazz", "ska", "dub"}
    page.locator("#map").focus()
    for _ in range(5):
        assert min(text["font_size"] for text in get_drawn_texts(page).values()) >= 9
        page.keyboard.press("+")


def test_search_finds_artist_who_left_earlier(open_page, refresh_on_day):
    for day, jazz_count in ((1, 4), (8, 3), (15, 2)):
        refresh_on_day(day, make_artists(rock=4, pop=4, jazz=jazz_count))
    page = open_page("data/chart/report.html")
    page.get_by_role("searchbox").fill("nobody")
    expect(page.locator("#found")).to_contain_text("only the top artists")
    expect(page.locator("header")).to_contain_text("As of 2027-01-15")
    page.get_by_role("searchbox").fill("jazz 3")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("#12 on 2027-01-01")


@pytest.mark.parametrize("width", [360, 768, 1280])
def test_panel_heading_is_visible_after_load_and_navigation(open_page, sample_report, width):
    page = open_page(sample_report, "#artist=Nirvana", viewport={"width": width, "height": 500})
    assert get_panel_heading(page).evaluate(IS_TOPMOST_SCRIPT)
    page.locator("#panel .choice").last.click()
    expect(get_panel_heading(page)).not_to_have_text("Nirvana")
    assert get_panel_heading(page).evaluate(IS_TOPMOST_SCRIPT)


def test_show_on_map_moves_panel_off_the_name(open_page, sample_report):
    page = open_page(sample_report, viewport={"width": 1280, "height": 720})
    texts, names = get_drawn_texts(page), page.evaluate("artists.map(artist => artist.name)")
    name = max(texts.keys() & names, key=lambda name: texts[name]["x"])
    page.evaluate("name => selectArtist(artistsByName.get(name))", name)
    page.get_by_role("button", name="Show on the map").click()
    panel = page.get_by_role("dialog").bounding_box()
    assert panel["x"] + panel["width"] < get_drawn_texts(page)[name]["x"]


@pytest.mark.parametrize("options", [{}, PHONE_OPTIONS])
def test_large_map_names_most_played_artists_and_keyboard_focus(run_cli, open_page, server, options):
    server.table = make_genre_table(1000, 0)
    names = list(server.table)
    Path("s.csv").write_text("artist,plays\n" + "".join(f"{n},{9000 // i}\n" for i, n in enumerate(names, 1)))
    run_cli("refresh", "s.csv", "-k", 12, "--out", "out")
    page = open_page("out/report.html", **options)
    texts = get_drawn_texts(page)
    assert texts.keys() >= set(names[:12]) and texts.keys().isdisjoint(names[500:])
    page.locator("#map").focus()
    for key in ("ArrowRight", "ArrowDown", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
        assert page.locator("#pointed bdi").inner_text() in get_drawn_texts(page)


def test_zoomed_map_has_no_blank_band_under_headers(open_page, large_report):
    page = open_page(large_report.path, **PHONE_OPTIONS)
    page.evaluate("""() => {
        const context = CanvasRenderingContext2D.prototype;
        const { fillRect, strokeRect } = context;
        Object.assign(window, { headerBottoms: [], genreTops: [] });
        context.fillRect = function (x, y, width, height) {
            if (height === 30 && y > 0) headerBottoms.push(Math.round(y + height));
            fillRect.apply(this, arguments);
        };
        context.strokeRect = function (x, y) { genreTops.push(Math.round(y)); strokeRect.apply(this, arguments); };
    }""")
    page.get_by_role("button", name="Zoom in").click()
    wait_for_redraw(page)
    header_bottoms, genre_tops = page.evaluate("[headerBottoms.filter(y => y < innerHeight / 2), genreTops]")
    assert header_bottoms and set(header_bottoms) <= set(genre_tops)


def test_steps_page_centers_components_and_sums_trails(run_cli, open_page):
    Path("p.csv").write_text("a,b,c\n" + "".join(f"{100 + 3 * i},{50 + i % 3},{7 + i % 2}\n" for i in range(20)))
    run_cli("steps", "p.csv", "-k", 3, "--out", "out")
    data = open_page("out/steps.html").evaluate("data")
    xs = [x for x, _ in data["points"]]
    assert xs == sorted(xs) and sum(xs) == pytest.approx(0, abs=1e-9) and "high end: more a" in data["axes"][0]
    start, _, move = data["frames"][:3]
    assert "drawn at random" in start["text"]
    assert f"add up to {sum(map(math.dist, start['centroids'], move['centroids'])):.4g}." in move["text"]


def test_narrow_overview_keeps_words_whole_and_left_out_has_reasons(run_cli, open_page):
    run_cli("cluster", write_tag_table(make_artists(electronic=3) | {"Bare": {}}), "-k", 1, "--out", "out")
    page = open_page("out/report.html", viewport={"width": 320, "height": 600})
    assert page.locator(".group bdi").first.evaluate("element => element.getClientRects().length") == 1
    assert "has no tags" in "".join(pdf_page.extract_text() for pdf_page in PdfReader(io.BytesIO(page.pdf())).pages)


def test_steps_page_spreads_points_of_unequal_scales(run_cli, open_page):
    Path("p.csv").write_text("age,income\n" + "".join(f"{20 + i % 7 * 8},{20_000 + 3000 * i}\n" for i in range(30)))
    run_cli("steps", "p.csv", "--out", "out")
    page = open_page("out/steps.html")
    xs = page.locator("#dots circle").evaluate_all("dots => dots.map(dot => dot.cx.baseVal.value)")
    assert max(xs) - min(xs) > 300
    expect(page.locator("#notes")).to_contain_text("different scales")


@pytest.mark.parametrize("source", [[], ["sample"]])
def test_steps_page_alternates_phases_and_plays_at_selected_speed(run_cli, open_page, source):
    run_cli("steps", *source, "--out", "out")
    page = open_page("out/steps.html")

    def click_button(button):
        """Click the button, and return the markup of the points and of the centroids."""
        page.get_by_role("button", name=button).click(force=True)
        return page.inner_html("#dots"), page.inner_html("#centroids")

    initial = click_button("Previous")
    assigned = click_button("Next")
    moved = click_button("Next")
    assert initial[0] != assigned[0] == moved[0]
    assert initial[1] == assigned[1] != moved[1]
    assert click_button("Previous") == assigned
    expect(page.locator("#caption")).to_contain_text("Iteration 1, assign")
    page.clock.install(time=0)
    page.clock.pause_at(10)
    page.get_by_label("Speed").select_option("4")
    click_button("Play")
    page.clock.run_for(600)
    expect(page.locator("#position")).to_contain_text("Frame 5 of")
    page.clock.run_for(100_000)
    expect(page.locator("#caption")).to_contain_text("default search")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="Firefox's driver needs telnetlib")
@pytest.mark.filterwarnings("ignore:'telnetlib' is deprecated")
def test_firefox_enter_opens_panel_without_leaving_page(sample_report, tmp_path, monkeypatch):
    from marionette_driver import By, Wait, keys
    from marionette_driver.marionette import Marionette

    binary = find_browser("firefox-esr", "firefox")
    monkeypatch.setenv("HOME", str(tmp_path))
    with socket.socket() as proxy_socket, socket.socket() as driver_socket:
        for unbound in (proxy_socket, driver_socket):
            unbound.bind(("127.0.0.1", 0))
        port = driver_socket.getsockname()[1]
        driver_socket.close()
        # Send Firefox's own network traffic to a loopback proxy port that accepts no connections.
        proxy = {
            "type": 1,
            "socks": "127.0.0.1",
            "socks_port": proxy_socket.getsockname()[1],
            "socks_remote_dns": True,
        }
        prefs = {
            f"network.proxy.{name}": value
            for name, value in (proxy | {"failover_direct": False, "allow_bypass": False}).items()
        }
        firefox = Marionette(bin=binary, port=port, headless=True, prefs=prefs, gecko_log=str(tmp_path))
        try:
            firefox.start_session()
            url = Path(sample_report).resolve().as_uri()
            firefox.navigate(url)
            firefox.find_element(By.ID, "search").send_keys("bjork" + keys.Keys.ENTER)
            Wait(firefox).until(lambda _: "Nearest artists" in firefox.find_element(By.ID, "panel").text)
            assert firefox.get_url() == f"{url}#artist=Bj%C3%B6rk"
            firefox.go_back()
            Wait(firefox).until(lambda _: not firefox.find_element(By.ID, "panel").is_displayed())
        finally:
            firefox.quit(in_app=False)
            firefox.cleanup()
