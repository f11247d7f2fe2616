"""The parts that the charts share."""

from xml.etree import ElementTree

from lastfm_clusters.reports.figures import charts, svg


def test_bar_lengths_are_proportional_and_colors_follow_value_order():
    # The margins and the value's text leave 200 pixels for the longest bar.
    elements, _ = charts.draw_bar_rows([("a", [4, 1]), ("<b>", [2])], 4, str, top=0, width=290)
    root = ElementTree.fromstring(f"<g>{''.join(elements)}</g>")
    bars = [(float(rect.get("width")), svg.PALETTE.index(rect.get("fill"))) for rect in root.iter("rect")]
    assert bars == [(200, 0), (50, 1), (100, 0)]
    assert list(root.itertext()) == ["a", "4", "1", "<b>", "2"]


def test_negative_width_extends_rectangle_to_the_left():
    rect = ElementTree.fromstring(svg.draw_rect(50, 0, -20, 5, "red"))
    assert (rect.get("x"), rect.get("width")) == ("30", "20")
