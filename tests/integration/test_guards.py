"""Guards against outages and lost history, and the warnings that a run prints."""

from pathlib import Path

import pytest

from lastfm_clusters.exceptions import Failure
from lastfm_clusters.models import Snapshot
from lastfm_clusters.pipeline.fetch.guards import check_month_coverage
from lastfm_clusters.sources import parse_source
from tests.factories import make_artists, write_tag_table
from tests.fake_server import API_KEY
from tests.helpers import get_artists, get_cluster_ids
from tests.integration.files import make_history_csv, write_file

ARTISTS = make_artists(rock=6, jazz=5, pop=4)
NO_TAGS = 200, {"toptags": {"tag": []}}


def test_much_lower_limit_needs_force_once_clustered(run_cli, server):
    run_cli("fetch", "tag:rock")
    run_cli("fetch", "tag:rock", "--limit", 19)
    run_cli("refresh", "chart")
    error = run_cli("refresh", "chart", "--limit", 19, status=1).err
    assert "--force" in error and "later refreshes" in error
    assert len(get_artists(run_cli.json("refresh", "chart"))) == 40
    run_cli("refresh", "chart", "--limit", 20)
    assert len(get_artists(run_cli.json("refresh", "chart", "--limit", 9, "--force"))) == 9


@pytest.mark.parametrize("count", [0, 19])
@pytest.mark.parametrize("source", ["user:ann", "listenbrainz:ann"])
def test_halved_all_time_list_is_outage(run_cli, server, source, count):
    run_cli("fetch", source)
    server.chart = server.chart[:count]
    error = run_cli("fetch", source, status=1).err
    assert "outage" in error and "--force" in error
    run_cli("fetch", source, "--force", status=0 if count else 2)


def test_newer_export_does_not_drop_earlier_years(run_cli, server):
    old, new = make_history_csv(server.chart[:9], 2023), make_history_csv(server.chart[:9], 2024)
    run_cli("fetch", write_file("mine/a.csv", old).parent)
    error = run_cli("fetch", write_file("mine/a.csv", new).parent, status=1).err
    assert "2023-03" in error and "one folder" in error and "--force" in error
    run_cli("fetch", write_file("mine/b.csv", old).parent)
    # Exactly half of the plays may go.
    Path("mine/b.csv").unlink()
    run_cli("fetch", "mine")


def test_first_fetch_during_outage_caches_no_empty_response(run_cli, server):
    server.inject_fault = lambda query: NO_TAGS if query.get("artist") in server.chart[:21] else None
    error = run_cli("fetch", status=1).err
    assert "outage" in error and "--force" in error
    server.inject_fault, server.requests = lambda query: None, []
    assert len(get_cluster_ids(run_cli.json("refresh"))) == 40
    assert sorted(server.pop_requested_artists()) == sorted(server.chart[:21])


def test_known_untagged_chart_artists_are_no_outage(run_cli, server):
    server.table |= dict.fromkeys(server.chart[:30], {})  # noqa: RUF024
    run_cli("fetch", "--force")
    run_cli("fetch", "--max-age", 0)
    server.pop_requested_artists()
    run_cli("fetch")
    assert server.pop_requested_artists() == []


def test_list_with_only_empty_responses_is_looked_up_again(run_cli, server):
    server.inject_fault = lambda query: NO_TAGS if "artist" in query else None
    run_cli("fetch", "user:ann")
    server.inject_fault = lambda query: None
    assert len(get_cluster_ids(run_cli.json("refresh", "user:ann"))) == 40


@pytest.mark.parametrize(("day", "is_stale"), [(14, False), (16, True)])
def test_stale_listenbrainz_chart_is_warned_about(run_cli, server, set_clock, day, is_stale):
    def add_timestamp(query):
        if "stats" in query["path"]:
            return 200, {"payload": server.build_response(query)[1]["payload"] | {"last_updated": 1798761600}}

    server.inject_fault = add_timestamp
    set_clock(day)
    assert ("2027-01-01" in run_cli("refresh", "listenbrainz").err) == is_stale


def test_changed_default_source_is_warned_about_once(run_cli, keyless_server, monkeypatch):
    run_cli("refresh")
    monkeypatch.setenv("LASTFM_API_KEY", API_KEY)
    assert "previous refresh used listenbrainz" in run_cli("refresh").err
    assert run_cli("refresh").err == ""


def test_fresh_warns_even_from_refresh(run_cli, server):
    run_cli("refresh")
    assert "ended the history" in run_cli("refresh", "--fresh").err


def test_misspelled_correction_is_warned_about(run_cli):
    text = 'skip = ["Nobody Here", "bjork"]\n[same]\n"Beatles" = "The Beatles"\n[tags]\n"Metalica" = ["jazz"]'
    write_file("data/corrections.toml", text)
    warnings = [line for line in run_cli("cluster", "sample").err.splitlines() if "corrections" in line]
    assert [line.split("'")[1::2] for line in warnings] == [["Metalica", "Metallica"]]


def test_tags_correction_follows_same(run_cli):
    write_file("data/corrections.toml", '[same]\n"rock 0" = "rock 1"\n[tags]\n"rock 0" = ["jazz"]')
    clusters = get_cluster_ids(run_cli.json("cluster", write_tag_table(ARTISTS), "-k", 3))
    assert clusters["rock 1"] == clusters["jazz 0"] != clusters["rock 2"]


def test_warnings_and_errors_contain_no_control_characters(run_cli, server):
    name = "Act\x1b[2J\x07"
    server.chart.append(name)
    server.inject_fault = lambda query: (400, "") if query.get("artist") == name else None
    messages = run_cli("refresh").err + run_cli("cluster", name, status=2).err
    assert messages.count("Act\ufffd[2J\ufffd") == 2 and "\x1b" not in messages


def test_month_guard_ignores_excluded_plays_without_stored_months():
    """Before store format 3, a snapshot had only the total of the plays beyond --limit."""
    previous = Snapshot([], total_plays=109, monthly_plays={"2023-01": 6, "2024-01": 3}, is_history=True)
    with pytest.raises(Failure, match="67% of its last fetch's plays"):
        check_month_coverage(parse_source("mine.csv"), Snapshot([], monthly_plays={"2024-01": 3}), previous)
