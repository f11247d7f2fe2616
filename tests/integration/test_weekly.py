"""A chart over several weeks: the trend, chart runs and the feed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import feedparser
import pytest

from tests.factories import make_artists
from tests.helpers import get_artists
from tests.integration.files import write_file


@pytest.fixture
def refresh_weeks(refresh_on_day):
    """Return a function that refreshes a chart of 60 in which dub gains an artist a week, and returns the report."""

    def refresh(*weeks):
        return [refresh_on_day(1 + 7 * n, make_artists(dub=n, rock=30 - n, jazz=15, pop=15)) for n in weeks][-1]

    return refresh


def read_entries():
    feed = feedparser.parse("data/chart/feed.xml")
    assert not feed.bozo and feed.version == "atom10"
    return [(entry.id, entry.title, entry.summary) for entry in feed.entries]


def test_slow_rise_is_a_trend_and_no_weekly_news(refresh_weeks):
    assert refresh_weeks(0, 1)["trend"] is None
    assert {"name": "dub", "before": 0, "after": 3} in refresh_weeks(2, 3)["trend"]["genres"]
    text = Path("data/chart/report.txt").read_text("utf-8")
    assert "dub (0 → 3 artists)" in text and "2 → 3 artists" not in text
    report = refresh_weeks(14)
    assert report["trend"]["since"] == "2027-01-08T06:00:00Z"
    assert get_artists(report)["dub 1"]["chart_run"] == {
        "first": "2027-01-15",
        "last": "2027-04-09",
        "peak": 2,
        "snapshots": 3,
    }


def test_feed_entries_are_stable_but_for_a_skipped_artist(refresh_weeks):
    refresh_weeks(0, 1, 2)
    earlier = read_entries()
    assert [title for _, title, _ in earlier] == ["chart, 2027-01-15", "chart, 2027-01-08", "chart, 2027-01-01"]
    assert "dub 1 (#2" in earlier[0][2] and "rock 28" in earlier[0][2]
    assert earlier[0][2].startswith("<h3>Since 2027-01-08</h3>")
    refresh_weeks(3)
    assert read_entries()[1:] == earlier
    write_file("data/corrections.toml", 'skip = ["dub 1", "rock 28"]')
    refresh_weeks(4)
    entries = read_entries()
    assert entries[2][0] == earlier[0][0] and not any("dub 1" in text or "rock 28" in text for *_, text in entries)


def test_repeated_fetch_adds_no_entry(refresh_weeks, refresh_on_day, server):
    refresh_weeks(0, 1)
    earlier = read_entries()
    refresh_on_day(8, dict(reversed(server.table.items())), hour=17)
    assert read_entries() == earlier


def test_feed_has_20_entries_even_for_a_history_without_stored_ones(refresh_weeks, run_cli):
    refresh_weeks(*range(22))
    expected = read_entries()
    with closing(sqlite3.connect("data/store.sqlite")) as connection, connection:
        connection.execute("DELETE FROM feed_entries")
    run_cli("cluster", "-k", 3)
    assert read_entries() == expected and len(expected) == 20


def test_name_stays_text_in_the_feed(refresh_on_day):
    table = make_artists(rock=2, jazz=2)
    refresh_on_day(1, table)
    refresh_on_day(8, table | {"<b>A</b> & ]]>\x07": {"rock": 100}})
    assert "&lt;b&gt;A&lt;/b&gt; &amp; ]]&gt;\ufffd" in read_entries()[0][2]
