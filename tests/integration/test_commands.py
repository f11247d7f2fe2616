"""Output and usage errors of the cluster, explain and choose-k commands."""

import csv
import io
import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from lastfm_clusters import fit
from tests.factories import make_records, make_tag_table, write_tag_table
from tests.helpers import get_cluster_ids, start_process

TAG_TABLE = {
    "Owl": {"rock": 100, "metal": 60},
    "Wren": {"rock": 100, "metal": 80},
    "Lark": {"rock": 100, "metal": 100},
    "Moth": {"rock": 100, "folk": 90},
    "Newt": {"rock": 100, "folk": 70},
    "Quiet": {"seen live": 100},
}
UNSAFE_NAMES = [
    "=1+1",
    " @x",
    "\x1b[2Jwipe",
    "line\nbreak",
    "\x9b31m",
    "\u202eevil",
    "[b]x[/b]",
    "方大同" * 30,
    "x" * 200,
]


def test_report_matches_worked_example(run_cli):
    report = run_cli.json("cluster", write_tag_table(TAG_TABLE), "-k", 2, "--weighting", "frequency")
    metal, folk = report["clusters"]
    assert (metal["id"], metal["name"], folk["id"], folk["name"]) == (1, "metal", 2, "folk")
    assert list(metal["centroid"].items()) == [("rock", 100), ("metal", 80)]
    assert [(artist["name"], artist["distance"]) for artist in metal["artists"]] == [
        ("Wren", 0),
        ("Lark", 20),
        ("Owl", 20),
    ]
    assert report["sse"] == 2 * 20**2 + 2 * 10**2
    assert report["unclustered"] == [
        {
            "name": "Quiet",
            "reason": "no kept tags",
            "rank": None,
            "plays": None,
            "first_played": None,
            "chart_run": None,
        }
    ]
    assert report["fetched_at"] is report["changes"] is metal["share_of_plays"] is None


def test_stdout_matches_written_report(run_cli):
    for output_format, suffix in [("text", "txt"), ("json", "json"), ("csv", "csv")]:
        printed = run_cli("cluster", write_tag_table(TAG_TABLE), "-k", 2, "--format", output_format, "--out", "out").out
        assert printed == Path(f"out/report.{suffix}").read_text("utf-8")
    assert [row["cluster"] for row in csv.DictReader(io.StringIO(printed))] == ["1", "1", "1", "2", "2", ""]
    tree = json.loads(Path("out/tree.json").read_bytes())
    assert {leaf["name"] for leaf in tree["children"][1]["children"]} == {"Moth", "Newt"}


def test_sample_outputs_include_disclaimer(run_cli):
    assert "this is the sample" in run_cli("cluster").err
    printed = [
        run_cli(*arguments).out for arguments in (["choose-k", "--max", 3], ["steps", "sample"], ["explain", "Queen"])
    ]
    written = [path.read_text("utf-8") for path in Path("data/sample").iterdir()]
    assert len(written) == 8
    assert all("model-written and is not Last.fm data" in text for text in printed + written)


@pytest.mark.parametrize(
    ("distance", "weighting"), [("cosine", "frequency"), ("pearson", "frequency"), ("euclidean", "tfidf")]
)
def test_distance_and_weighting_are_passed_to_fit(run_cli, distance, weighting):
    table = make_tag_table(40)
    report = run_cli.json("cluster", write_tag_table(table), "--distance", distance, "--weighting", weighting)
    assert report["sse"] == pytest.approx(fit(make_records(table), 7, distance=distance, weighting=weighting).sse)


def test_skipped_tag_table_lines_are_reported(run_cli):
    Path("t.csv").write_text("artist,tag,weight\nA,rock,1\nstray\nB,pop,2\n")
    assert "skipped 1 line" in run_cli("cluster", "t.csv", "-k", 1).err


def test_shell_completion_completes_command():
    completion_environment = {
        "_LASTFM_CLUSTERS_COMPLETE": "bash_complete",
        "COMP_WORDS": "lastfm-clusters ti",
        "COMP_CWORD": "1",
    }
    assert start_process(env=os.environ | completion_environment).communicate(timeout=60) == (
        "plain,timeline\n",
        "",
    )


def test_listener_report_has_play_shares_and_sorts_by_plays(run_cli, server):
    server.table, server.chart, server.plays = TAG_TABLE, list(TAG_TABLE), {"Moth": 6, "Quiet": 500}
    options = ("user:ann", "-k", 2, "--top-tags", 0)
    report = run_cli.json("refresh", *options)
    assert [cluster["share_of_plays"] for cluster in report["clusters"]] == [0.3, 0.7]
    text = run_cli("cluster", *options).out
    assert (
        text.index("Moth (6) · Newt (1)") < text.rindex("Owl (1)") < text.rindex("Quiet (500)") < text.index("seed 0")
    )
    assert "Left out: 1 artist, with 98% of all plays" in text and "corrections.toml" in text


def test_names_are_escaped_and_lines_fit_80_columns(run_cli):
    source = write_tag_table({name: {name + "!": 100, "rock": 5} for name in UNSAFE_NAMES})
    assert set(get_cluster_ids(run_cli.json("cluster", source, "-k", 3))) == {name.strip() for name in UNSAFE_NAMES}
    printed = {
        output_format: run_cli("cluster", source, "-k", 3, "--format", output_format).out
        for output_format in ("text", "json", "csv")
    }
    explanation = run_cli("explain", UNSAFE_NAMES[2], source).out
    assert all(line.isprintable() for text in [*printed.values(), explanation] for line in text.split("\n"))
    assert max(map(cell_len, (printed["text"] + explanation).splitlines())) <= 80
    assert not any(
        cell.strip().startswith(("=", "@")) for row in csv.reader(io.StringIO(printed["csv"])) for cell in row
    )


def test_terminal_output_truncates_long_lists(run_cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = run_cli("cluster", write_tag_table(make_tag_table(400)), "-k", 2, "--out", "out").out
    assert printed.count("Act ") == 12 and "report.txt" in printed
    assert Path("out/report.txt").read_text("utf-8").count("Act ") == 400


def test_non_genre_tags_name_clusters(run_cli):
    table = {f"R{index}": {"fruit": 100, "ripe": index + 1} for index in range(9)}
    table |= {f"X{index}": {f"odd {index}": 100} for index in range(8)}
    report = run_cli.json("cluster", write_tag_table(table), "-k", 2)
    names = [cluster["name"] for cluster in report["clusters"]]
    assert names == ["fruit", "mixed: odd 0, odd 1"]


TAG_ROWS = st.dictionaries(st.sampled_from(["rock", "Rock", "pop", "a, b", "seen live"]), st.integers(0, 3))
OPTION_LISTS = st.sampled_from([[], ["--raw-tags"], ["--distance", "pearson"], ["--weighting", "tfidf"]])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=settings().max_examples // 2)
@given(st.lists(TAG_ROWS, max_size=9), st.sampled_from([1, 2, "auto"]), OPTION_LISTS)
def test_artists_appear_once_and_cluster_names_are_unique(run_cli, rows, k, flags):
    table = {"A": {"rock": 1}, "B": {"pop": 1}} | {f"Act {index}": row for index, row in enumerate(rows)}
    report = run_cli.json("cluster", write_tag_table(table), "-k", k, *flags)
    clustered_names = [artist["name"] for cluster in report["clusters"] for artist in cluster["artists"]]
    assert sorted(clustered_names + [artist["name"] for artist in report["unclustered"]]) == sorted(table)
    assert len({cluster["name"].casefold() for cluster in report["clusters"]}) == report["settings"]["k"]


def test_explain_uses_latest_clustering(run_cli):
    source = write_tag_table(TAG_TABLE)
    run_cli("cluster", source, "-k", 2)
    explanation = run_cli.json("explain", "OWL", source)
    assert (explanation["name"], explanation["cluster"], explanation["runner_up"]) == ("Owl", 1, 2)
    assert (explanation["deciding_tags"], explanation["nearest"]) == (
        ["metal", "rock", "folk"],
        ["Wren", "Lark", "Newt", "Moth"],
    )
    assert "2 clusters, euclidean distance" in run_cli("explain", "owl", source).out
    assert run_cli.json("explain", "quiet", source)["reason"] == "no kept tags"
    assert "Did you mean Wren?" in run_cli("explain", "Wrenn", source, status=2).err
    run_cli("cluster", source, "-k", 1)
    assert run_cli.json("explain", "Owl", source)["runner_up"] is None


def test_runner_up_is_nearest_other_cluster(run_cli):
    source = write_tag_table({"Ásta": {"rock": 100, "pop": 40}, "B": {"pop": 100}, "C": {"jazz": 100}})
    cluster_ids = get_cluster_ids(run_cli.json("cluster", source, "-k", 3))
    assert run_cli.json("explain", "asta", source)["runner_up"] == cluster_ids["B"]


def test_explain_rejects_ambiguous_unaccented_name(run_cli):
    source = write_tag_table({"Møth": {"rock": 100}, "Mòth": {"pop": 100}})
    run_cli("cluster", source, "-k", 1)
    assert "Did you mean Møth or Mòth?" in run_cli("explain", "moth", source, status=2).err


def test_auto_k_uses_suggestion_and_reports_uncertainty(run_cli):
    source = write_tag_table(make_tag_table(50))
    sweep = run_cli.json("choose-k", source, "--out", "out")
    assert len(run_cli.json("cluster", source, "-k", "auto")["clusters"]) == sweep["suggested"]
    assert "no clear k" in run_cli("choose-k", source).out
    assert "no k is clearly best" in " ".join(run_cli("cluster", source, "-k", "auto").out.split())
    assert f": {sweep['suggested']}</text>" in Path("out/choose-k.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster -k 0", "'0'"),
        ("cluster -k 999", "k is 999"),
        ("cluster --distance manhattan", "manhattan"),
        ("cluster chart", "lastfm-clusters refresh chart"),
        ("fetch --max-age 6", "like 6d"),
        ("fetch --limit 99999", "At most 50,000"),
        ("choose-k --min 9 --max 3", "--min is 9"),
        ("changes --since yesterday", "not a date"),
        ("steps --tolerance nan", "tolerance"),
        ("prune", "--keep"),
        ("fetch chart --tags-from musicbrainz", "--tags-from applies to files"),
        ("fetch chart --columns artist=1", "--columns applies to files"),
        ("timeline sample", "no dated plays"),
    ],
)
def test_usage_error_names_cause(run_cli, arguments, cause):
    assert cause in run_cli(*arguments.split(), status=2).err
