"""Tests of the timeline's distinctive genres, span, partial periods and bands."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.factories import make_artists


@pytest.fixture
def fetch_plays(run_cli, server):
    def fetch_rows(*rows):
        server.table = make_artists(jazz=1, ska=1, pop=1)
        lines = (f"{name} 0,{plays},{month}-05\n" for name, plays, month in rows)
        Path("s.csv").write_text("artist,plays,date\n" + "".join(lines))
        run_cli("fetch", "s.csv")

    return fetch_rows


def make_rows(*years):
    return [("jazz", 50, f"{year}-{month:02}") for year in years for month in range(1, 13)]


def render_timeline(run_cli, *options):
    text = run_cli("timeline", "s.csv", "--out", "out", *options).out
    return text, " ".join(ElementTree.parse("out/timeline.svg").getroot().itertext())


def test_distinctive_genre_has_largest_excess_over_overall_share(run_cli, fetch_plays):
    # Overall: jazz 60%, ska 30%, pop 10%, which are also the shares of 2023.
    plays = {2020: (70, 30, 0), 2021: (50, 30, 20), 2023: (60, 30, 10)}
    genres = ("jazz", "ska", "pop")
    fetch_plays(*[(g, n, f"{year}-06") for year in plays for g, n in zip(genres, plays[year], strict=True) if n])
    periods = run_cli.json("timeline", "s.csv")["periods"]
    assert [period["distinctive_genre"] for period in periods] == ["jazz", "pop", None, None]
    text, figure = render_timeline(run_cli)
    assert re.search(r"2021 +100 +jazz +pop +jazz 0", text)
    assert not re.search(r"\d\. (jazz|ska|pop)", figure)
    lines = run_cli("timeline", "s.csv", "--format", "csv").out.splitlines()
    assert lines[0].endswith(",distinctive_genre") and lines[5].endswith(',"pop"')


@pytest.mark.parametrize("stray_month", ["2005-05", "2025-05"])
def test_stray_play_sets_neither_span_nor_period_length(run_cli, fetch_plays, stray_month):
    fetch_plays(("ska", 1, stray_month), *make_rows(2015, 2016))
    timeline = run_cli.json("timeline", "s.csv")
    assert timeline["by"] == "month" and sum(period["plays"] for period in timeline["periods"]) == 1201
    for output in render_timeline(run_cli):
        assert f"Not shown: 1 play in {stray_month}." in output
        assert set(re.findall(r"(\d{4})-\d\d(?![-\d])", output)) == {"2015", "2016", stray_month[:4]}


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (make_rows(2020, 2021), ["--by", "year"], []),
        (make_rows(2020, 2021, 2022)[2:-1], ["--by", "year"], ["2020", "2022"]),
        (make_rows(2020, 2021), ["--by", "year", "--period", "2020-03..2021-12"], ["2020"]),
        (make_rows(2020) + make_rows(2021)[3:], ["--by", "year", "--period", "2021"], []),
        ([("jazz", 10, "2019-12"), *make_rows(2020)], [], ["2019-12"]),
    ],
)
def test_partial_periods_are_marked(run_cli, fetch_plays, rows, options, expected):
    fetch_plays(*rows)
    text, figure = render_timeline(run_cli, *options)
    assert sorted(set(re.findall(r"([\d-]+)\*", text))) == expected
    assert (f"only part of {' and '.join(expected)}." in figure) == bool(expected)


def test_month_of_fetch_is_partial(run_cli, fetch_plays, set_clock):
    set_clock(20)
    fetch_plays(("jazz", 50, "2020-01"))
    month = re.search(r"Fetched (\d{4}-\d\d)", render_timeline(run_cli)[0])[1]
    fetch_plays(("jazz", 50, "2020-01"), ("jazz", 50, month))
    assert f"{month}*" in render_timeline(run_cli, "--by", "month")[0]


def test_sparse_period_does_not_bend_neighboring_bands(run_cli, fetch_plays):
    fetch_plays(("jazz", 50, "2020-01"), ("ska", 1, "2020-02"), ("jazz", 50, "2020-03"))
    render_timeline(run_cli)
    outlines = re.findall(r'<path d="([^"]+Z)"', Path("out/timeline.svg").read_text())
    assert outlines and all(outline.count("M") == 3 and "C" not in outline for outline in outlines)
