"""Tests of cluster names."""

from pathlib import Path

import numpy as np
import pytest

from lastfm_clusters.analysis.clusters import Assignment, build_clusters
from lastfm_clusters.analysis.features import build_dataset
from tests.factories import exclude_prefix, make_artists, make_filtered_snapshot
from tests.helpers import get_cluster_names

INSULT = "their singer ought to be locked away"


def build_named_clusters(clusters, predecessors=()):
    """Return `clusters` with names. Each member in `clusters` is a string of comma-separated tags."""
    members = [member for cluster in clusters for member in cluster]
    labels = np.array([label for label, cluster in enumerate(clusters) for _ in cluster])
    table = {f"Act {index}": dict.fromkeys(member.split(","), 100) for index, member in enumerate(members)}
    filtered = make_filtered_snapshot(table)
    assignment = Assignment(labels, dict(enumerate(predecessors)))
    return build_clusters(filtered, build_dataset(filtered), assignment, next_id=1)


def compute_names(clusters, predecessors=()):
    """Return the names that `build_named_clusters` assigns."""
    return [cluster.name for cluster in build_named_clusters(clusters, predecessors)]


@pytest.mark.parametrize(
    ("clusters", "expected"),
    [
        ([["classic rock"] * 6, ["punk"] * 6], ["classic rock", "punk"]),
        ([["jazz"] * 4 + ["soul"] * 5 + ["ska"]], ["mixed: soul, jazz"]),
        ([["jazz"] * 3 + ["soul"] * 4 + ["jazz,soul", "ska"]], ["soul, jazz"]),
        ([["jazz"] * 8 + ["soul"] * 11 + ["jazz,soul"]], ["mixed: soul, jazz"]),
        ([["house"] * 5 + ["techno"] * 4, ["electronic"] * 40], ["house, techno", "electronic"]),
        ([["thrash metal", "nu metal", "afrobeats", "folk", "jazz", "reggae"]], ["mixed: metal"]),
        ([["hip hop"] * 2 + ["ska", "soul", "jazz", "folk"]], ["mixed: hip-hop"]),
        ([["pop,60s"] * 3, ["pop,korean"] * 9], ["pop (60s)", "pop"]),
        ([["pop"] * 3, ["pop,60s"] * 9], ["pop", "pop (60s)"]),
        ([["pop,60s"] * 3, ["pop,60s"] * 9], ["pop (2)", "pop"]),
        ([["pop,made up"] * 3, ["pop"] * 9], ["pop (2)", "pop"]),
        ([["pop,60s"] + ["pop"] * 4, ["pop"] * 9], ["pop (2)", "pop"]),
        ([["pop", "k-pop"] * 3, ["pop"] * 9], ["pop (k-pop)", "pop"]),
        ([["pop"] * 3, ["pop"] * 4, ["pop"] * 7 + ["ska"] * 3], ["pop (3)", "pop (2)", "pop"]),
        ([["jazz"] * 6 + ["soul", "ska", "pop"]], ["jazz"]),
        ([["jazz"] * 6 + ["soul", "ska", "pop", "blues"]], ["mixed: jazz"]),
        ([["jazz"] * 4 + ["soul", "ska", "pop", "blues"] * 3], ["mixed: jazz, blues, pop"]),
        ([["reggaeton"] * 3, ["jazz"] * 3], ["reggaeton", "jazz"]),
        ([["rap", "hip hop", "trap"] * 2], ["hip-hop"]),
        ([["pop"] * 3, ["pop"] * 9], ["pop (2)", "pop"]),
        ([["pop,funk"] * 3, ["pop"] * 30 + ["funk"] * 9], ["funk", "pop"]),
        (
            [["jazz"] * 9, ["jazz,blues"] * 2 + ["jazz,samba"] * 2, ["blues", "samba"] * 30],
            ["jazz", "jazz (2)", "mixed: samba, blues"],
        ),
        ([["swedish,made up"] * 3 + ["jazz"], ["jazz,swedish"] * 3], ["swedish", "jazz"]),
        ([[INSULT] * 3, ["jazz"] * 3], ["other", "jazz"]),
    ],
)
def test_cluster_names(clusters, expected):
    assert compute_names(clusters) == expected


def test_previous_qualifier_is_kept():
    predecessors = build_named_clusters([["pop,60s"] * 4, ["pop"] * 9])
    clusters = [["pop,60s,british"] * 3 + ["pop,british"], ["pop"] * 9]
    assert compute_names(clusters) == ["pop (british)", "pop"]
    assert compute_names(clusters, predecessors) == ["pop (60s)", "pop"]


def test_stored_number_is_replaced_by_descriptor():
    predecessors = build_named_clusters([["pop"] * 4, ["pop"] * 9])
    assert compute_names([["pop,60s"] * 4, ["pop"] * 9], predecessors) == ["pop (60s)", "pop"]


def test_unknown_tag_is_displayed_only_with_raw_tags(run_cli, refresh_on_day):
    table = make_artists(jazz=4, pop=4) | {
        f"Act {index}": {INSULT: 100, "reggaeton": 30 + index, f"{INSULT} seen live": 5} for index in range(4)
    }
    refresh_on_day(1, exclude_prefix(table, "Act 0"))
    assert "reggaeton" in get_cluster_names(refresh_on_day(8, table)).values()
    outputs = [run_cli(*arguments).out for arguments in (["explain", "Act 1"], ["changes"], ["steps", "chart"])]
    files = [path for path in Path("data/chart").iterdir() if path.name not in ("report.json", "records.json")]
    assert not any(INSULT in text for text in [*outputs, *(path.read_text("utf-8") for path in files)])
    assert INSULT in run_cli("cluster", "--raw-tags").out
