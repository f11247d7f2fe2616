"""Tests of tag keys."""

import pytest

from lastfm_clusters.tags.normalize import get_tag_key


@pytest.mark.parametrize(
    "spellings",
    [("Hip-Hop", "hip hop", "hiphop"), ("rnb", "R&B"), ("kpop", "K-Pop"), ("rock 'n' roll", "Rock & Roll")],
)
def test_spellings_share_one_key(spellings):
    assert len(set(map(get_tag_key, spellings))) == 1


def test_distinct_tags_have_distinct_keys():
    tags = [
        "бит",
        "бас",
        "ロック",
        "ポップ",
        "ホップ",
        "c",
        "c++",
        "2-4",
        "24",
        "cafe",
        "café",
        "🎸",
        "🎹",
        "!!!",
    ]
    assert len(set(map(get_tag_key, tags))) == len(tags)
