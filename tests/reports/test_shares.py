"""Displayed shares are of all the source's plays, and small genres are gathered."""

import re
from pathlib import Path

import pytest

from tests.factories import write_tag_table


@pytest.fixture
def report_directory(run_cli, server):
    """Refresh 20 plays: 6 of jazz, 2 of metal, 11 of an unknown artist, and 1 beyond the limit."""
    server.table = {"Ada": {"jazz": 100}, "Bo": {"metal": 100}, "Cy": {"jazz": 100}}
    names = ["Unknown Act"] * 11 + ["Ada"] * 6 + ["Bo"] * 2 + ["Cy"]
    rows = [f"{name},2024-05-{day:02}\n" for day, name in enumerate(names, 1)]
    Path("mine.csv").write_text("artist,date\n" + "".join(rows))
    report = run_cli.json("refresh", "mine.csv", "-k", 2, "--limit", 3, "--out", "out")
    assert sorted(cluster["share_of_plays"] for cluster in report["clusters"]) == [0.25, 0.75]
    return Path("out")


def test_overview_shares_are_of_all_plays(report_directory):
    text = (report_directory / "report.txt").read_text()
    rows = re.findall(r"(jazz|metal|\(left out\)) +\d +(\d+)%", text)
    assert rows == [("jazz", "30"), ("metal", "10"), ("(left out)", "60")]
    assert "1 artist, 30% of plays" in text
    assert "75%" not in text
    assert re.findall(r'"percent": ?"(\d+)%"', (report_directory / "report.html").read_text()) == [
        "30",
        "10",
        "60",
    ]


def test_timeline_shares_equal_overview_shares(run_cli, report_directory):
    assert re.search(r"2024-05 +30% +10% +60%", run_cli("timeline", "mine.csv", "--out", "out").out)
    assert "left out: artists in no cluster" in (report_directory / "timeline.svg").read_text()
    assert run_cli.json("timeline", "mine.csv")["periods"][0]["plays"] == 20


def test_small_genres_share_a_line(run_cli):
    genres = {"A": "bebop", "B": "bebop", "C": "bebop", "D": "swing", "E": "dixieland"}
    Path("t.csv").write_text("artist,tag,weight\n" + "".join(f"{name},{tag},1\n" for name, tag in genres.items()))
    text = run_cli("cluster", "t.csv", "-k", 1).out
    assert re.search(r"\n +bebop +A · B · C\n +small genres +E \[dixieland\] · D \[swing\]\n", text)


def test_cluster_of_only_small_genres_lists_them_directly(run_cli):
    source = write_tag_table({"A": {"bebop": 100}, "B": {"swing": 100}})
    assert re.search(r"\n +bebop +A\n +swing +B\n", run_cli("cluster", source, "-k", 1).out)
