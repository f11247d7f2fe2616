"""Fetching: the tag cache, failed lookups, outage detection and saved options."""

import json
import time
from pathlib import Path

import pytest
from filelock import FileLock

from lastfm_clusters.pipeline import context
from tests.factories import make_tag_table
from tests.fake_server import API_KEY, OFFLINE, UNKNOWN
from tests.helpers import get_artists, get_cluster_ids


def make_artist_fault(names):
    """Return an `inject_fault` callback that fails the lookups of the artists in `names`."""
    return lambda query: OFFLINE if query.get("artist") in names else None


def test_fetch_writes_records_and_refetch_uses_cache(run_cli, server):
    run_cli("fetch")
    assert sorted(server.pop_requested_artists()) == sorted(server.chart)
    records = json.loads(Path("data/chart/records.json").read_bytes())
    assert [record["description"] for record in records] == server.chart
    assert "nothing has changed" in run_cli("fetch").err
    assert len(server.requests) == 1
    assert not any(API_KEY.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())
    run_cli("fetch", "--max-age", 0)
    assert len(server.pop_requested_artists()) == 40


@pytest.mark.parametrize("source", ["user:ann:7day", "tag:rock", "country:peru"])
def test_sources_share_tag_cache(run_cli, server, source):
    chart = run_cli.json("refresh")
    server.pop_requested_artists()
    assert get_cluster_ids(run_cli.json("refresh", source)) == get_cluster_ids(chart)
    assert not server.pop_requested_artists()


def test_only_failed_lookups_are_repeated(run_cli, server):
    server.table["Silent"] = {}
    server.chart += ["Silent", "Nobody"]
    server.inject_fault = make_artist_fault(["Act 3"])
    assert "Act 3" in run_cli("refresh").err
    reasons = {artist["name"]: artist["reason"] for artist in run_cli.json("cluster")["unclustered"]}
    assert reasons == {"Silent": "no tags", "Nobody": "not found", "Act 3": "lookup failed"}
    server.inject_fault = make_artist_fault([])
    server.requests.clear()
    run_cli("fetch")
    assert server.pop_requested_artists() == ["Act 3"]


def test_failed_lookup_keeps_stale_tags(run_cli, server):
    before = run_cli.json("refresh")
    server.inject_fault = make_artist_fault(["Act 3"])
    assert run_cli.json("refresh", "--max-age", 0)["clusters"] == before["clusters"]


@pytest.mark.parametrize(
    ("artist_count", "failed_indices", "status"),
    [(40, [1, 5, 9], 0), (40, [1, 5, 9, 13], 1), (2, [0, 1], 1), (220, range(9), 0), (220, range(10), 1)],
)
def test_failure_count_threshold(run_cli, server, artist_count, failed_indices, status):
    server.table = make_tag_table(artist_count)
    server.chart = list(server.table)
    server.inject_fault = make_artist_fault([server.chart[index] for index in failed_indices])
    run_cli("fetch", "--limit", artist_count, status=status)
    assert Path("data/chart/records.json").exists() == (status == 0)


def test_outage_aborts_early_and_keeps_report(run_cli, server):
    run_cli("refresh")
    before = Path("data/chart/report.json").read_bytes()
    server.inject_fault = make_artist_fault(server.chart)
    server.requests.clear()
    assert "Service offline" in run_cli("refresh", "--max-age", 0, status=1).err
    assert len(set(server.pop_requested_artists())) < 30
    assert Path("data/chart/report.json").read_bytes() == before


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("user:nobody", "no user named 'nobody'"),
        ("user:ann:week", "'week' is not a period"),
        ("tag:nothing", "no artists for the tag 'nothing'"),
        ("country:nowhere", "no country named 'nowhere'"),
        ("tag:", "lacks a name"),
        ("chrat", "no file chrat"),
    ],
)
def test_invalid_source_error_names_cause(run_cli, server, source, cause):
    assert cause in run_cli("fetch", source, status=2).err


def test_autocorrect_applies_only_after_miss_and_never_merges(run_cli, server):
    server.corrections = {"Akt 1": "Act 1", "Akt 2": "Act 2", "Act 3": "Act 4"}
    Path("mine.txt").write_text("Akt 1\nAkt 2\nAct 2\nAct 3\n")
    assert "Akt 1 to Act 1, Akt 2 to Act 2" in run_cli("fetch", "mine.txt").err
    report = run_cli.json("cluster", "mine.txt", "-k", 2)
    assert sorted(get_cluster_ids(report)) == ["Act 1", "Act 2", "Act 3", "Akt 2"]
    assert report["corrections"] == {"Akt 1": "Act 1", "Akt 2": "Act 2"}
    assert run_cli.json("explain", "akt 1", "mine.txt")["name"] == "Act 1"


def test_long_fetch_prints_time_estimate(run_cli, server):
    server.table = make_tag_table(101)
    server.chart = list(server.table)
    server.plays = {"Act 0": 100}
    stderr = run_cli("fetch", "user:ann", "--limit", 101).err
    assert "101 artists will take about" in stderr and "--limit 50" in stderr and "74% of their plays" in stderr


def test_environment_api_key_overrides_dotenv(run_cli, server, monkeypatch):
    Path(".env").write_text("\ufeffLASTFM_API_KEY=saved\r\n", "utf-8")
    run_cli("fetch", "--limit", 1)
    assert server.requests[-1]["api_key"] == API_KEY
    monkeypatch.delenv("LASTFM_API_KEY")
    run_cli("fetch", "--limit", 1)
    assert server.requests[-1]["api_key"] == "saved"


@pytest.mark.parametrize("name", ["LASTFM_RATE", "LASTFM_TIMEOUT", "LASTFM_RETRY_WAIT", "LASTFM_API_URL"])
def test_invalid_setting_error_names_variable(run_cli, server, monkeypatch, name):
    monkeypatch.setenv(name, "nan")
    assert name in run_cli("fetch", status=2).err


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("country:Peru", {"method": "geo.getTopArtists", "country": "Peru"}),
        ("tag:acid jazz", {"method": "tag.getTopArtists", "tag": "acid jazz"}),
        ("user:ann:7day", {"method": "user.getTopArtists", "user": "ann", "period": "7day"}),
        ("listenbrainz", {"path": "/listens/stats/sitewide/artists", "range": "week"}),
        ("listenbrainz::year", {"path": "/listens/stats/sitewide/artists", "range": "year"}),
        ("listenbrainz:a/b?", {"path": "/listens/stats/user/a%2Fb%3F/artists", "range": "all_time"}),
    ],
)
def test_source_determines_request_parameters(run_cli, server, source, expected):
    run_cli("fetch", source)
    assert server.requests[0].items() >= expected.items()


@pytest.mark.parametrize(
    ("day", "hour", "expected"), [(6, 23, 0), (7, 7, 40), (0, 6, 40)], ids=["fresh", "old", "future"]
)
def test_cached_tags_expire_after_six_days(run_cli, server, set_clock, day, hour, expected):
    set_clock(1)
    run_cli("fetch")
    server.pop_requested_artists()
    set_clock(day, hour)
    run_cli("fetch")
    assert len(server.pop_requested_artists()) == expected


@pytest.mark.parametrize("source", ["chart", "mine.txt"])
def test_limit_is_saved_only_after_success(run_cli, server, source):
    Path("mine.txt").write_text("\n".join(server.chart))
    assert len(get_cluster_ids(run_cli.json("refresh", source, "--limit", 30))) == 30
    server.inject_fault = make_artist_fault(server.chart)
    run_cli("refresh", source, "--limit", 40, status=1)
    assert len(get_cluster_ids(run_cli.json("refresh", source))) == 30


@pytest.mark.parametrize("response", [UNKNOWN, (200, {"toptags": {"tag": []}})])
def test_mass_tag_loss_is_outage_and_not_cached(run_cli, server, response):
    before = run_cli.json("refresh")
    all_artists = ["Act 50", *server.chart]
    server.chart = all_artists
    server.inject_fault = lambda query: response if "artist" in query else None
    assert "--force" in run_cli("refresh", "--max-age", 0, status=1).err
    assert run_cli.json("cluster") == before
    server.inject_fault = make_artist_fault([])
    assert sorted(get_cluster_ids(run_cli.json("refresh"))) == sorted(all_artists)


@pytest.mark.parametrize(("lost_count", "options"), [(3, []), (30, ["--force"])])
def test_small_or_forced_tag_loss_is_cached(run_cli, server, lost_count, options):
    run_cli("refresh")
    server.table |= {name: {} for name in server.chart[:lost_count]}
    assert len(run_cli.json("refresh", "--max-age", 0, *options)["changes"]["lost_tags"]) == lost_count
    assert len(run_cli.json("refresh")["unclustered"]) == lost_count


@pytest.mark.parametrize(
    ("source", "size", "options", "status"),
    [
        ("chart", 19, [], 1),
        ("listenbrainz", 19, [], 1),
        ("tag:rock", 0, [], 1),
        ("chart", 20, [], 0),
        ("chart", 19, ["--force"], 0),
        ("chart", 19, ["--limit", 19], 0),
        ("user:ann:7day", 2, [], 0),
        ("listenbrainz:ann:week", 2, [], 0),
    ],
)
def test_halved_chart_is_outage(run_cli, server, source, size, options, status):
    run_cli("fetch", source)
    server.chart = server.chart[:size]
    run_cli("fetch", source, *options, status=status)
    assert f"{40 if status else size} artists, fetched" in run_cli("status").out


def test_repeated_page_error_suggests_limit(run_cli, server):
    server.table = make_tag_table(1100)
    server.chart = list(server.table)
    server.inject_fault = lambda query: server.build_response(query | {"page": "1"})
    assert "--limit 1000" in run_cli("fetch", "--limit", 1100, status=1).err


@pytest.mark.parametrize("response", [(200, {"error": 7}), (400, {"error": 6}), (403, "<html>"), (403, {"error": 17})])
def test_artist_error_fails_only_that_lookup(run_cli, server, response):
    server.inject_fault = lambda query: response if query.get("artist") == "Act 3" else None
    assert "failed for Act 3." in run_cli("refresh").err
    assert get_artists(run_cli.json("cluster"))["Act 3"]["reason"] == "lookup failed"


def test_scattered_failures_are_not_counted_as_consecutive(run_cli, server):
    server.table = make_tag_table(220)
    server.chart = list(server.table)
    server.inject_fault = make_artist_fault(server.chart[::22])
    for _ in range(2):
        run_cli("fetch", "--limit", 220)


def test_fetch_survives_top_tags_failure(run_cli, server):
    def fail_top_tags(query):
        return OFFLINE if query["method"] == "chart.getTopTags" else None

    server.inject_fault = fail_top_tags
    assert "the source's most used tags" in run_cli("fetch").err
    server.inject_fault = make_artist_fault([])
    before = run_cli.json("refresh", "--top-tags", 9)
    assert set(before["clusters"][0]["centroid"]) <= {f"tag {index}" for index in range(6)}
    server.inject_fault = fail_top_tags
    server.chart = server.chart[::-1]
    assert "Using the cached ones" in run_cli("fetch", "--max-age", 0).err
    assert run_cli.json("cluster", "--top-tags", 9)["tags"] == before["tags"]


def test_artist_credit_is_stripped_after_miss_and_plays_merge(run_cli, server):
    server.table |= {"Act 1 feat. Act 2": {"pop": 1}, "Akt 5": {}}
    server.corrections = {"Akt 5": "Act 5"}
    rows = [
        "Act 0",
        "Act 0 - Topic",
        "Act 0 (ft. X)",
        "Act 1 feat. Act 2",
        "Act 4 featuring X",
        "Akt 5 ft. X",
    ]
    Path("s.csv").write_text(
        "artist,date\n" + "".join(f"{name},2026-0{index}-01\n" for index, name in enumerate(rows, 1))
    )
    artists_by_name = get_artists(run_cli.json("refresh", "s.csv", "-k", 1))
    assert {name: (artist["plays"], artist["rank"]) for name, artist in artists_by_name.items()} == {
        "Act 0": (3, 1),
        "Act 1 feat. Act 2": (1, 2),
        "Act 4": (1, 3),
        "Act 5": (1, 4),
    }
    assert [period["plays"] for period in run_cli.json("timeline", "s.csv")["periods"]] == [1] * 6


def test_columns_are_saved_until_reset(run_cli, server):
    Path("t.csv").write_text("Wer,Wie oft\nAct 1,30\nAct 2,20\n")
    assert "lastfm-clusters refresh t.csv" in run_cli("cluster", "t.csv", "--columns", "artist=Wer", status=2).err
    assert "2 artists, 50 plays" in run_cli("fetch", "t.csv", "--columns", "artist=Wer,plays=Wie oft").err
    assert get_artists(run_cli.json("refresh", "t.csv", "-k", 1))["Act 1"]["plays"] == 30
    Path("t.csv").write_text("artist,plays\nAct 1,31\n")
    assert "--columns auto" in run_cli("fetch", "t.csv", status=2).err
    run_cli("fetch", "t.csv", "--columns", "auto")
    assert get_artists(run_cli.json("refresh", "t.csv", "-k", 1))["Act 1"]["plays"] == 31


def test_lock_wait_is_reported_and_times_out(run_cli, server, monkeypatch):
    for name in ("LOCK_NOTICE_SECONDS", "LOCK_WARNING_SECONDS", "LOCK_TIMEOUT_SECONDS"):
        monkeypatch.setattr(context, name, 0.01)
    with FileLock("data/fetch.lock"):
        stderr = run_cli("refresh", status=1).err
    assert stderr.startswith("Still waiting for data/fetch.lock") and "Timed out" in stderr


def test_saved_columns_turn_fetched_list_into_tag_table(run_cli, server):
    Path("t.csv").write_text("Wer,Was,Zahl\nAct 1,ska,3\n")
    run_cli("fetch", "t.csv", "--columns", "artist=Wer")
    run_cli("cluster", "t.csv", "-k", 1, "--columns", "artist=Wer,tag=Was,weight=Zahl")
    assert run_cli.json("cluster", "t.csv", "-k", 1)["clusters"][0]["centroid"] == {"ska": 100}


def test_autocorrections_are_reported_in_file_order(run_cli, server):
    server.corrections = {f"Akt {index}": f"Act {index}" for index in range(5)}
    server.inject_fault = lambda query: time.sleep(0.1) if query.get("artist") == "Akt 0" else None
    Path("mine.txt").write_text("\n".join(server.corrections))
    assert list(run_cli.json("refresh", "mine.txt", "-k", 1)["corrections"]) == list(server.corrections)


def test_list_shorter_than_limit_is_reported(run_cli, server):
    assert "lists only 40 of the 1,200" in run_cli("fetch", "listenbrainz", "--limit", 1200).err


def test_report_states_what_limit_excluded(run_cli, server):
    rows = "".join(
        f"Act {index},2026-01-0{day}\n" for index, plays in enumerate([5, 3, 1, 1]) for day in range(1, plays + 1)
    )
    Path("s.csv").write_text("artist,date\n" + rows)
    run_cli("fetch", "s.csv", "--limit", 2)
    text = run_cli("cluster", "-k", 1).out
    assert "Left out: 2 artists, with 20% of all plays" in text and "because of --limit: 2 artists" in text
