"""Generic tables and typed lists."""

import json
from pathlib import Path

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers import limits
from lastfm_clusters.readers.input_file import InputFile
from lastfm_clusters.readers.source import detect_table
from lastfm_clusters.sources import parse_source
from tests.readers.helpers import (
    TAG_TABLE_CSV,
    get_summary,
    parse_artists,
    parse_play_counts,
    write_input,
)

EXPECTED_TAGS = {
    "NA": {"rock": 1.5},
    "311": {"ska": 20},
    "Tyler, the Creator": {"rap": 3},
    "Björk": {"pop": 4},
}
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
        *(TAG_TABLE_CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        TAG_TABLE_CSV.replace("\n", "\r\n\r\n"),
        TAG_TABLE_CSV.replace("\n", "\r"),
        "My artists, 2027\n\n" + TAG_TABLE_CSV.replace("artist,tag,weight", " Artist,TAG,Weight ") + ",,\n",
        TAG_TABLE_CSV.split("\n", 1)[1],
        f"```csv\n{TAG_TABLE_CSV}```\n",
        TAG_TABLE_CSV + TAG_TABLE_CSV + "Total,,57\n",
        "artist;tag;weight\nNA;rock;1,5\n311;ska;20\nTyler, the Creator;rap;3\nBjörk;pop;4\n",
        "count\tid\ttag\tartist\n1.5\t1\trock\tNA\n20\t2\tska\t311\n3\t3\trap\tTyler, the Creator\n4\t4\tpop\tBjörk",
        json.dumps([{"description": name, "features": tags} for name, tags in EXPECTED_TAGS.items()] * 2),
    ],
)
def test_tag_table_variants_give_same_tags(content):
    assert {artist.name: artist.tags for artist in parse_artists(content)} == EXPECTED_TAGS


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


def test_list_names_are_not_split():
    names = ["Earth, Wind & Fire", "[dunkelbunt]", "10,000 Maniacs", "311", "Motorhead", "Motörhead"]
    assert [(artist.name, artist.plays) for artist in parse_artists("\n\n ".join([*names, "motorhead"]))] == [
        (n, None) for n in names
    ]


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


LIST_NAMES = ["Low", "2 Unlimited", "Name", "10,000 Maniacs", "*NSYNC", "Blood, Sweat & Tears"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LIST_NAMES),
        "Mine\n\nArtist\n" + "\n".join(LIST_NAMES),
        "\n".join(f"{n}. {name}" for n, name in enumerate(LIST_NAMES, 1)),
        "Top six:\n" + "\n".join(f"{n}) {name}" for n, name in enumerate(LIST_NAMES, 1)),
        "# Mine\n" + "\n".join(map("{} {}".format, ["-", "*", "•", "- [ ]", "- [x]", "+"], LIST_NAMES)),
        "; ".join(LIST_NAMES[:-1]) + "; Blood, Sweat & Tears",
        json.dumps(LIST_NAMES),
        "artist,year\n" + "".join(f'"{name}",1990\n' for name in LIST_NAMES),
    ],
)
def test_list_variants_give_same_names(content):
    assert parse_play_counts(content) == dict.fromkeys(LIST_NAMES)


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


@pytest.mark.parametrize(
    "template", ["[{},{}]", '{{"rows": [{},{}]}}', "{}\n{}\n", '[["title","artist","plays"],{},{}]']
)
def test_json_array_rows_need_column_numbers(template):
    content = template.format('["Words", "Low", 2]', '["Spoon", "Can", 1]')
    with pytest.raises(InputError, match=r"by number.*--columns"):
        parse_artists(content)
    assert parse_play_counts(content, "artist=2,plays=3") == {"Low": 2, "Can": 1}


def test_json_key_is_read_if_it_first_appears_after_the_sample():
    records = [{"artistName": "Low"}] * 20_000 + [{"artistName": "Can", "mapping": {"artists": [{"id": "7"}]}}]
    table = detect_table(InputFile.from_path(write_input(json.dumps(records))), None)
    *_, (_, last_record) = table.iter_numbered_rows()
    assert table.make_getter("mapping.artists.id")(last_record) == "7"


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
