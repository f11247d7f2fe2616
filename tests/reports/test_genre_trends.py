"""Genres over a history, an artist's run on a chart, and the figures' edge cases."""

import random
import re
from pathlib import Path

import pytest

from tests.factories import make_artists
from tests.reports.test_trends import parse_csv, parse_svg


@pytest.fixture
def weeks(refresh_on_day):
    """Refresh on 1, 8, 15 and 22 January. "dub 0" is absent on the 15th, and "dub 1" is present only on the 8th."""
    for day, dub_count in ((1, 1), (8, 2), (15, 0), (22, 1)):
        refresh_on_day(day, make_artists(rock=4, jazz=4, pop=4) | make_artists(dub=dub_count))


def read_genre_counts(genre):
    rows = parse_csv(Path("data/chart/genres.csv").read_text())
    return {row["date"][8:10]: int(row["artists"]) for row in rows if row["genre"] == genre}


def test_genre_counts_are_stored_and_follow_corrections(run_cli, weeks):
    assert read_genre_counts("dub") == {"01": 1, "08": 2, "22": 1}
    assert "dub" in (text := parse_svg("data/chart/trend.svg")[1]) and "jazz" not in text
    Path("data/corrections.toml").write_text('skip = ["jazz 0"]')
    run_cli("cluster", "-k", 3)
    assert read_genre_counts("jazz") == {"01": 3, "08": 3, "15": 3, "22": 3}


def test_reentry_and_chart_run(run_cli, weeks):
    assert run_cli.json("changes")["reentered"] == ["dub 0"]
    assert "Back" in (text := run_cli("changes").out) and "New" not in text
    run = run_cli.json("explain", "dub 0")["chart_run"]
    assert run == {"first": "2027-01-01", "last": "2027-01-22", "peak": 13, "snapshots": 3}
    assert run_cli.json("explain", "dub 1")["reason"] == "left"
    assert run_cli.json("explain", "Nirvana", "sample")["chart_run"] is None


def test_until_ends_the_comparison(run_cli, weeks):
    changes = run_cli.json("changes", "--since", "2027-01-01", "--until", "2027-01-10")
    assert (changes["entered"], changes["reentered"]) == (["dub 1"], [])
    assert run_cli.json("changes", "--until", "2027-01-15")["left"] == ["dub 0", "dub 1"]
    assert "oldest snapshot" in run_cli("changes", "--until", "2026-12-31", status=2).err
    assert "after --until" in run_cli("changes", "--since", "2027-01-09", "--until", "2027-01-08", status=2).err


def test_single_snapshot_gives_bars_and_equal_lines_are_apart(refresh_on_day):
    refresh_on_day(1, make_artists(rock=4, jazz=4, pop=4))
    assert "overlap" in (text := parse_svg("data/chart/trend.svg")[1]) and "over time" not in text
    refresh_on_day(8, make_artists(rock=6, jazz=6, pop=4))
    root, _ = parse_svg("data/chart/trend.svg")
    lines = [element.get("d") for element in root.iter() if element.get("stroke-width") == "2.4"]
    assert len(set(lines[:2])) == 2


def test_timeline_fades_sparse_period_and_shows_left_out_share(run_cli, server):
    server.table = make_artists(jazz=1)
    Path("s.csv").write_text("artist,plays,date\njazz 0,9,2021-01-05\njazz 0,90,2024-05-06\nGarage,9,2024-05-06\n")
    run_cli("refresh", "s.csv", "-k", 1)
    run_cli("timeline", "s.csv", "--by", "month", "--out", "out")
    root, text = parse_svg("out/timeline.svg")
    assert "A faded month has fewer than 20 plays" in text and "left out" in text
    assert {"2021", "2022", "2023", "2024"} <= set(root.itertext())


def write_points(rows):
    Path("p.csv").write_text("age,income\n" + "".join(f"{age:.3f},{income:.3f}\n" for age, income in rows))


@pytest.mark.parametrize("draw", ["random", "gauss", "lognormvariate"])
@pytest.mark.parametrize("scale", [3, 1000])
def test_data_without_groups_has_no_clear_k(run_cli, draw, scale):
    rng = random.Random(0)
    arguments = () if draw == "random" else (0, 1)
    write_points((rng.random(), scale * getattr(rng, draw)(*arguments)) for _ in range(200))
    assert not run_cli.json("choose-k", "p.csv", "--max", 8)["clear"]


def test_standardize_reveals_groups_in_small_column(run_cli):
    rng = random.Random(0)
    write_points(
        (rng.gauss(age, 1), rng.gauss(pay, 2e12)) for age in (25, 60) for pay in (3e13, 9e13) for _ in range(30)
    )
    text = " ".join(run_cli("choose-k", "p.csv", "--max", 6, "--out", "out").out.split())
    assert "income holds over 90%" in text and "clear k: 2" in text
    assert not re.search(r"\d,\d{3},\d{3},", parse_svg("out/choose-k.svg")[1])
    sweep = run_cli.json("choose-k", "p.csv", "--max", 6, "--standardize")
    assert (sweep["suggested"], sweep["clear"]) == (4, True)
