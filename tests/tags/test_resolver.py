"""Tests of the derivation of genres from joined, ambiguous and descriptor tags."""

import pytest

from lastfm_clusters.analysis.features import build_feature_rows
from lastfm_clusters.tags.genres import GenreResolver, load_genre_tree
from tests.factories import make_filtered_snapshot

TREE = load_genre_tree({})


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
