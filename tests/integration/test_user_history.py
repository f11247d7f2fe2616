"""`user:NAME:history`: which months are requested, and that it acts as an export."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

import lastfm_clusters as lc
from tests.fake_server import OFFLINE

SOURCE = "user:ann:history"


def get_time(day):
    return int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())


def pop_requested_months(server):
    requests, server.requests = server.requests, []
    return sorted(f"{datetime.fromtimestamp(int(query['from']), UTC):%y-%m}" for query in requests if "from" in query)


@pytest.fixture(autouse=True)
def add_scrobbles(server, set_clock):
    set_clock(10)
    days = [
        ("2026-09-30", "Act 1"),
        ("2026-10-01", "Act 1"),
        ("2026-10-02", "Act 2"),
        ("2026-12-31", "Various Artists"),
    ]
    server.scrobbles = [(get_time(day), name) for day, name in days]


def test_history_has_each_months_plays(run_cli):
    assert {artist.name: artist.months for artist in lc.fetch(SOURCE).artists} == {
        "Act 1": {"2026-09": 1, "2026-10": 1},
        "Act 2": {"2026-10": 1},
    }
    assert run_cli.json("refresh", SOURCE, "-k", 1, "--period", "2026-10", "--limit", 1)["total_plays"] == 2
    assert "no user named" in run_cli("fetch", "user:nobody:history", status=2).err


def test_month_is_requested_until_14_days_after_its_end(server, set_clock):
    lc.fetch(SOURCE)
    assert pop_requested_months(server) == ["26-09", "26-10", "26-11", "26-12", "27-01"]
    for day, expected in [(14, ["26-12", "27-01"]), (15, ["26-12", "27-01"]), (16, ["27-01"])]:
        set_clock(day)
        lc.fetch(SOURCE)
        assert pop_requested_months(server) == expected
    lc.fetch(SOURCE, max_age=0)
    assert len(pop_requested_months(server)) == 5


def test_failed_month_saves_no_snapshot_and_the_fetch_resumes(run_cli, server):
    server.inject_fault = lambda query: OFFLINE if query.get("from") == str(get_time("2026-11-01")) else None
    assert "unavailable" in run_cli("fetch", SOURCE, status=1).err and "ann" not in run_cli("status").out
    server.inject_fault, server.requests = lambda query: None, []
    run_cli("fetch", SOURCE)
    assert pop_requested_months(server) == ["26-11", "26-12", "27-01"]


def test_month_of_over_1000_artists_is_split(server):
    server.scrobbles = [(get_time("2026-10-01") + 2000 * index, f"Act {index}") for index in range(1100)]
    assert len(lc.fetch(SOURCE, limit=1).artists) == 1100


def test_plays_in_both_halves_of_a_split_month_are_summed(server):
    server.scrobbles = [(get_time("2026-10-01") + 2000 * index, f"Act {index}") for index in range(1100)]
    server.scrobbles.append((get_time("2026-10-31"), "Act 0"))
    assert lc.fetch(SOURCE, limit=1).artists[0].months == {"2026-10": 2}


def test_artist_that_left_stays_private_and_prune_removes_the_months(run_cli, server):
    run_cli("refresh", SOURCE, "-k", 1)
    server.scrobbles.pop(2)
    assert "Act 2" not in run_cli("refresh", SOURCE, "-k", 1, "--max-age", 0, "--format", "text").out
    assert "Act 2" not in Path("data/user.ann.history/report.html").read_text("utf-8")
    run_cli("prune", SOURCE, "--keep", 0)
    server.requests = []
    run_cli("fetch", SOURCE)
    assert len(pop_requested_months(server)) == 5
