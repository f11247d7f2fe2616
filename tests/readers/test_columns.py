"""The --columns option."""

import json

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.columns import parse_columns
from lastfm_clusters.readers.parsers.numeric import read_numeric_table
from lastfm_clusters.readers.source import read_artists
from tests.readers.helpers import (
    EXPECTED_MONTHS,
    TAG_TABLE_CSV,
    join_lines,
    map_listens,
    parse_artists,
    parse_play_counts,
    to_iso_time,
    to_unix_time,
    write_input,
)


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


@pytest.mark.parametrize(
    "record",
    [{"performer": "Low", "country": "US"}, {"name": "Low", "plays": 2}, {"name": "Low", "tag": "folk", "weight": 2}],
)
def test_artist_column_is_recognized_in_csv_and_json_alike(record):
    rows = [record, record.values()]
    from_csv = parse_artists(join_lines(*(",".join(map(str, row)) for row in rows)))
    from_json = parse_artists(json.dumps([record]))
    assert [artist.name for artist in from_csv] == ["Low"]
    assert [(artist.name, artist.tags) for artist in from_json] == [("Low", from_csv[0].tags)]


@pytest.mark.parametrize(("key", "is_numeric"), [("name", True), ("description", True), ("performer", False)])
def test_numbers_beside_an_artist_column_are_not_points(key, is_numeric):
    table = read_numeric_table(write_input(f"{key},x,y\na,1.5,2\nb,3,4\n"))
    assert (table is not None) == is_numeric


def test_name_with_trailing_article_is_not_a_header():
    assert list(parse_play_counts("Band, The\nLow\nCan\n")) == ["Band, The", "Low", "Can"]


@pytest.mark.parametrize(
    ("key", "format_time"), [("entry_date", lambda time: time[:10]), ("Wann", to_iso_time), ("heard_at", to_unix_time)]
)
def test_date_column_is_recognized_by_its_values(key, format_time):
    records = map_listens(
        lambda name, time: {"artist": name, "ref": 1_500_000_000, "release_date": "2001-02-03", key: format_time(time)}
    )
    csv_text = join_lines(",".join(records[0]), *(",".join(map(str, record.values())) for record in records))
    for content in (csv_text, join_lines(*records)):
        assert {artist.name: artist.months for artist in parse_artists(content)} == EXPECTED_MONTHS


@pytest.mark.parametrize("header", ["artist,track,added_at", "artist,track,Last Played", "artist,plays,entry_date"])
def test_dates_of_other_events_do_not_date_plays(header):
    assert [artist.months for artist in parse_artists(f"{header}\nLow,1,2021-02-03 04:05\n")] == [{}]
