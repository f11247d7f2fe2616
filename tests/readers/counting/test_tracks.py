"""Song identity, titles, durations and links."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from lastfm_clusters.readers.source import read_tracks

from ..helpers import join_lines, make_zip, write_input

HEADER = "artist,title,isrc,duration,uri,plays"
TITLES = ["Flash", "Fight", "Forever", "Friends", "Funny"]


def read_songs(content, *arguments):
    return read_tracks(write_input(content), None, Path("data"), None, *arguments)


def make_youtube_history(titles, channel):
    event = {"header": "YouTube Music", "time": "2024-03-04T09:00:00Z"}
    videos = [event | {"title": title, "subtitles": [{"name": channel}]} for title in titles]
    return json.dumps([*videos, event | {"title": "Watched https://www.youtube.com/watch?v=0"}])


@pytest.mark.parametrize(
    ("rows", "expected_plays"),
    [
        (["A,X1,,spotify:track:1,1", "B,,,spotify:track:1,2", "C,x-1,,spotify:track:2,4"], [7]),
        (["A,,3:00,,1", "a,,185,,2"], [3]),
        (["A,,3:00,,1", "A,,185.1,,2"], [1, 2]),
        (["A,,100,,1", "A,,104,,8", "A,,108,,2"], [2, 9]),
        (["A,X1,,,2", "A,X2,,,4", "A,,,,1"], [2, 5]),
        (["A,X1,,,2", "A,X2,,,4", "A,,,,8"], [2, 12]),
        (["A,,20,,2", "A,,90,,4", "A,,,,8"], [2, 12]),
        (["A,X1,20,,2", "A,X2,90,,4", "A,,22,,1"], [3, 4]),
        (["A,X1,,,1", "A,,20,,2", "A,,90,,4"], [3, 4]),
        (["A,,20,spotify:track:1,2", "A,,90,,4", "A,,,spotify:track:1,1"], [3, 4]),
        (["A,N/A,,,1", "B,N/A,,,2", ",,,spotify:track:1,4"], [1, 2]),
    ],
)
def test_song_identity_in_any_row_order(rows, expected_plays):
    results = [read_songs(join_lines(HEADER, *(f"Low,{row}" for row in order))) for order in permutations(rows)]
    assert sorted(results[0].values()) == expected_plays
    assert all(result == results[0] for result in results)


def test_merged_artists_share_a_song_with_its_most_played_row_and_uri():
    rows = ["Low,A,,,,9", "Lo,a,,,spotify:track:1,3", "Lo,a,,,spotify:track:2,2", "Lo,A,,,spotify:track:2,2"]
    songs = read_songs(join_lines(HEADER, *rows), lambda name: name[:2])
    assert songs == {(("Low",), "A", "", "", "spotify:track:2", 0, ""): 16}


@pytest.mark.parametrize(
    ("content", "expected_ms"),
    [
        ("Track Name,Artist Name(s),Duration (ms)\nA,Low,61500\n", 61_500),
        ("artist,title,length\nLow,A,1:01:01\n", 3_661_000),
        ("#EXTM3U\n#EXTINF:61,Low - A\na.mp3\n", 61_000),
        ("#EXTM3U\n#EXTINF:-1,Low - A\na.mp3\n", 0),
        ("artist,title,date,ms_played,duration\nLow,A,2024-05-06,61000,61\n", 0),
    ],
)
def test_duration_is_the_songs(content, expected_ms):
    assert [song.duration_ms for song in read_songs(content)] == [expected_ms]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Title;Artist;Track\nA;Low;1\nB;Low;1\n", ["A", "B"]),
        ("Title;Artist;Track\nA;Low;1/9\nB;Low;\n", ["A", "B"]),
        ("Title;Artist;Track\nMix;Low;A\nMix;Low;B\n", ["A", "B"]),
        ("Artist;Track\nLow;1979\nLow;22\n", ["1979", "22"]),
    ],
)
def test_title_column(content, expected):
    assert sorted(song.title for song in read_songs(content)) == expected


@pytest.mark.parametrize("template", ["Vous avez regardé {}", "{} angesehen", "Je hebt {} bekeken", "观看了{}"])
def test_each_files_takeout_verb_is_removed(template):
    files = {"a.json": map(template.format, TITLES), "b.json": ["Watched Liar"]}
    content = make_zip({name: make_youtube_history(titles, "Queen - Topic") for name, titles in files.items()})
    assert {song.title for song in read_songs(content)} == {*TITLES, "Liar"}


@pytest.mark.parametrize(
    ("video", "channel", "artist", "title"),
    [
        ("Daft Punk - Da Funk (Official Music Video) [HD]", "DaftPunkVEVO", "Daft Punk", "Da Funk"),
        ("Queen - Liar (Live) | Official Audio", "Queen Official", "Queen", "Liar (Live)"),
        ("Queen & David Bowie - Under Pressure (Remix)", "QueenVEVO", "Queen", "Under Pressure (Remix)"),
        ("Black Sabbath - 2009 Remaster", "Black Sabbath - Topic", "Black Sabbath", "Black Sabbath - 2009 Remaster"),
        ("Liar - Live", "QueenVEVO", "Queen", "Liar - Live"),
    ],
)
def test_video_becomes_a_song(video, channel, artist, title):
    songs = read_songs(make_youtube_history([f"Watched {video}"], channel))
    assert [(song.names, song.title) for song in songs] == [((artist,), title)]


def test_late_listenbrainz_links_are_kept():
    infos = [{}] * 6000 + [
        {"spotify_id": "http://open.spotify.com/track/1"},
        {"origin_url": "https://open.spotify.com/track/2?si=x"},
        {"origin_url": "https://open.spotify.com/album/3"},
    ]
    tracks = [{"artist_name": "Low", "track_name": str(info), "additional_info": info} for info in infos]
    songs = read_songs(join_lines(*({"listened_at": 1_700_000_000, "track_metadata": track} for track in tracks)))
    assert sorted(song.uri for song in songs) == ["", "", "spotify:track:1", "spotify:track:2"]
