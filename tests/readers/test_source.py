"""Generic tables, from detection to the summary or the error."""

import json
from pathlib import Path

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers import limits
from lastfm_clusters.sources import parse_source
from tests.readers.helpers import TAG_TABLE_CSV, get_summary, parse_artists, parse_play_counts

SPELLING_VARIANTS = [
    "Björk",
    "Guns N’ Roses",
    "björk",
    "Guns N' Roses",
    "Guns N' Roses",
    "Bjo\u0308rk",
    "Björk",
]


@pytest.mark.parametrize(
    "content",
    [
        "".join(f"{name},Album,Song,3 Jan 2027 09:3{n}\n" for n, name in enumerate(SPELLING_VARIANTS)),
        "uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n"
        + "".join(f'1,"3 Jan 2027, 09:30",{name},,Album,,Song,\n' for name in SPELLING_VARIANTS),
        "\ufeffArtist;Album;AlbumId;Track;Date#me\n" + "".join(f"{name};Album;;Song;1\n" for name in SPELLING_VARIANTS),
        json.dumps({"username": "me", "scrobbles": [{"artist": name} for name in SPELLING_VARIANTS]}),
        json.dumps([{"artistName": name} for name in SPELLING_VARIANTS]),
        json.dumps([{"master_metadata_album_artist_name": name} for name in [None, *SPELLING_VARIANTS]]),
        "artist,plays\nBjörk,3\nGuns N' Roses,3\nBJÖRK,1\n",
    ],
)
def test_exports_count_the_plays_of_all_spellings(content):
    assert [(artist.name, artist.plays) for artist in parse_artists(content)] == [
        ("Björk", 4),
        ("Guns N' Roses", 3),
    ]


def test_play_counts_allow_thousands_separators_and_total_row():
    assert [artist.plays for artist in parse_artists('artist,plays\nA,"1,200"\nB,30\nTotal,"1,230"\n')] == [
        1200,
        30,
    ]
    assert [artist.plays for artist in parse_artists("artist,plays\nA,1.200\nTotal,30\n")] == [1200, 30]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TAG_TABLE_CSV + "A,pop,lots\n", "line 6 has 'lots'"),
        (TAG_TABLE_CSV + "A,pop,-1\n", "line 6"),
        (TAG_TABLE_CSV + "A,pop,inf\n", "line 6"),
        (TAG_TABLE_CSV + "Earth, Wind & Fire,funk,9\n", "line 6 has 4 columns"),
        (TAG_TABLE_CSV + '"A,pop\n', "line 6 cannot be split"),
        ('artist,tag,weight\nA,pop,"1,250"\n', "could be 1250 or 1.25"),
        ("artist,tag,tag,weight\nA,pop,rock,1\n", "two columns"),
        ("artist,tag\nA,pop\n", "no weight"),
        ("A;pop\nB;rock\nC;jazz\n", "no header"),
        ('[{"description": "A", "features": {"pop": -1}}]', "record 1"),
        ('[\n{"description": "A",\n "features": {"pop": NaN}}\n]', "line 3"),
        ('[{"description":\n"A",\n', "line 2"),
        ('// saved today\n[\n  {\n "artistName": "A"}]', "JSON is invalid on line 1"),
        ("[" * 100_000, "100 levels of nesting"),
        (b"PK\x03\x04\x00\x00", "zip is damaged"),
        (b"\x1f\x8b\x08\0\0\0\0\0", "not text"),
        (TAG_TABLE_CSV + "A\0,pop,1\n", "line 6 has a NUL byte"),
        (TAG_TABLE_CSV + ",pop,1\n", "line 6 has no artist"),
        ("artist,plays\n" + "A,1\n" * 1000 + "B,1.5\n", "line 1002 has '1.5' where a whole number"),
        ("artist,plays\n" + "A,1\n" * 1000 + "B,C,1\n", "line 1002 has 3 columns"),
        ("artist,Wiedergaben\nA,30\nB,20\n", "--columns 'artist=artist,plays=Wiedergaben'"),
        ("Rang,Groupe,Écoutes\n1,A,30\n2,B,20\n", "'Groupe'.*--columns"),
        ("Titel,Album,Wer,Wann\nA,B,C,3 Jan 2027 09:30\nA,B,C,3 Jan 2027 09:35\n", "--columns"),
        ("name,album\nTeardrop,Mezzanine\nRoads,Dummy\n", "--columns"),
        ("Track Name\nTeardrop\nRoads\n", "not artists' names"),
        ("https://example.org/a\nspotify:track:1\n", "links or files"),
        ("#EXTM3U\nMusic/Low/Words.mp3\nC:\\Music\\b.flac\n", "links or files"),
        ("#EXTM3U\n#EXTINF:1,Words\nWords.mp3\n", "no 'Artist - Title'"),
        ("<?xml version='1.0'?>\n<rss><item>A</item></rss>", "XML, but neither"),
        ("<html><body>Watched</body></html>", "choose JSON"),
        ("Low, Crosby, Stills & Nash, Can", "each artist on a line"),
        ("Low,Secret Name,1999\nCan,Tago Mago,1971\n", "--columns"),
        ('{"2023": [{"artist": "Low"}], "2024": [{"artist": "Can"}]}', "under both"),
        ('{"tracks": [], "bannedTracks": [{"artist": "Yes", "track": "A"}]}', "--columns"),
        pytest.param("Low, " * 20_000, "first line has more than", id="one long line"),
        ("12\n840\n95\n", "numbers"),
        ('{"playlists": [{"name": "Morning", "items": []}]}', "--columns"),
        ("", "no artists"),
    ],
)
def test_invalid_file_error_names_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        parse_artists(content)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ARTISTS", "MAX_TAGS", "MAX_NAME_LENGTH"])
def test_exceeded_limit_raises_input_error(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="limit of 3"):
        parse_artists(TAG_TABLE_CSV)


@pytest.mark.parametrize(
    "content",
    [
        "Low,2\nCan,1\n",
        "rank,artist,genre,streams\n1,Low,rock,2\n2,Can,rock,1\n",
        "Here it is:\n```\nartist,plays\nLow,2\nCan,1\n```\nEnjoy!\n",
        """track,artists\nA,"['Low', 'Can']"\nB,['Low']\n""",
        "uri,name,album,popularity,artist\n"
        + "".join(f"spotify:track:1,A,,5,{artist}\n" for artist in ["Low", "Can", "Low"]),
        "Low (2)\nCan (1)\n",
        "1. Low - 2 plays\n2. Can - 1 play\n",
        "Low - Words\nCan – Vitamin C - Live\nLow - Lullaby\n",
        "#EXTM3U\n" + "".join(f"#EXTINF:9,{name} - A, B\n{name}/a.mp3\n" for name in ("Low", "Can", "Low")),
        "name,artist_names\nWords,Low\nSpoon,Can\nWords,Low\n",
        "artist,track,date\nLow,Words,2024-05-06\nLow,Words,2024-05-06\nCan,Spoon,2024-05-06\n",
        "track,album,artist,date\n"
        + "".join(f"A,B,{artist},3 Jan 2027 09:3{n}\n" for n, artist in enumerate(["Low", "Can", "Low"])),
        "Low,Artist,Name,3 Jan 2027 09:30\nCan,Band,Title,3 Jan 2027 09:31\nLow,A,B,3 Jan 2027 09:32\n",
        "| artist | plays |\n|---|---|\n| Low | 2 |\n| Can | 1 |\n",
        '{"artists": [{"name": "Low", "plays": 2}, {"name": "Can", "plays": 1}]}',
    ],
)
def test_count_variants_give_same_plays(content):
    assert parse_play_counts(content) == {"Low": 2, "Can": 1}


def test_summary_lists_skipped_rows_and_unused_columns():
    assert get_summary('artist,genre,rating,plays\nLow,rock,5,"1,200"\n,pop,4,7\nCan,rock,3,\n') == (
        "List with plays: 2 artists, 1,200 plays; skipped 1 row with no artist, 1 row with no count; "
        "did not use 'rating'"
    )


def test_source_directories_are_unique_and_inside_data_directory():
    source_arguments = [
        "chart",
        "./chart",
        "a/x.csv",
        "b/x.csv",
        "tag:../..",
        "tag:a/b",
        "tag:a b",
        "tag:日本",
        "tag:中国",
        "user:a",
    ]
    names = [parse_source(text).directory_name for text in source_arguments]
    assert len(set(names)) == len(source_arguments)
    assert all(Path("data", name).resolve().parent == Path("data").resolve() for name in names)
    assert parse_source("USER:Ann:overall").key == parse_source("user:ann").key
