"""Tests of the genre tree."""

import re

import pytest

from lastfm_clusters.analysis.features import build_feature_rows
from lastfm_clusters.tags.genres import GenreResolver, load_genre_tree
from lastfm_clusters.tags.normalize import get_tag_key, is_descriptor, is_junk, read_list_file
from tests.factories import make_filtered_snapshot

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


def resolve_genres(tags, tree=TREE):
    return GenreResolver(tags, tree).resolve_genres(tags)


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("R&B/Soul", {"r&b", "soul"}),
        ("black/death metal", {"black metal", "death metal"}),
        ("hip hop / garage / grime", {"hip-hop", "uk garage", "grime"}),
        ("singer/songwriter", {"singer-songwriter"}),
        ("ac/dc", set()),
        ("/", set()),
        ("classic pop and rock", set()),
        ("soul & funk", set()),
        ("hip hop rnb and dance hall", set()),
        ("uk drum and bass", {"drum and bass"}),
        ("dark and heavy techno", {"techno"}),
        ("best songs in the world", set()),
    ],
)
def test_joined_tags(tag, expected):
    assert resolve_genres({tag: 80}) == dict.fromkeys(expected, 80)


@pytest.mark.parametrize(
    ("tag", "context", "expected"),
    [
        ("hardcore", {}, "hardcore"),
        ("hardcore", {"gabber": 40}, "hardcore techno"),
        ("dutch hardcore", {"gabber": 40}, "hardcore techno"),
        ("hardcore", {"electronic": 5}, "hardcore"),
        ("hardcore", {"electronic": 40, "metalcore": 40}, "hardcore"),
        ("hardcore", {"rap": 40}, "hardcore hip-hop"),
        ("garage", {"2-step": 40}, "uk garage"),
        ("garage", {"deep house": 40}, "garage house"),
        ("garage", {"punk": 40}, "garage rock"),
        ("progressive", {"trance": 40}, "progressive trance"),
        ("progressive", {}, None),
        ("roots", {"dancehall": 40}, "roots reggae"),
    ],
)
def test_ambiguous_tag_takes_supported_meaning(tag, context, expected):
    genres = resolve_genres({tag: 100} | context)
    assert [genre for genre in genres if genres[genre] == 100] == ([expected] if expected else [])


def test_contexts_are_genres():
    assert {context for meanings in TREE.meanings.values() for context in meanings} <= TREE.parents.keys()


def test_user_definition_replaces_meanings():
    assert "roots" in resolve_genres({"roots": 100, "reggae": 50}, load_genre_tree({"roots": "folk"}))


@pytest.mark.parametrize(
    ("weighting", "genre_artist_count", "expected"),
    [("genres", 3, [("Thin", "no genre")]), ("genres", 2, []), ("frequency", 3, [])],
)
def test_descriptor_only_artist_is_excluded(weighting, genre_artist_count, expected):
    table = {f"Act {index}": {"rock": 100} for index in range(genre_artist_count)}
    table |= {"Thin": {"canadian": 100, "90s": 50}, "Unknown": {"zorkwave": 100}}
    filtered = make_filtered_snapshot(table, weighting=weighting)
    assert [(artist.name, artist.reason) for artist in filtered.unclustered] == expected


def test_qualified_genre_tag_has_same_features_as_plain_tag():
    filtered = make_filtered_snapshot({"Qualified": {"modern bollywood": 100}, "Plain": {"bollywood": 100}})
    qualified_row, plain_row = build_feature_rows(filtered.tag_filter, filtered.artists)
    assert qualified_row == plain_row


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"Электроника": 9}, {"electronic"}),
        ({"ヒップホップ／ラップ": 9}, {"hip-hop"}),
        ({"Alternative & Punk": 9}, {"alternative"}),
    ],
)
def test_store_genre_names_are_genres(tags, expected):
    assert GenreResolver(tags, load_genre_tree({})).resolve_genres(tags).keys() == expected
