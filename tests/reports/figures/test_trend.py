"""trend.svg."""

import re
from xml.etree import ElementTree

import pytest

from lastfm_clusters.reports.figures.svg import GRAY, PALETTE
from tests.factories import make_artists


def test_time_axis_is_linear(refresh_on_day):
    refresh_on_day(1, make_artists(rock=4, pop=5, jazz=6))
    refresh_on_day(8, make_artists(rock=7, pop=5, jazz=6))
    refresh_on_day(22, make_artists(rock=7, pop=5, jazz=6))
    refresh_on_day(29, make_artists(rock=10, pop=5, ska=3))
    root = ElementTree.parse("data/chart/trend.svg").getroot()
    text = "".join(root.itertext())
    assert all(expected in text for expected in ("2027-01-01 to 2027-01-29", "ska", "jazz", "Last.fm"))
    assert "rock 10" in text and "Chosen by range" in text
    assert not {element.get("stroke") for element in root.iter()} & set(PALETTE)
    # Jazz and rock both have a range of 6, and ties are alphabetical.
    rock = next(element for element in root.iter() if element.get("stroke") == GRAY)
    (x0, y0), *later = (map(float, point) for point in re.findall(r"([\d.]+),([\d.]+)", rock.get("d")))
    (x1, y1), (x2, y2), (x3, y3) = later
    assert 0 < x1 - x0 == pytest.approx((x2 - x1) / 2, abs=0.2) == pytest.approx(x3 - x2, abs=0.2)
    assert y0 > y1 == y2 > y3
