"""SVG primitives shared by the figures: elements, colors, text measurement and the frame.

Lengths are in pixels, and y increases downward.
"""

import html
import re
from collections.abc import Callable, Iterable

from ...text import sanitize_text
from ..layout import measure_width, wrap_text

# Based on Okabe and Ito's and Paul Tol's colorblind-safe schemes, in tones visible on white and on black.
# Twelve colors are not distinguishable by themselves, so each is always shown with a name or an id.
PALETTE = [
    "#0A7FC2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#D55E00",
    "#56B4E9",
    "#B5A800",
    "#8A6FE0",
    "#7A9A5A",
    "#B8336A",
    "#44C4B0",
    "#9C6B3C",
]
GRAY = "#A5A9AF"
DEFAULT_WIDTH = 900
NARROW_WIDTH = 400
MARGIN = 20
LINE_HEIGHT = 16
FONT_SIZE = 13
TITLE_FONT_SIZE = 20
LABEL_FONT_SIZE = 12
# The distance from the middle of lowercase letters to their baseline.
BASELINE_OFFSET = 4.5
# Character width divided by font size. It is an overestimate, because the viewer's font is unknown.
CHARACTER_WIDTH_RATIO = 0.6
# Running text includes spaces, so its mean character width is smaller.
RUNNING_TEXT_WIDTH_FACTOR = 0.92
BOLD_WIDTH_FACTOR = 1.1
MIN_LINE_CHARACTERS = 8


def get_color(index: int) -> str:
    """Return the palette color at `index`, wrapping around."""
    return PALETTE[index % len(PALETTE)]


def escape_text(text: str) -> str:
    """Return `text` sanitized and escaped for XML content or an attribute value."""
    return html.escape(sanitize_text(text))


def create_element(tag: str, inner_markup: str = "", /, **attributes: object) -> str:
    """Return an element's markup. Attribute values are escaped, and `inner_markup` is not.

    In attribute names, a trailing underscore is dropped and other underscores become hyphens.
    """
    start_tag = tag
    for name, value in attributes.items():
        text = f"{value:.1f}" if isinstance(value, float) else str(value)
        start_tag += f' {name.rstrip("_").replace("_", "-")}="{escape_text(text)}"'
    return f"<{start_tag}>{inner_markup}</{tag}>" if inner_markup else f"<{start_tag}/>"


def draw_text(x: float, y: float, text: str, **attributes: object) -> str:
    """Return a text element that is vertically centered on `y`."""
    return create_element("text", escape_text(text), x=x, y=y + BASELINE_OFFSET, **attributes)


def draw_label(x: float, y: float, text: str, **attributes: object) -> str:
    """Return a text element in the smaller font of ticks, values and notes."""
    return draw_text(x, y, text, **attributes, font_size=LABEL_FONT_SIZE)


def draw_rect(x: float, y: float, width: float, height: float, fill: str, **attributes: object) -> str:
    """Return a rectangle with a corner at (x, y). A negative `width` extends it to the left."""
    return create_element("rect", x=min(x, x + width), y=y, width=abs(width), height=height, fill=fill, **attributes)


def draw_path(path_data: str, stroke: str = "currentColor", **attributes: object) -> str:
    """Return an unfilled path element."""
    return create_element("path", d=path_data, fill="none", stroke=stroke, **attributes)


def draw_polyline(points: Iterable[tuple[float, float]], stroke: str = "currentColor", **attributes: object) -> str:
    """Return a path element of straight segments through `points`."""
    return draw_path("M" + "L".join(f"{x:.1f},{y:.1f}" for x, y in points), stroke, **attributes)


def estimate_text_width(text: str, font_size: float = FONT_SIZE) -> float:
    """Return a generous estimate of the rendered width of `text`."""
    return CHARACTER_WIDTH_RATIO * font_size * measure_width(text)


def wrap_to_width(text: str, max_width: float, font_size: float = FONT_SIZE) -> list[str]:
    """Return `text` as lines that are estimated to fit in `max_width` pixels."""
    character_width = RUNNING_TEXT_WIDTH_FACTOR * CHARACTER_WIDTH_RATIO * font_size
    return wrap_text(text, max_width=max(MIN_LINE_CHARACTERS, int(max_width / character_width)))


def render_figure(title: str, subtitle: str, body: Iterable[str], size: tuple[float, float], footer: str) -> str:
    """Return an SVG document with `body`, which spans (0, 0) to `size`, between the titles and the footer.

    The figure is dark on white under any color scheme. The HTML page restyles it with CSS.
    """
    width, body_height = size
    text_width = width - 2 * MARGIN
    elements = []
    y = MARGIN - 8.0
    for line in wrap_to_width(title, text_width, TITLE_FONT_SIZE * BOLD_WIDTH_FACTOR):
        elements.append(
            draw_text(MARGIN, y + 0.8 * TITLE_FONT_SIZE, line, font_size=TITLE_FONT_SIZE, font_weight="bold")
        )
        y += 1.4 * TITLE_FONT_SIZE
    for line in wrap_to_width(subtitle, text_width):
        elements.append(draw_text(MARGIN, y + 0.8 * FONT_SIZE, line, font_size=FONT_SIZE, opacity=0.8))
        y += 1.4 * FONT_SIZE
    elements.append(create_element("g", "".join(body), transform=f"translate(0 {y + 12:.0f})"))
    y += body_height + 16
    for line in wrap_to_width(footer, text_width, LABEL_FONT_SIZE):
        y += 14
        elements.append(draw_label(MARGIN, y, line, opacity=0.7))
    width, height = round(width), round(y + MARGIN)
    # A figure in the output directory is recognized by the order and values of the root's attributes.
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        f'color="#1c1e21" font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" role="img" '
        f'preserveAspectRatio="xMinYMin"><title>{escape_text(title)}</title>'
        f'<rect class="background" fill="#fff" width="{width}" height="{height}"/>'
        f'<g fill="currentColor">{"".join(elements)}</g></svg>\n'
    )


def render_responsive_figure(render: Callable[[int], str]) -> str:
    """Return `render(DEFAULT_WIDTH)`, which shows `render(NARROW_WIDTH)` instead if opened alone on a phone."""
    wide, narrow = render(DEFAULT_WIDTH), render(NARROW_WIDTH)
    (width, height), (narrow_width, narrow_height) = _parse_size(wide), _parse_size(narrow)
    # An embedded image has the figure's own aspect ratio and cannot grow, so the query must not match it.
    is_portrait = f"(max-aspect-ratio: {min(75, 95 * width // height)}/100)"
    style = (
        f"@media {is_portrait} and (max-width: 600px), {is_portrait} and (max-device-width: 600px) {{"
        f":root {{ width: 100vw; height: {max(100 * narrow_height / narrow_width, 100 * height / width):.0f}vw }}"
        ":root > * { display: none } :root > .narrow-layout { display: inline } }"
    )
    scale = width / narrow_width
    narrow_group = f'<g class="narrow-layout" display="none" transform="scale({scale:.4f})">{narrow.strip()}</g>'
    return wide.removesuffix("</svg>\n") + f"<style>{style}</style>{narrow_group}</svg>\n"


def _parse_size(figure: str) -> tuple[int, int]:
    width, height = next(re.finditer(r'viewBox="0 0 (\d+) (\d+)"', figure)).groups()
    return int(width), int(height)
