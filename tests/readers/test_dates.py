"""Dates of plays."""

import random

import pytest

from tests.readers.helpers import get_summary, parse_artists


@pytest.mark.parametrize(
    ("dates", "months"),
    [
        (["1706745599", "1706745600"], {"2024-01": 1, "2024-02": 1}),
        (["1706745599000", "1706745600"], {"2024-01": 1, "2024-02": 1}),
        (["2024-02-01T00:30:00+01:00", "2024-01-31T22:30:00-01:00"], {"2024-01": 2}),
        (["January 31, 2024 11:59 PM", "1 Feb 2024, 00:00"], {"2024-01": 1, "2024-02": 1}),
        (["31/01/2024 10:00", "01/02/2024 10:00"], {"2024-01": 1, "2024-02": 1}),
        (["01/31/2024 10:00", "01/02/2024 10:00"], {"2024-01": 2}),
        (["01.02.2024", "45323.5"], {"2024-02": 2}),
        (["01/02/2024", "03/04/2024"], {}),
        (["01 Jan 1970 00:00", "01 Jan 1970 00:00"], {}),
        (["15 Sept 2023", "Sep 15th, 2023"], {"2023-09": 2}),
        (["Sun, 31 Dec 2023 23:00:00 -0500", "Mon Jan 01 10:00:00 UTC 2024"], {"2024-01": 2}),
        (["31-Jan-24", "January 31, 2024 at 10:00\u202fPM"], {"2024-01": 2}),
        (["202411", "Sep 2024"], {}),
        (["4102444800", "1989-12-31"], {}),
        (["yesterday", "2024-01-31"], {"2024-01": 1}),
    ],
)
def test_plays_are_dated_in_utc_or_reported_as_undated(dates, months):
    content = "artist\tdate\n" + "".join(f"Low\t{date}\n" for date in dates)
    assert [(artist.plays, artist.months) for artist in parse_artists(content)] == [(2, months)]
    assert ("no usable date" in get_summary(content)) == (sum(months.values()) < 2)


@pytest.mark.parametrize("order", [list, reversed, lambda rows: random.Random(0).sample(rows, len(rows))])
def test_monthly_plays_are_independent_of_row_order(order):
    # Every hour of January and February 2024. Can has the last of each day, and January's are there twice.
    rows = [f"{1704067200 + 3600 * hour},{'Can' if hour % 24 == 23 else 'Low'},A\n" for hour in range(60 * 24)]
    content = "uts,artist,track\n" + "".join(order(rows + rows[: 31 * 24]))
    assert {artist.name: artist.months for artist in parse_artists(content)} == {
        "Low": {"2024-01": 31 * 23, "2024-02": 29 * 23},
        "Can": {"2024-01": 31, "2024-02": 29},
    }
