"""Tests of corrections.toml."""

from pathlib import Path

import pytest

from tests.factories import exclude_prefix, make_artists
from tests.helpers import get_artists, get_cluster_ids


def write_overrides(text):
    Path("data").mkdir(exist_ok=True)
    Path("data/corrections.toml").write_text(text, "utf-8-sig")


def test_overrides_apply_offline_and_continue_history(run_cli, server, refresh_on_day):
    table = make_artists(rock=4, pop=4, jazz=4, zorkwave=3) | {
        "The Rock": {"pop": 100},
        "Noise": {"pop": 9},
        "Local": {},
    }
    refresh_on_day(1, exclude_prefix(table, "jazz 0"), "user:ann")
    refresh_on_day(8, table, "user:ann")
    server.requests = []
    write_overrides(
        'skip = ["NOISE"]\n[same]\n"the rock" = "Rocks"\n"rocks" = "ROCK 0"\n'
        '[tags]\n"local" = ["jazz", "odd"]\n"pop 0" = ["rock"]\n[genres]\n"Zork Wave" = "bebop"\n'
    )
    report = run_cli.json("cluster", "user:ann", "-k", 3)
    cluster_ids = get_cluster_ids(report)
    artists = get_artists(report)
    assert cluster_ids["Local"] == cluster_ids["zorkwave 0"] == cluster_ids["jazz 1"]
    assert cluster_ids["jazz 1"] != cluster_ids["pop 0"] == cluster_ids["rock 0"]
    assert (artists["rock 0"]["plays"], artists["rock 0"]["rank"]) == (2, 1)
    assert artists["zorkwave 0"]["genre"] == "Zork Wave"
    assert "The Rock" not in artists
    assert artists["Noise"]["reason"] == "skipped"
    assert not server.requests
    assert (report["changes"]["entered"], report["changes"]["left"]) == (["jazz 0"], [])
    assert run_cli.json("explain", "the rock", "user:ann")["name"] == "rock 0"
    assert run_cli.json("cluster", "user:ann", "-k", 3) == report
    write_overrides("")
    reverted_ids = get_cluster_ids(run_cli.json("cluster", "user:ann", "-k", 3))
    assert reverted_ids["pop 0"] == reverted_ids["The Rock"] == reverted_ids["pop 1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[tags\n", "line 1"),
        ("[tag]\n", "'tag'"),
        ('skip = "A"', "list of names"),
        ('[same]\n"A" = "B"\nskip = ["C"]', "skip must come first"),
        ('[tags]\n"A" = "rock"', "'A' under [tags]"),
        ('[same]\nSt.Owl = "B"', "'St' under [same]"),
        ('[same]\n"A" = "B"\n"b" = "a"', "form a cycle"),
        ('[genres]\n"x" = "rok"', "'rok', which is not a known genre"),
        ('[genres]\n"rock" = "grunge"', "cannot be the parent"),
    ],
)
def test_invalid_overrides_error_names_file_and_cause(run_cli, text, expected):
    write_overrides(text)
    stderr = run_cli("cluster", status=2).err
    assert "corrections.toml" in stderr and expected in stderr


def test_merged_plays_determine_rank_and_override_tags_bypass_top_tags(run_cli, server, refresh_on_day):
    server.plays = {"rock 0": 5, "rock 1": 4, "rock 2": 3}
    refresh_on_day(1, make_artists(rock=3, pop=2), "user:ann")
    write_overrides('[same]\n"rock 2" = "rock 1"\n[tags]\n"pop 0" = ["zeuhl"]\n')
    artists = get_artists(run_cli.json("cluster", "user:ann", "-k", 2, "--top-tags", 2))
    assert [artists[name]["rank"] for name in ("rock 1", "rock 0", "pop 0")] == [1, 2, 3]
    assert "reason" not in artists["pop 0"]
