"""What the figures show, and what they say about their data."""

from pathlib import Path
from xml.etree import ElementTree

from tests.factories import make_artists


def read_figure_text(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_single_snapshot_states_the_share_left_out(refresh_on_day):
    refresh_on_day(1, make_artists(rock=5, pop=5, jazz=5, ska=5, blues=5, techno=5, country=5, soul=5))
    assert "25% of the artists" in read_figure_text("data/chart/trend.svg")


def test_comparison_titles_its_axis_in_both_layouts(run_cli):
    run_cli("compare", "sample", "sample", "--out", "out")
    wide, narrow = Path("out/compare.svg").read_text("utf-8").split("<style>")
    assert "Share of clustered" in wide and "Share of clustered" in narrow


def test_sweep_states_that_columns_are_standardized(run_cli):
    Path("p.csv").write_text("age,income\n" + "".join(f"{20 + i % 7 * 8},{3000 * i}\n" for i in range(30)))
    run_cli("choose-k", "p.csv", "--standardize", "--out", "out")
    assert "standardized" in read_figure_text("out/choose-k.svg")


def test_large_tree_shows_the_top_artists(refresh_on_day):
    refresh_on_day(1, make_artists(rock=70, pop=70, jazz=70))
    text = read_figure_text("data/chart/tree.svg")
    assert "rock 69" in text and "jazz 69" not in text
