"""The plays since an earlier snapshot, and `compare`'s suggestions."""

from pathlib import Path

import pytest

TAGS = {"Ada": {"jazz": 100}, "Bo": {"metal": 100}, "Cy": {"jazz": 100, "soul": 9}, "Di": {"metal": 100, "punk": 9}}


def write_history(plays_by_month):
    """Write mine.csv from {month: {artist: plays}}."""
    rows = [
        f"{name},{month}-{day + 1:02}\n"
        for month, plays in plays_by_month.items()
        for name, count in plays.items()
        for day in range(count)
    ]
    Path("mine.csv").write_text("artist,date\n" + "".join(rows))


def test_history_reports_new_plays_instead_of_ranks(run_cli, server, set_clock):
    server.table = TAGS
    write_history({"2024-04": {"Ada": 1, "Bo": 3}})
    run_cli("refresh", "mine.csv", "-k", 1)
    set_clock(30)
    write_history({"2024-04": {"Ada": 1, "Bo": 2}, "2024-05": {"Ada": 4, "Di": 1}})
    new_plays = run_cli.json("refresh", "mine.csv", "-k", 1)["changes"]["new_plays"]
    assert new_plays["artists"] == [{"name": "Ada", "plays": 4}, {"name": "Di", "plays": 1}]
    assert new_plays["genres"] == [
        {"name": "jazz", "before": 0.25, "after": 0.8},
        {"name": "metal", "before": 0.75, "after": 0.2},
    ]
    text = run_cli("changes", "mine.csv").out
    assert "5 plays of 2 artists" in text and "jazz (80%, usually 25%)" in text and "Climbers" not in text


def test_new_plays_of_an_artist_that_crosses_the_limit_are_known(run_cli, server, set_clock):
    server.table = TAGS
    april = {"Ada": 9, "Bo": 3, "Cy": 2}
    write_history({"2024-04": april})
    run_cli("refresh", "mine.csv", "-k", 1, "--limit", 2)
    set_clock(30)
    write_history({"2024-04": april, "2024-05": {"Cy": 5, "Di": 6}})
    new_plays = run_cli.json("refresh", "mine.csv", "-k", 1, "--limit", 3)["changes"]["new_plays"]
    assert new_plays["artists"] == [{"name": "Di", "plays": 6}, {"name": "Cy", "plays": 5}]


def test_crossing_the_limit_is_entering_or_leaving_and_no_change_of_tags(run_cli, server, set_clock):
    server.table = TAGS
    for day, rows in [(1, "Bo,3\nCy,2\n"), (8, "Bo,3\nCy,4\n")]:
        set_clock(day)
        Path("mine.csv").write_text(f"artist,plays\nAda,9\n{rows}")
        changes = run_cli.json("refresh", "mine.csv", "-k", 1, "--limit", 2)["changes"]
    assert (changes["entered"], changes["left"]) == (["Cy"], ["Bo"])
    assert changes["lost_tags"] == changes["gained_tags"] == []


@pytest.mark.parametrize(("jazz_plays", "expected"), [(9, ["Cy", "Di"]), (1, ["Di", "Cy"])])
def test_suggestions_follow_first_sources_plays(run_cli, server, jazz_plays, expected):
    server.table = TAGS
    Path("a.csv").write_text(f"artist,plays\nAda,{jazz_plays}\nBo,5\n")
    Path("b.txt").write_text("Ada\nCy\nDi\n")
    run_cli("fetch", "a.csv")
    run_cli("fetch", "b.txt")
    suggestions = run_cli.json("compare", "a.csv", "b.txt", "-k", 2)["suggestions"]
    assert [suggestion["name"] for suggestion in suggestions] == expected
    text = run_cli("compare", "a.csv", "b.txt", "-k", 2).out
    assert "Cy (like Ada)" in text and "Di (like Bo)" in text


@pytest.mark.parametrize("is_merged_first", [False, True])
def test_merging_or_separating_names_gives_no_new_plays(run_cli, server, set_clock, is_merged_first):
    april = {"Ada": 5, "Ada & Bo": 9, "Bo": 2}
    tables = [TAGS | {"Ada & Bo": {"jazz": 100}}, TAGS]
    server.table = tables[is_merged_first]
    write_history({"2024-04": april})
    run_cli("refresh", "mine.csv", "-k", 1)
    set_clock(30)
    server.table = tables[not is_merged_first]
    write_history({"2024-04": april, "2024-05": {"Di": 1}})
    new_plays = run_cli.json("refresh", "mine.csv", "-k", 1)["changes"]["new_plays"]
    assert new_plays["artists"] == [{"name": "Di", "plays": 1}]


def test_history_without_new_plays_makes_no_claim_about_ranks(run_cli, server, set_clock):
    server.table = TAGS
    write_history({"2024-04": {"Ada": 9, "Bo": 3}})
    run_cli("refresh", "mine.csv", "-k", 1)
    set_clock(30)
    write_history({"2024-04": {"Ada": 2, "Bo": 3}})
    text = run_cli("refresh", "mine.csv", "-k", 1, "--format", "text").out
    assert "no new plays" in text and "changed rank" not in text
