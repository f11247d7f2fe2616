"""`--period`, and the days that a ListenBrainz list covers."""

from pathlib import Path

import pytest

import lastfm_clusters as lc
from lastfm_clusters.config import ClusterOptions
from tests.helpers import get_artists

DAYS = {
    "Ada": ["2023-12-29", "2023-12-30", "2023-12-31", "2024-01-01"],
    "Bo": ["2024-06-01", "2024-12-31", "2025-01-01"],
    "Cy": ["2023-01-01", "2023-01-02"],
    "Di": ["2024-03-01"],
}


@pytest.fixture
def history(run_cli, server):
    """Fetch mine.csv, with Di beyond the limit."""
    server.table = {name: {"jazz": 100} for name in DAYS}
    Path("mine.csv").write_text("artist,date\n" + "".join(f"{n},{day}\n" for n, days in DAYS.items() for day in days))
    run_cli("fetch", "mine.csv", "--limit", 3)


def test_period_selects_plays_and_ranks(run_cli, history):
    report = run_cli.json("cluster", "mine.csv", "-k", 1, "--period", 2024)
    assert report["period"] == {"from": "2024-01-01", "to": "2024-12-31"}
    assert {name: (a["plays"], a["rank"]) for name, a in get_artists(report).items()} == {
        "Bo": (2, 1),
        "Ada": (1, 2),
        "Di": (1, 3),
    }
    assert "4 plays by 3 artists" in (text := run_cli("cluster", "mine.csv", "-k", 1, "--period", 2024).out)
    assert "2 artists, 75% of plays" in text
    assert run_cli.json("explain", "Cy", "mine.csv", "--period", 2024)["reason"] == "outside period"
    assert sum(period["plays"] for period in run_cli.json("timeline", "mine.csv", "--period", 2024)["periods"]) == 4


def test_compare_applies_period_to_dated_source_only(run_cli, history):
    Path("b.txt").write_text("Cy\nBo\n")
    run_cli("fetch", "b.txt")
    comparison = lc.compare("mine.csv", "b.txt", 1, period="2024")
    assert (comparison.shared, [item.name for item in comparison.suggestions]) == (["Bo"], ["Cy"])
    with pytest.raises(lc.InputError, match="neither"):
        lc.compare("sample", "b.txt", 1, period="2024")


def test_equal_periods_share_a_history():
    assert ClusterOptions(period="2024").history_key == ClusterOptions(period="2024-01..2024").history_key
    assert "period" not in ClusterOptions().history_key


@pytest.mark.parametrize(
    ("source", "period", "message"),
    [
        ("mine.csv", "2019", "from 2023-01 to 2025-01"),
        ("mine.csv", "2024-13", "not a period"),
        ("mine.csv", "2025..2024", "ends before"),
        ("sample", "2024", "export with dates"),
    ],
)
def test_invalid_period_is_rejected(history, source, period, message):
    with pytest.raises(lc.InputError, match=message):
        lc.cluster(source, 1, period=period)
