"""Tests of the genre that each artist is listed under."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastfm_clusters.analysis.clusters import assign_genres
from tests.factories import make_artists, write_tag_table
from tests.helpers import get_artists, get_cluster_names


def test_subgenres_cluster_together_and_keep_their_own_genres(run_cli):
    table = make_artists(thrash_metal=3, doom_metal=2, djent=1, bebop=2, free_jazz=2, dixieland=1)
    report = run_cli.json("cluster", write_tag_table(table), "-k", 2)
    assert get_cluster_names(report) == {1: "metal", 2: "jazz"}
    assert report["clusters"][0]["genres"] == [
        {"name": "thrash metal", "size": 3},
        {"name": "doom metal", "size": 2},
        {"name": "djent", "size": 1},
    ]


@pytest.mark.parametrize(
    ("shared_genre", "weight", "expected"),
    [("hard rock", 59, "grunge"), ("hard rock", 60, "hard rock"), ("rock", 69, "grunge"), ("rock", 70, "rock")],
)
def test_shared_genre_is_preferred_only_if_heavy_enough(run_cli, shared_genre, weight, expected):
    table = {name: {shared_genre: 100} for name in "ABC"} | {"D": {"grunge": 100, shared_genre: weight}}
    assert get_artists(run_cli.json("cluster", write_tag_table(table), "-k", 1))["D"]["genre"] == expected


def test_unshared_genres_are_chosen_by_score():
    member_scores = [{"jazz": 1}] * 2 + [{"jazz": 1, "soul": 2}, {"funk": 1, "soul": 2}, {}]
    assert assign_genres(member_scores) == ["jazz", "jazz", "jazz", "soul", None]


@given(st.lists(st.dictionaries(st.sampled_from("abcde"), st.floats(0.1, 3)), min_size=1, max_size=30))
def test_every_member_with_candidates_gets_one(member_scores):
    for genre, scores in zip(assign_genres(member_scores), member_scores, strict=True):
        assert genre in scores if scores else genre is None
