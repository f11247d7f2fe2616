"""Tests of the genre tree."""

import re

import pytest

from lastfm_clusters.tags.genres import load_genre_tree
from lastfm_clusters.tags.normalize import get_tag_key, is_descriptor, is_junk, read_list_file

TREE = load_genre_tree({})


def test_bundled_tree_has_no_cycles_unknown_parents_or_duplicates():
    assert len(TREE.parents) == len(read_list_file("genres.txt")) > 950
    for genre, parents in TREE.parents.items():
        assert all(genre not in TREE.get_ancestor_weights(parent) for parent in parents)
    assert all(part in TREE.parents for parts in TREE.compounds.values() for part in parts)
    for line in read_list_file("genres.txt"):
        genre, *synonyms = re.sub(r"[+<~?*][^=]*", "", line).split("=")
        for name in map(str.strip, (genre, *synonyms)):
            assert TREE.get_genre(name) == genre.strip()
            assert not is_descriptor(name)
            assert not is_junk(get_tag_key(name))


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("Rap", "hip-hop"),
        ("DnB", "drum and bass"),
        ("finnish folk metal", "folk metal"),
        ("Norwegian-Jazz", "jazz"),
        ("brazilian funk", "funk carioca"),
        ("not metal", None),
        ("scrap", None),
        ("british", None),
    ],
)
def test_infer_genre(tag, expected):
    assert TREE.infer_genre(tag) == expected


def test_parents_get_weight_factor_and_genres_match_from_30_percent():
    own_genres = {"folk rock": 100, "rock": 90, "bebop": 30, "techno": 29}
    assert TREE.get_ancestor_weights("folk rock") == {"folk rock": 1, "rock": 0.9, "folk": 0.9}
    assert TREE.get_matching_genres(own_genres) == {
        "folk rock": 1,
        "rock": 1,
        "folk": 1,
        "bebop": 0.3,
        "jazz": 0.3,
    }
