"""Fetching from ListenBrainz and MusicBrainz, which need no API key."""

import json
from pathlib import Path

import pytest

from tests.factories import make_tag_table
from tests.fake_server import API_KEY, make_mbid
from tests.helpers import get_artists, get_cluster_ids


def pop_requested_endpoints(server):
    """Return the second path segment of each logged request, and clear the request log."""
    requests, server.requests = server.requests, []
    return [query["path"].strip("/").split("/")[1] for query in requests]


def test_default_chart_without_key_is_listenbrainz_in_batches(run_cli, keyless_server):
    keyless_server.table = make_tag_table(120)
    keyless_server.chart = list(keyless_server.table)
    assert "LASTFM_API_KEY" in run_cli("refresh").err
    assert pop_requested_endpoints(keyless_server) == ["stats", "metadata", "metadata"]
    assert vars(run_cli("refresh")) == {"out": "", "err": ""} and pop_requested_endpoints(keyless_server) == ["stats"]
    report = run_cli.json("cluster", "--raw-tags", "-k", 100, "--out", "out")
    assert (report["source"], report["tags_from"]) == ("listenbrainz", "musicbrainz")
    assert {cluster["artists"][0]["name"]: cluster["centroid"] for cluster in report["clusters"]} == dict(
        list(keyless_server.table.items())[:100]
    )
    assert [get_artists(report)["Act 4"][key] for key in ("rank", "plays")] == [5, None]


def test_outputs_credit_tag_service(run_cli, keyless_server):
    Path("s.csv").write_text("artist,date\nAct 1,2026-01-01\nAct 2,2026-02-01\n")
    run_cli("refresh", "s.csv", "-k", 2)
    commands = [
        ["cluster"],
        ["changes"],
        ["explain", "Act 1"],
        ["choose-k", "--max", 3],
        ["steps", "listenbrainz"],
        ["timeline", "s.csv"],
        ["compare", "listenbrainz", "s.csv"],
    ]
    run_cli("fetch")
    printed = [run_cli(*arguments).out for arguments in commands]
    output_paths = [path for path in Path("data").glob("*/*") if path.suffix in (".txt", ".svg", ".html")]
    assert len(output_paths) == 12
    for text in [*printed, *(path.read_text("utf-8") for path in output_paths)]:
        assert "BY-NC-SA" in text and "from Last.fm" not in text


def test_unmapped_listens_are_merged_or_searched(run_cli, keyless_server):
    rows = [
        ("Act 1", make_mbid("Act 1"), 5),
        ("Act 2", "malformed", 6),
        ("Act 1", None, 4),
        ("Nobody", None, 1),
    ]
    items = [dict(zip(["artist_name", "artist_mbid", "listen_count"], row, strict=True)) for row in rows]
    keyless_server.inject_fault = lambda query: (
        (200, {"payload": {"artists": items}}) if "stats" in query["path"] else None
    )
    artists = get_artists(run_cli.json("refresh", "listenbrainz:ann", "-k", 2))
    assert {name: (artist["rank"], artist["plays"], artist.get("reason")) for name, artist in artists.items()} == {
        "Act 1": (1, 9, None),
        "Act 2": (2, 6, None),
        "Nobody": (3, 1, "not found"),
    }
    assert set(keyless_server.pop_searched_names()) == {"Act 2", "Nobody"}


def test_search_escapes_names_and_rejects_fuzzy_matches(run_cli, keyless_server):
    keyless_server.table = {name: {"rock": 3} for name in ['"Quoted" Act', "back\\slash", "A OR B", "!!!"]}
    Path("mine.json").write_text(json.dumps([*keyless_server.table, "Nobody"]))
    report = run_cli.json("refresh", "mine.json", "-k", 1)
    assert set(get_cluster_ids(report)) == set(keyless_server.table)
    assert report["clusters"][0]["centroid"] == {"rock": 100}


def test_export_mbids_are_looked_up_in_batches(run_cli, keyless_server):
    listens = [
        {
            "listened_at": 1_700_000_000,
            "track_metadata": {"artist_name": name, "mbid_mapping": {"artist_mbids": [make_mbid(name)]}},
        }
        for name in keyless_server.chart
    ]
    Path("listens.json").write_text(json.dumps(listens))
    assert len(get_cluster_ids(run_cli.json("refresh", "listens.json"))) == 40
    assert pop_requested_endpoints(keyless_server) == ["metadata"]


def test_file_keeps_tag_service_and_caches_are_separate(run_cli, server):
    Path("mine.txt").write_text("Act 1\nAct 2\n")
    before = run_cli.json("refresh", "mine.txt", "-k", 1)["clusters"]
    server.table = {"Act 1": {"opera": 1}}
    run_cli("fetch", "mine.txt", "--tags-from", "musicbrainz")
    report = run_cli.json("refresh", "mine.txt", "-k", 1)
    assert (report["tags_from"], report["clusters"][0]["centroid"]) == ("musicbrainz", {"opera": 100})
    assert run_cli.json("refresh", "mine.txt", "-k", 1, "--tags-from", "lastfm")["clusters"] == before


def test_refresh_fails_after_api_key_is_removed(run_cli, server, monkeypatch):
    run_cli("refresh")
    monkeypatch.delenv("LASTFM_API_KEY")
    stderr = run_cli("refresh", status=2).err
    assert all(phrase in stderr for phrase in ("Last.fm Pro", "listenbrainz", "--tags-from musicbrainz"))


def test_default_source_is_chart_or_last_fetched(run_cli, server, set_clock):
    cases = [
        ("user:ann", "user:ann"),
        ("listenbrainz::year", "listenbrainz::year"),
        ("user:ann", "user:ann"),
        ("chart", "chart"),
        ("tag:rock", "chart"),
    ]
    for day, (fetched, expected) in enumerate(cases):
        set_clock(day)
        run_cli("fetch", fetched)
        assert run_cli.json("cluster")["source"] == expected


def test_secrets_are_sent_only_to_own_service(run_cli, server, monkeypatch):
    monkeypatch.setenv("LISTENBRAINZ_TOKEN", "hush-hush")
    monkeypatch.setenv("LASTFM_CLUSTERS_CONTACT", "me@example.org")
    Path("mine.txt").write_text("Act 1\nAct 2\n")
    for arguments in (["chart"], ["listenbrainz"], ["mine.txt", "--tags-from", "musicbrainz"]):
        run_cli("fetch", *arguments)
    seen = {(query["path"][:6], "hush" in str(query), API_KEY in str(query)) for query in server.requests}
    assert seen == {("/", False, True), ("/liste", True, False), ("/music", False, False)}
    assert "me@example.org" in server.requests[-1]["headers"]["User-Agent"]
    server.inject_fault = lambda query: (401, {"error": "Bad token hush-hush"})
    stderr = run_cli("fetch", "listenbrainz", status=2).err
    assert "LISTENBRAINZ_TOKEN" in stderr and "hush" not in stderr


@pytest.mark.parametrize(
    ("source", "response", "status", "cause"),
    [
        ("listenbrainz:nobody", None, 2, "no user named 'nobody'"),
        ("listenbrainz:ann:7day", None, 2, "'7day' is not a period"),
        ("listenbrainz:ann", (204, ""), 1, "not computed these statistics yet"),
        ("listenbrainz:ann", (404, "<html>"), 1, "Check LISTENBRAINZ_API_URL"),
        ("listenbrainz", (200, "<html>"), 1, "ListenBrainz is unavailable"),
    ],
)
def test_listenbrainz_error_names_cause(run_cli, keyless_server, source, response, status, cause):
    keyless_server.inject_fault = lambda query: response
    assert cause in run_cli("fetch", source, status=status).err


def test_mbid_lookups_stay_cached_while_referenced(run_cli, keyless_server, set_clock):
    set_clock(1)
    run_cli("fetch")
    set_clock(40)
    all_artists, keyless_server.chart = keyless_server.chart, ["Act 50"]
    run_cli("fetch", "listenbrainz:ann")
    keyless_server.chart, keyless_server.requests = all_artists, []
    run_cli("fetch", "--max-age", "60d")
    assert pop_requested_endpoints(keyless_server) == ["stats"]
