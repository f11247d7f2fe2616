"""The --columns option."""

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.columns import parse_columns
from lastfm_clusters.readers.source import read_artists
from tests.readers.helpers import TAG_TABLE_CSV, parse_play_counts, write_input


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Meine Liste\nRang;Gruppe;Wie oft, etwa\n1;Low;2\n2;Can;1\n", "artist=gruppe, plays=Wie oft, etwa"),
        ("Rang,Gruppe,Mal\n1,Low,2\n2,Can,1\n", "artist=2,plays=3"),
        ("2\tLow\n1\tCan\n", "artist=2,plays=1"),
        (
            '{"liste": [{"wer": {"n": "Low"}, "mal": 2}, {"wer": {"n": "Can"}, "mal": 1}]}',
            "artist=wer.n,plays=mal",
        ),
        ("artist,albumartist,plays\nA,Low,2\nB,Can,1\n", "artist=albumartist,plays=plays"),
    ],
)
def test_explicit_columns_override_detection(content, columns):
    assert parse_play_counts(content, columns) == {"Low": 2, "Can": 1}


def test_explicit_columns_define_tag_table():
    contents = read_artists(write_input("a,b,c\nrock,Low,2.5\n"), parse_columns("artist=b,tag=a,weight=c"))
    assert contents.has_tags and contents.snapshot.artists[0].tags == {"rock": 2.5}


@pytest.mark.parametrize("text", ["", "plays=a", "artist=", "artist=a,song=b", "artist=a,artist=b", "artist=a,tag=b"])
def test_invalid_columns_are_rejected(text):
    with pytest.raises(InputError, match="--columns"):
        parse_columns(text)


def test_missing_column_error_lists_available_columns():
    with pytest.raises(InputError, match=r"no column 'who'.*'artist', 'tag', 'weight'"):
        parse_play_counts(TAG_TABLE_CSV, "artist=who")
