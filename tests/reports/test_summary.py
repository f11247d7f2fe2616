"""The start of a report: its title, most played artists and exclusions."""

import webbrowser
from pathlib import Path

import pytest


@pytest.fixture
def write_plays(server):
    """Return a function that writes mine.csv with the given plays. Only names that start with "Act" have tags."""

    def write(plays):
        server.table = {name: {"jazz": 100} for name in plays if name.startswith("Act")}
        rows = [f"{name},{count},2024-05-06\n" for name, count in plays.items()]
        Path("mine.csv").write_text("artist,plays,date\n" + "".join(rows))

    return write


def test_title_replaces_every_heading(run_cli, write_plays):
    write_plays({"Act A": 3})
    text = run_cli("refresh", "mine.csv", "-k", 1, "--title", "Our\n<b>", "--out", "out", "--format", "text").out
    assert text.startswith("Our <b>\n=======\n")
    for name in ("report.html", "tree.svg", "timeline.svg"):
        content = Path("out", name).read_text()
        assert "Our &lt;b&gt;" in content and "Clusters of" not in content and "Listening in" not in content


def test_most_played_has_ten_artists_and_no_skipped_one(run_cli, write_plays):
    write_plays({f"Act {count}": count for count in range(1, 12)} | {"Garage": 20, "Act Secret": 30})
    Path("data").mkdir(exist_ok=True)
    Path("data/corrections.toml").write_text('skip = ["Act Secret"]')
    text = run_cli("refresh", "mine.csv", "-k", 1, "--format", "text").out
    listed = " ".join(text.split("Most played\n")[1].split("\n\n")[0].split()).split(" · ")
    assert listed == ["Garage (20)", *(f"Act {count} ({count})" for count in range(11, 2, -1))]


@pytest.mark.parametrize(("unknown_plays", "is_in_summary"), [(20, False), (21, True)])
def test_exclusions_lead_only_above_a_fifth_of_plays(run_cli, write_plays, unknown_plays, is_in_summary):
    write_plays({"Act A": 100 - unknown_plays, "Garage": unknown_plays})
    text = run_cli("refresh", "mine.csv", "-k", 1, "--format", "text").out
    assert ("Left out" in text.split("\n\n")[0]) == is_in_summary
    assert ("Left out" in text.split("\nMethod\n")[1]) != is_in_summary


@pytest.mark.parametrize("has_browser", [True, False])
def test_open_passes_page_url_to_browser(run_cli, monkeypatch, has_browser):
    urls = []
    monkeypatch.setattr(webbrowser, "open", lambda url: urls.append(url) or has_browser)
    messages = run_cli("cluster", "sample", "--open", "--out", "out").err
    assert urls == [Path("out/report.html").resolve().as_uri()]
    assert ("found no browser" in messages) != has_browser


@pytest.mark.parametrize(
    ("period", "expected"), [("2024", "2024"), ("2024-05", "2024-05"), ("2023-02..2024-05", "2023-02 to 2024-05")]
)
def test_period_report_names_period_and_discoveries(run_cli, server, period, expected):
    server.table = {"Old": {"jazz": 100}, "New": {"jazz": 100}}
    Path("mine.csv").write_text("artist,date\nOld,2022-01-03\nOld,2024-05-03\nNew,2024-05-04\n")
    text = run_cli("refresh", "mine.csv", "-k", 1, "--period", period, "--out", "out", "--format", "text").out
    assert text.startswith(f"Clusters of mine.csv, {expected}\n")
    assert "Discovered: 1 artist\n    New (1)\n" in text
    artists = run_cli.json("cluster", "mine.csv", "-k", 1, "--period", period)["clusters"][0]["artists"]
    assert {artist["name"]: artist["first_played"] for artist in artists} == {"Old": "2022-01", "New": "2024-05"}
