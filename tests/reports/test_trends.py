"""Tests of the history, timeline and comparison outputs."""

import csv
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.factories import exclude_prefix, make_artists, write_tag_table
from tests.helpers import get_cluster_ids


def parse_svg(path):
    root = ElementTree.parse(path).getroot()
    return root, "".join(root.itertext())


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_history_csv_has_cluster_sizes_by_date(refresh_on_day):
    refresh_on_day(1, make_artists(rock=4, pop=5, jazz=6))
    refresh_on_day(8, make_artists(rock=7, pop=5, jazz=6))
    refresh_on_day(22, make_artists(rock=7, pop=5, jazz=6))
    refresh_on_day(29, make_artists(rock=10, pop=5, ska=3))
    rows = [
        (row["date"][8:10], row["cluster_name"], row["artists"])
        for row in parse_csv(Path("data/chart/history.csv").read_text())
    ]
    assert [(day, size) for day, name, size in rows if name == "rock"] == [
        ("01", "4"),
        ("08", "7"),
        ("22", "7"),
        ("29", "10"),
    ]
    assert [day for day, name, _ in rows if name == "jazz"] == ["01", "08", "22"]


@pytest.fixture
def refresh_export(run_cli, server):
    def refresh_plays(*plays):
        server.table = make_artists(jazz=3, ska=3)
        Path("s.csv").write_text("artist,date\n" + "".join(f"{name},{date}\n" for name, date in plays))
        return get_cluster_ids(run_cli.json("refresh", "s.csv", "-k", 2))

    return refresh_plays


def test_timeline_groups_by_utc_month_and_includes_empty_months(run_cli, refresh_export):
    cluster_ids = refresh_export(
        ("jazz 0", "2025-12-01T00:30:00+02:00"),
        *[
            ("ska 1", "2026-02-02"),
            ("ska 1", "2026-02-03"),
            ("jazz 0", "2026-02-04"),
            ("Nobody", "2026-02-05"),
        ],
    )
    first, *empty_periods, last = run_cli.json("timeline", "s.csv")["periods"]
    assert [(period["period"], period["plays"]) for period in (first, *empty_periods)] == [
        ("2025-11", 1),
        ("2025-12", 0),
        ("2026-01", 0),
    ]
    clusters = {str(cluster_ids["ska 1"]): 2, str(cluster_ids["jazz 0"]): 1}
    assert last == {
        "period": "2026-02",
        "plays": 4,
        "total_plays": 4,
        "clusters": clusters,
        "unclustered": 1,
        "top_genre": "ska",
        "top_artist": "ska 1",
        "distinctive_genre": "ska",
    }
    rows = parse_csv(run_cli("timeline", "s.csv", "--by", "year", "--format", "csv").out)
    assert {row["cluster_name"]: row["share"] for row in rows[3:]} == {
        "ska": "0.5",
        "jazz": "0.25",
        "": "0.25",
    }
    table = run_cli("timeline", "s.csv", "--out", "out").out.split("Month")[2].splitlines()
    shares = dict(zip(table[0].split(), table[4].split()[1:], strict=True))
    assert shares == {f"{cluster_ids['ska 1']}.": "50%", f"{cluster_ids['jazz 0']}.": "25%", "none": "25%"}
    assert all(expected in parse_svg("out/timeline.svg")[1] for expected in ("2025-11 to 2026-02", "left out", "ska"))


@pytest.mark.parametrize(("last", "by"), [("2022-12-31", "month"), ("2023-01-01", "year")])
def test_timeline_unit_depends_on_date_range(run_cli, refresh_export, last, by):
    refresh_export(("jazz 0", "2020-01-01"), ("ska 0", last))
    assert run_cli.json("timeline", "s.csv")["by"] == by


def test_compare_reports_shares_in_every_format(run_cli, server):
    server.table = make_artists(jazz=3, ska=3)
    Path("a.csv").write_text("artist,plays\njazz 0,70\njazz 1,10\nska 0,20\nNobody,900\n")
    Path("b.csv").write_text("artist,plays\nJAZZ 1,1\nska 1,2\nska 2,1\n")
    for name in ("a.csv", "b.csv"):
        run_cli("fetch", name)
    store_bytes = Path("data/store.sqlite").read_bytes()
    result = run_cli.json("compare", "a.csv", "b.csv", "-k", 2)
    assert {cluster["name"]: (cluster["artists"], cluster["shares"]) for cluster in result["clusters"]} == {
        "ska": ([1, 2], [0.2, 0.75]),
        "jazz": ([2, 1], pytest.approx([0.8, 0.25])),
    }
    assert (result["by"], result["shared"], result["overlap"]) == ("plays", ["jazz 1"], pytest.approx(0.45))
    assert result["genres"][0] == {"name": "jazz", "shares": pytest.approx([0.8, 0.25])}
    assert re.search(r"jazz +80% \(2\) +25% \(1\)", run_cli("compare", "a.csv", "b.csv", "-k", 2).out)
    assert len(parse_csv(run_cli("compare", "a.csv", "b.csv", "-k", 2, "--format", "csv").out)) == 4
    assert "overlap by 45%" in parse_svg(*Path("data").glob("file.a-csv*/compare.svg"))[1]
    assert Path("data/store.sqlite").read_bytes() == store_bytes


def test_compare_prefers_first_source_tags_for_shared_artist(run_cli):
    first_path = write_tag_table(make_artists(jazz=2) | {"Bare": {}, "Both": {"jazz": 9}}, "a.json")
    second_path = write_tag_table(
        exclude_prefix(make_artists(ska=3), "ska 0") | {"Bare": {"ska": 1}, "Both": {"ska": 1}}, "b.json"
    )
    result = run_cli.json("compare", first_path, second_path, "-k", 2)
    assert result["by"] == "artists"
    assert {cluster["name"]: cluster["artists"] for cluster in result["clusters"]} == {
        "jazz": [3, 1],
        "ska": [1, 3],
    }


def test_compare_needs_plays_in_both_sources_and_history_has_play_shares(run_cli, server, refresh_on_day):
    server.plays = {"jazz 0": 11}
    for source in ("chart", "user:ann"):
        refresh_on_day(1, make_artists(jazz=2, ska=2, pop=2), source)
    assert run_cli.json("compare", "user:ann", "chart", "-k", 3)["by"] == "artists"
    rows = parse_csv(Path("data/user.ann/history.csv").read_text())
    assert {row["cluster_name"]: row["share_of_plays"] for row in rows} == {
        "jazz": "0.75",
        "ska": "0.125",
        "pop": "0.125",
    }


def test_timeline_works_before_small_export_is_clustered(run_cli, server):
    Path("s.csv").write_text("artist,date\nAct 1,2026-01-01\nAct 2,2026-02-01\n")
    run_cli("fetch", "s.csv")
    assert len(run_cli.json("timeline", "s.csv")["names"]) == 2


def test_top_genre_does_not_require_listed_artists(run_cli, server):
    server.table = make_artists(jazz=1, ska=1)
    Path("s.csv").write_text("artist,date\njazz 0,2026-01-01\nska 0,2026-02-01\n")
    run_cli("refresh", "s.csv", "-k", 1)
    assert [period["top_genre"] for period in run_cli.json("timeline", "s.csv")["periods"]] == ["jazz", "ska"]
