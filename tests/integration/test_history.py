"""Cluster IDs, names and changes across successive snapshots of a source."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

from lastfm_clusters.analysis.history import match_clusters
from lastfm_clusters.config import ClusterOptions
from tests.factories import exclude_prefix, make_artists
from tests.helpers import get_artists, get_cluster_ids, get_cluster_names

ARTISTS = make_artists(rock=4, pop=4, jazz=4)


def test_changes_list_entered_left_and_moved_artists(run_cli, refresh_on_day):
    first = refresh_on_day(1, ARTISTS)
    second = refresh_on_day(8, exclude_prefix(ARTISTS, "jazz 0") | {"pop 0": {"rock": 100}, "New": {"rock": 100}})
    rock, pop, jazz = (get_cluster_ids(first)[f"{genre} 1"] for genre in ("rock", "pop", "jazz"))
    assert first["changes"] is None and get_cluster_names(second) == get_cluster_names(first)
    changes = second["changes"]
    assert (changes["since"], changes["entered"], changes["left"]) == (
        "2027-01-01T06:00:00Z",
        ["New"],
        ["jazz 0"],
    )
    assert changes["moved"] == [{"name": "pop 0", "from": pop, "to": rock}]
    assert {size["id"]: size["after"] - size["before"] for size in changes["resized"]} == {
        rock: 2,
        pop: -1,
        jazz: -1,
    }
    assert run_cli.json("changes") == changes
    assert f"pop 0 ({pop}. pop → {rock}. rock)" in run_cli("changes").out


def test_name_case_change_is_ignored(refresh_on_day):
    refresh_on_day(1, ARTISTS)
    changes = refresh_on_day(8, {name.upper(): tags for name, tags in ARTISTS.items()})["changes"]
    assert changes["entered"] == changes["left"] == changes["moved"] == []


def test_unmatched_cluster_gets_unused_id(refresh_on_day):
    first = refresh_on_day(1, ARTISTS)
    second = refresh_on_day(
        8,
        exclude_prefix(ARTISTS, "jazz") | {f"new {index}": {"tag 9": 100, "tag 1": index + 1} for index in range(4)},
    )
    assert get_cluster_names(second) == {
        key: name for key, name in get_cluster_names(first).items() if name != "jazz"
    } | {4: "tag 9"}
    assert get_cluster_names(refresh_on_day(15, ARTISTS))[5] == "jazz"


def test_cluster_name_persists_until_inaccurate(refresh_on_day):
    cluster = get_cluster_ids(refresh_on_day(1, ARTISTS))["jazz 0"]

    def replace_jazz_tags(**tags):
        return ARTISTS | {f"jazz {index}": {**tags, "tag 1": index + 1} for index in range(4)}

    assert get_cluster_names(refresh_on_day(8, replace_jazz_tags(blues=100, jazz=80)))[cluster] == "jazz"
    assert get_cluster_names(refresh_on_day(15, replace_jazz_tags(blues=100, jazz=20)))[cluster] == "blues"


def test_matching_maximizes_retained_artists():
    # Both new clusters overlap most with old cluster 0. Matching it to new cluster 1 retains 5 + 4 artists.
    old = np.array([0] * 6 + [1] * 4 + [0] * 5 + [1])
    assert match_clusters(np.array([0] * 10 + [1] * 6), old, ["first", "second"]) == {0: "second", 1: "first"}


def test_warm_start_is_kept_within_two_percent_of_new_search(run_cli, refresh_on_day):
    def make_rectangle_table(width, height):
        points = [(x, y, index) for x in (0, width) for y in (0, height) for index in range(3)]
        return {f"{x > 0}{y > 0}{index}": {"rock": 1 + x, "pop": 1 + y, "jazz": 1 + index} for x, y, index in points}

    options = ("-k", 2, "--raw-tags")
    refresh_on_day(1, make_rectangle_table(100, 90), *options)
    kept = refresh_on_day(8, make_rectangle_table(100, 100.5), *options)["changes"]
    assert (kept["moved"], kept["regrouped"]) == ([], False)
    assert len(refresh_on_day(15, make_rectangle_table(100, 102), *options)["changes"]["moved"]) == 6
    assert "were regrouped" in run_cli("changes").out
    assert "were regrouped" not in Path("data/chart/feed.xml").read_text("utf-8")
    assert not refresh_on_day(22, make_rectangle_table(100, 103), *options)["changes"]["regrouped"]
    assert run_cli.json("changes", "--since", "2027-01-08")["regrouped"]
    assert not run_cli.json("changes", "--since", "2027-01-15")["regrouped"]


def test_other_settings_and_reruns_preserve_history(run_cli, refresh_on_day):
    refresh_on_day(1, ARTISTS)
    second = refresh_on_day(8, exclude_prefix(ARTISTS, "pop 0"))
    assert run_cli.json("cluster", "-k", 2)["changes"] is None
    assert run_cli.json("cluster", "-k", 3) == second
    assert refresh_on_day(9, exclude_prefix(ARTISTS, "pop 0"))["changes"] == second["changes"]


def test_later_snapshots_continue_from_fresh_result(run_cli, refresh_on_day):
    refresh_on_day(1, ARTISTS)
    refresh_on_day(8, exclude_prefix(ARTISTS, "pop 0"))
    said = run_cli("cluster", "-k", 3, "--fresh").err
    assert "ended the history of chart with k = 3" in said and "2 clusterings since 2027-01-01" in said
    fresh = run_cli.json("cluster", "-k", 3)
    assert fresh["changes"] is None and get_cluster_names(fresh)[3] == "pop"
    assert get_cluster_names(refresh_on_day(15, ARTISTS)) == get_cluster_names(fresh)


@pytest.mark.parametrize("first_k", [3, 2], ids=["same k", "different k"])
@pytest.mark.parametrize("since", ["2026-06-01", "2027-01-01", "2027-01-07", "2027-01-08T05:00"])
def test_since_uses_historical_tags(run_cli, refresh_on_day, since, first_k):
    refresh_on_day(1, ARTISTS, "-k", first_k)
    refresh_on_day(8, ARTISTS | {"pop 0": {"rock": 100}})
    refresh_on_day(15, ARTISTS | {"pop 0": {"rock": 100}, "New": {"jazz": 100}})
    assert run_cli.json("changes")["moved"] == run_cli.json("changes", "--since", "2027-01-08")["moved"] == []
    changes = run_cli.json("changes", "--since", since)
    assert ([move["name"] for move in changes["moved"]], changes["entered"]) == (["pop 0"], ["New"])


def test_history_key_omits_default_options():
    assert ClusterOptions().history_key == '{"weighting": "genres"}'
    options = ClusterOptions(9, raw_tags=True, ignore_tags=["B ", "a"])
    assert ClusterOptions.from_history_key(options.history_key) == options


@pytest.mark.parametrize("blocking_path", ["out", "out/tree.svg/x"])
def test_write_failure_preserves_history(run_cli, refresh_on_day, blocking_path):
    refresh_on_day(1, ARTISTS)
    before = refresh_on_day(8, exclude_prefix(ARTISTS, "pop 0"))
    Path(blocking_path).parent.mkdir(parents=True, exist_ok=True)
    Path(blocking_path).touch()
    run_cli("cluster", "-k", 3, "--fresh", "--out", "out/below" if blocking_path == "out" else "out", status=1)
    assert run_cli.json("cluster", "-k", 3) == before


def test_each_period_has_separate_history(run_cli, server):
    run_cli("refresh", "user:ann")
    server.chart = server.chart[1:]
    assert run_cli.json("refresh", "user:ann:7day")["changes"] is None
    assert run_cli.json("refresh", "user:ANN:overall")["changes"]["left"] == ["Act 0"]


@pytest.mark.parametrize("file_moves_too", [True, False])
def test_moved_checkout_keeps_file_history_and_output_directory(run_cli, server, monkeypatch, file_moves_too):
    old_directory, new_directory = Path("here").resolve(), Path("deeper/there").resolve()
    file = Path("mine.txt") if file_moves_too else Path("mine.txt").resolve()
    old_directory.mkdir()
    new_directory.parent.mkdir()
    monkeypatch.chdir(old_directory)
    file.write_text("\n".join(server.chart[:20]))
    run_cli("refresh", file)
    monkeypatch.chdir(old_directory.rename(new_directory))
    file.write_text("\n".join(server.chart[:21]))
    assert run_cli.json("refresh", file)["changes"]["entered"] == ["Act 20"]
    assert len(list(Path("data").glob("file.*"))) == 1
    assert run_cli.json("cluster")["source"] == "mine.txt" and str(file.resolve()) in run_cli("status").out


def test_change_summary_lists_ranks_and_genres(run_cli, refresh_on_day):
    refresh_on_day(1, ARTISTS)
    kept = exclude_prefix(exclude_prefix(ARTISTS, "pop 3"), "jazz 2")
    report = refresh_on_day(8, {"jazz 2": ARTISTS["jazz 2"]} | make_artists(bebop=3) | kept | {"rock 1": {}})
    changes = report["changes"]
    assert get_artists(report)["bebop 1"]["rank"] == 3
    assert [tuple(rank.values()) for rank in changes["ranks"][:3]] == [
        ("bebop 0", None, 2),
        ("jazz 2", 11, 1),
        ("bebop 1", None, 3),
    ]
    assert {"name": "pop 3", "before": 8, "after": None} in changes["ranks"]
    assert [tuple(genre.values()) for genre in changes["genres"]] == [
        ("bebop", 0, 3),
        ("jazz", 4, 7),
        ("pop", 4, 3),
        ("rock", 4, 3),
    ]
    assert (changes["lost_tags"], changes["gained_tags"]) == (["rock 1"], [])
    for text in (run_cli("changes").out, Path("data/chart/report.txt").read_text("utf-8")):
        lines = [" ".join(line.split()) for line in text.splitlines()]
        start = lines.index("Since 2027-01-01 06:00 UTC")
        assert start < 6 and lines[start + 1] == "Rising bebop (0 → 3 artists)"
        assert lines[start + 3].startswith("New bebop 0 (#2, in jazz) · bebop 1")
        assert {"Climbers jazz 2 (#11 → #1)", "Gone pop 3 (was #8)", "Lost all tags rock 1"} <= set(lines)
    rows = [row[:4] for row in csv.reader(io.StringIO(run_cli("changes", "--format", "csv").out))]
    assert ["entered", "bebop 0", "", "2"] in rows and ["rank", "jazz 2", "11", "1"] in rows


@pytest.mark.parametrize(("hour", "since"), [(17, "2027-01-01"), (19, "2027-01-08")])
def test_second_refresh_within_twelve_hours_keeps_baseline(refresh_on_day, hour, since):
    refresh_on_day(1, exclude_prefix(ARTISTS, "pop 0"))
    refresh_on_day(8, ARTISTS)
    reversed_artists = dict(reversed(ARTISTS.items()))
    assert refresh_on_day(8, reversed_artists, hour=hour)["changes"]["since"][:10] == since
    assert refresh_on_day(10, reversed_artists)["changes"]["since"][:10] == since


def test_new_artist_on_same_day_is_reported(refresh_on_day):
    refresh_on_day(1, exclude_prefix(ARTISTS, "pop 0"))
    refresh_on_day(8, ARTISTS)
    assert refresh_on_day(8, ARTISTS | make_artists(bebop=1), hour=7)["changes"]["entered"] == ["bebop 0"]


def test_new_file_at_moved_path_gets_separate_history(run_cli, server, monkeypatch):
    old, new = Path("old").resolve(), Path("new").resolve()
    for names in (server.chart[:10], server.chart[20:30]):
        old.mkdir()
        (old / "mine.txt").write_text("\n".join(names))
        monkeypatch.chdir(new if new.exists() else old)
        assert run_cli.json("refresh", old / "mine.txt")["changes"] is None
        if not new.exists():
            old.rename(new)
    assert "Act 0" in get_cluster_ids(run_cli.json("cluster", "mine.txt"))
    assert "Act 20" in get_cluster_ids(run_cli.json("cluster", old / "mine.txt"))


def test_mixed_name_tracks_largest_genres(refresh_on_day):
    core = make_artists(rock=30, pop=30)
    report = refresh_on_day(1, core | make_artists(jazz=6, ska=5, folk=4, soul=3, blues=3))
    assert "mixed: jazz, ska, folk" in get_cluster_names(report).values()
    report = refresh_on_day(8, core | make_artists(jazz=4, ska=5, folk=4, soul=4, blues=3))
    assert "mixed: ska, folk, jazz" in get_cluster_names(report).values()
    report = refresh_on_day(15, core | make_artists(jazz=4, ska=5, folk=3, soul=6, blues=3))
    assert "mixed: soul, ska, jazz" in get_cluster_names(report).values()
