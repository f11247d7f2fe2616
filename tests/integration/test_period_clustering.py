"""`--period` with corrections, `--limit`, histories and `refresh`."""

from pathlib import Path

import pytest

import lastfm_clusters as lc
from lastfm_clusters.config import ClusterOptions
from lastfm_clusters.exceptions import InputError
from lastfm_clusters.models import DateRange
from tests.integration.files import write_file

# The artist, the day, and the number of plays on that day.
PLAYS = [
    ("Jazz A", "2022-03-01", 9),
    ("Jazz A", "2024-05-01", 2),
    ("Jazz B", "2024-06-01", 3),
    ("Metal A", "2023-12-31", 4),
    ("Metal B", "2024-12-31", 2),
    ("Metal B", "2025-01-01", 9),
    ("Unknown Act", "2024-01-01", 1),
]


def write_export(plays):
    rows = [f"{name},Song,{day} {hour:02}:30\n" for name, day, count in plays for hour in range(count)]
    write_file("me.csv", "artist,track,date\n" + "".join(rows))


def get_play_summaries(report):
    artists = [*report.artists, *report.unclustered]
    return {artist.name: (artist.plays, artist.rank, artist.first_played) for artist in artists}


@pytest.fixture
def tag_server(server):
    server.table = {
        f"{genre} {letter}": {genre.lower(): 100, "indie": weight}
        for genre in ("Jazz", "Metal")
        for weight, letter in enumerate("ABC", 1)
    }
    write_export(PLAYS)
    return server


@pytest.fixture
def fetched_export(tag_server):
    lc.fetch("me.csv")


@pytest.mark.parametrize("period", ["", "24", "0000", "2024-13", "2024-05-01", "2024..", "2025..2024", "2020-2023", 0])
def test_malformed_period_is_rejected(period):
    with pytest.raises(InputError, match="period"):
        ClusterOptions(period=period)


def test_period_has_its_own_plays_ranks_and_discoveries(fetched_export):
    report = lc.cluster("me.csv", 2, period="2024")
    assert report.period == DateRange("2024-01-01", "2024-12-31")
    assert get_play_summaries(report) == {
        "Jazz B": (3, 1, "2024-06"),
        "Jazz A": (2, 2, "2022-03"),
        "Metal B": (2, 3, "2024-12"),
        "Unknown Act": (1, 4, "2024-01"),
    }
    assert report.discoveries == ["Jazz B", "Metal B", "Unknown Act"]
    assert lc.cluster("me.csv", 1, period="2023-12..2024-02").period == DateRange("2023-12-01", "2024-02-29")


def test_whole_export_has_first_played_and_no_discoveries(fetched_export):
    report = lc.cluster("me.csv", 2)
    assert (report.period, report.discoveries) == (None, None)
    summaries = get_play_summaries(report)
    assert (summaries["Jazz A"], summaries["Unknown Act"]) == ((11, 1, "2022-03"), (1, 5, "2024-01"))


def test_corrections_apply_before_period(fetched_export):
    write_file("data/corrections.toml", 'skip = ["Jazz B"]\n[same]\n"Unknown Act" = "Metal A"\n')
    report = lc.cluster("me.csv", 2, period="2024")
    assert get_play_summaries(report)["Metal A"] == (1, 4, "2023-12")
    assert [artist.name for artist in report.unclustered] == ["Jazz B"]
    assert report.discoveries == ["Metal B"]


@pytest.mark.parametrize(("period", "expected"), [("2023-02..2023-12", None), ("2023-03..2023-12", ["Metal A"])])
def test_discoveries_need_plays_a_year_before(fetched_export, period, expected):
    assert lc.cluster("me.csv", 1, period=period).discoveries == expected


def test_previous_period_has_equal_length_and_a_fifth_of_the_plays(fetched_export, run_cli):
    previous = run_cli.json("cluster", "me.csv", "-k", 1, "--period", "2024-05..2024-12")["previous_period"]
    assert (previous["from"], previous["to"], previous["total_plays"]) == ("2023-09-01", "2024-04-30", 5)
    assert previous["genres"] == [
        {"name": "jazz", "before": 0, "after": pytest.approx(5 / 7)},
        {"name": "metal", "before": 1, "after": pytest.approx(2 / 7)},
    ]
    text = " ".join(run_cli("cluster", "me.csv", "-k", 1, "--period", "2024-05..2024-12").out.split())
    assert "Compared with 2023-09 to 2024-04 Plays 5 → 7 Rising jazz (0% → 71%) Falling metal (100% → 29%)" in text
    assert lc.cluster("me.csv", 1, period="2025-01").previous_period.total_plays == 2
    assert lc.cluster("me.csv", 1, period="2024-05").previous_period is None


def test_plays_beyond_limit_follow_period(tag_server):
    lc.fetch("me.csv", limit=2)
    assert lc.cluster("me.csv", 2, period="2024").total_plays == 8
    assert lc.cluster("me.csv", 1, period="2025").unclustered == []
    with pytest.raises(InputError, match="higher --limit"):
        lc.cluster("me.csv", 1, period="2023")


def test_queries_take_a_period_and_never_inherit_one(fetched_export, run_cli):
    run_cli("cluster", "me.csv", "-k", 3)
    run_cli("cluster", "me.csv", "-k", 1, "--period", 2024)
    periods = lc.timeline("me.csv", period="2024").periods
    plays_by_month = {period.period: period.plays for period in periods if period.plays}
    assert plays_by_month == {"2024-01": 1, "2024-05": 2, "2024-06": 3, "2024-12": 2}
    assert run_cli.json("explain", "metal a", "me.csv", "--period", 2024)["reason"] == "outside period"
    assert run_cli.json("explain", "metal a", "me.csv")["cluster"]
    keywords = [{}, {"period": "2024"}, {"period": "2022..2025"}, {"k": 2}]
    assert [len(lc.timeline("me.csv", **item).periods[0].clusters) for item in keywords] == [3, 1, 1, 2]
    assert sum(len(playlist.tracks) for playlist in lc.playlists("me.csv")) == 5


def test_inherited_k_is_lowered_but_an_explicit_one_is_not(fetched_export, run_cli):
    run_cli("cluster", "me.csv", "-k", 4)
    assert [playlist.name for playlist in lc.playlists("me.csv", period="2023")] == ["metal"]
    run_cli("playlists", "me.csv", "--period", 2023, "-k", 4, status=2)


def test_queries_use_the_latest_snapshot_and_save_no_clustering(fetched_export, run_cli):
    run_cli("cluster", "me.csv", "-k", 2)
    write_export([*PLAYS, ("Jazz C", "2025-02-01", 5)])
    lc.fetch("me.csv")
    assert (
        run_cli.json("explain", "jazz c", "me.csv")["cluster"] == run_cli.json("explain", "jazz a", "me.csv")["cluster"]
    )
    assert run_cli.json("cluster", "me.csv", "-k", 2)["changes"]["entered"] == ["Jazz C"]


def test_baseline_without_plays_in_the_period_is_empty(fetched_export, run_cli):
    write_export([*PLAYS, ("Jazz C", "2026-02-01", 5)])
    lc.fetch("me.csv")
    changes = run_cli.json("changes", "me.csv", "--period", 2026, "--since", "2020-01-01")
    assert (changes["entered"], changes["left"], changes["resized"][0]["before"]) == (["Jazz C"], [], 0)


def test_report_removes_obsolete_files_of_an_earlier_report(fetched_export, run_cli):
    run_cli("cluster", "me.csv", "-k", 2, "--out", "out")
    run_cli("choose-k", "sample", "--max", 3, "--out", "out")
    write_file("out/genres.csv", "my own file")
    run_cli("cluster", "sample", "--out", "out")
    names = {path.name for path in Path("out").iterdir()}
    assert not names & {"history.csv", "trend.svg", "timeline.svg"} and {"genres.csv", "choose-k.svg"} <= names


@pytest.mark.parametrize("keywords", [{"raw_tags": "no"}, {"ignore_tags": 7}, {"ignore_tags": [None]}, {"fresh": "no"}])
def test_invalid_keyword_is_rejected(keywords):
    with pytest.raises(InputError, match=next(iter(keywords))):
        lc.cluster("sample", **keywords)


def test_changes_compare_same_period_of_two_exports(tag_server, run_cli, set_clock):
    set_clock(1)
    before = run_cli.json("refresh", "me.csv", "-k", 2, "--period", 2024)
    write_export([*PLAYS, ("Metal A", "2024-07-01", 1), ("Jazz C", "2025-02-01", 5)])
    set_clock(8)
    after = run_cli.json("refresh", "me.csv", "-k", 2, "--period", "2024-01..2024-12")
    assert [after["changes"][key] for key in ("entered", "left", "moved")] == [["Metal A"], [], []]
    cluster_ids = [{cluster["name"]: cluster["id"] for cluster in report["clusters"]} for report in (before, after)]
    assert cluster_ids[0] == cluster_ids[1]
    assert lc.cluster("me.csv", 2, period=2024).changes.entered == ["Metal A"]
    assert lc.cluster("me.csv", 2).changes is None


@pytest.mark.parametrize("source", ["me.csv", "chart", "listenbrainz"])
def test_refresh_checks_period_before_first_request(tag_server, run_cli, source):
    run_cli("refresh", source, "--period", 2019, status=2)
    assert not tag_server.requests


def test_new_listenbrainz_period_updates_latest_snapshot(keyless_server):
    def add_range(query):
        payload = keyless_server.build_response(query)[1]["payload"]
        return 200, {"payload": payload | {"from_ts": 1720396800, "to_ts": 1721001600}}

    lc.fetch("listenbrainz")
    expected = DateRange("2024-07-08", "2024-07-14")
    keyless_server.inject_fault = add_range
    assert not lc.fetch("listenbrainz").is_new
    report = lc.cluster("listenbrainz", 2)
    assert (report.period, report.discoveries) == (expected, None)


def test_titled_period_page_names_period_and_omits_trend_by_fetch_date(run_cli, server, set_clock):
    server.table = {"Act 1": {"jazz": 100}}
    for day, play_count in [(1, 1), (9, 2)]:
        set_clock(day)
        Path("new.csv").write_text("artist,date\n" + "Act 1,2024-03-04\n" * play_count)
        options = ["-k", 1, "--period", 2024, "--title", "Mine", "--out", "out", "--format", "text"]
        text = run_cli("refresh", "new.csv", *options).out
    assert "2 plays by 1 artist, in 1 cluster in the period 2024." in text
    assert "Date (UTC)" not in Path("out/report.html").read_text()
    assert "Date (UTC)" in Path("out/trend.svg").read_text()
