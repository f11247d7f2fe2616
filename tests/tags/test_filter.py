"""Tests of tag filtering."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.factories import make_filtered_snapshot


def get_tags_by_artist(filtered):
    return {artist.name: artist.tags for artist in filtered.artists}


def get_reasons(filtered):
    return {artist.name: artist.reason for artist in filtered.unclustered}


def test_filter_merges_spellings_drops_junk_and_scales_weights():
    filtered = make_filtered_snapshot(
        {
            "The Owls": {"seen live": 100, "owls": 90, "Hip-Hop": 40, "hip hop": 50, "jazz": 10, " ": 5},
            "Moth": {"Hip-Hop": 20, "slut": 100},
            "Wren": {"favorites": 100},
            "Lark": {},
        }
    )
    assert get_tags_by_artist(filtered) == {
        "The Owls": {"Hip-Hop": 100, "jazz": 20},
        "Moth": {"Hip-Hop": 100},
    }
    assert get_reasons(filtered) == {"Wren": "no kept tags", "Lark": "no tags"}
    summary = filtered.tag_summary
    assert (summary.merged, summary.abusive, summary.own_names) == ({"Hip-Hop": ["hip hop"]}, 1, 1)
    assert set(summary.dropped) == {" ", "favorites", "seen live"}


@pytest.mark.parametrize(
    ("top_tags", "expected"),
    [("auto", {"rock", "pop", "new"}), (1, {"rock"}), (0, {"rock", "pop", "new", "rare"})],
)
def test_top_tags_selects_kept_tags(top_tags, expected):
    table = {"A": {"rock": 1, "pop": 1, "new": 1, "rare": 1}, "B": {"new": 1, "rare": 1}, "C": {"new": 1}}
    assert set(get_tags_by_artist(make_filtered_snapshot(table, ["Rock", "pop"], top_tags=top_tags))["A"]) == expected


def test_rare_genre_bypasses_automatic_top_tags():
    table = {"A": {"rock": 10, "zeuhl": 40}, "B": {"zeuhl": 5}}
    filtered = make_filtered_snapshot(table, ["rock"])
    assert get_tags_by_artist(filtered) == {"A": {"rock": 100}, "B": {"zeuhl": 100}}
    assert filtered.artists[0].own_genres == {"rock": 100, "zeuhl": 400}
    for options in ({"weighting": "frequency"}, {"top_tags": 1}):
        assert get_reasons(make_filtered_snapshot(table, ["rock"], **options)) == {"B": "no kept tags"}


def test_raw_tags_drops_only_ignored_tags():
    table = {"A": {"seen live": 7, "Hip-Hop": 3, "hip hop": 2, "a": 1, "Pop": 9}}
    expected = {"A": {"seen live": 7, "Hip-Hop": 3, "hip hop": 2, "a": 1}}
    assert get_tags_by_artist(make_filtered_snapshot(table, raw_tags=True, ignore_tags=("pop",))) == expected


def test_unused_ignored_tag_is_reported_as_unmatched():
    filtered = make_filtered_snapshot({"A": {"British": 7, "pop": 9}}, ignore_tags=("british", "brittish"))
    assert filtered.tag_summary.unmatched == ["brittish"]


TAGS = st.sampled_from(["rnb", "R&B", "Rock", "rock", "seen live", "a", "the b", ""]) | st.text(max_size=4)
TABLES = st.dictionaries(st.sampled_from(["A", "The B", "C", "D"]), st.dictionaries(TAGS, st.integers(0, 500)))


@given(TABLES, st.sampled_from(["auto", 0, 2]), st.booleans())
def test_filter_preserves_artists_and_is_idempotent(table, top_tags, raw_tags):
    filtered = make_filtered_snapshot(table, top_tags=top_tags, raw_tags=raw_tags)
    assert sorted([*get_tags_by_artist(filtered), *get_reasons(filtered)]) == sorted(table)
    assert get_tags_by_artist(
        make_filtered_snapshot(get_tags_by_artist(filtered), top_tags=top_tags, raw_tags=raw_tags)
    ) == get_tags_by_artist(filtered)
