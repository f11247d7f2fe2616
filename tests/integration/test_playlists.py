"""`playlists`: which tracks go where, and which files it may replace."""

import json
from pathlib import Path

import pytest

import lastfm_clusters as lc
from lastfm_clusters.readers.source import read_tracks
from tests.fake_server import API_KEY
from tests.readers.helpers import write_input

TRACK_ID = "a" * 22
LIKED_SONGS = """Track URI,Track Name,Album Name,Artist Name(s)
spotify:track:1,Duet,Live,Garage;Bo;Ada
spotify:track:2,=Solo,First,Ada
spotify:track:2,=Solo,First,Ada
spotify:track:3,Ballad,First,Ada
spotify:track:4,Demo,Tape,Garage
spotify:track:5,Jam,Tape,Bo & Ada
spotify:track:6,Alias,Tape,Bobby
"""


@pytest.fixture
def liked_songs(run_cli, server):
    server.table = {"Ada": {"jazz": 100}, "Bo": {"metal": 100}}
    Path("data").mkdir(exist_ok=True)
    Path("data/corrections.toml").write_text('[same]\n"Bobby" = "Bo"')
    Path("mine").mkdir()
    Path("mine/liked.csv").write_text(LIKED_SONGS)
    run_cli("refresh", "mine", "-k", 2)


def list_tracks(source, **options):
    playlists = lc.playlists(source, **options)
    return {playlist.name: [(track.title, track.plays) for track in playlist.tracks] for playlist in playlists}


def test_each_track_is_in_one_playlist(liked_songs):
    assert list_tracks("mine") == {
        "jazz": [("=Solo", 2), ("Ballad", 1)],
        "metal": [("Jam", 1), ("Alias", 1), ("Duet", 1)],
        "left out": [("Demo", 1)],
    }
    assert list_tracks("mine", size=1)["jazz"] == [("=Solo", 2)]


def test_files_are_replaced_and_never_read_back(run_cli, liked_songs):
    assert "Soundiiz" in run_cli("playlists", "mine", "--out", "mine").out
    (jazz_path,) = Path("mine").glob("*-jazz.csv")
    assert jazz_path.read_text().splitlines()[1] == '"\'=Solo","Ada","First","",2,"spotify:track:2"'
    assert jazz_path.with_suffix(".txt").read_text() == "spotify:track:2\nspotify:track:3\n"
    jazz_path.with_suffix(".txt").write_text("my notes")
    artists = run_cli.json("refresh", "mine", "-k", 1)["clusters"][0]["artists"]
    assert {artist["name"]: artist["plays"] for artist in artists} == {"Ada": 5, "Bo": 3}
    assert [item["tracks"] for item in run_cli.json("playlists", "mine", "--out", "mine")["playlists"]] == [5, 1]
    assert not jazz_path.exists() and jazz_path.with_suffix(".txt").read_text() == "my notes"


def test_foreign_file_is_not_replaced(run_cli, liked_songs):
    Path("00-left-out.csv").write_text("mine")
    assert "will not be replaced" in run_cli("playlists", "mine", "--out", ".", status=2).err
    assert Path("00-left-out.csv").read_text() == "mine" and not Path("playlists.json").exists()


def test_overlapping_exports_and_period(run_cli, server):
    server.table = {"Ada": {"jazz": 100}}
    Path("mine").mkdir()
    Path("mine/scrobbles.csv").write_text("Ada,Album,Tune,6 May 2024 10:00\nAda,Album,tune,7 May 2023 10:00\n")
    play = {"ts": "2024-05-06T10:03:00Z", "ms_played": 99_000, "master_metadata_album_artist_name": "Ada"}
    play |= {"master_metadata_track_name": "Tune", "spotify_track_uri": "spotify:track:1"}
    Path("mine/spotify.json").write_text(json.dumps([play]))
    run_cli("refresh", "mine", "-k", 1)
    assert [(track.plays, track.uri) for track in lc.playlists("mine")[0].tracks] == [(2, "spotify:track:1")]
    assert [(track.title, track.plays) for track in lc.playlists("mine", period="2023")[0].tracks] == [("Tune", 1)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Track Description,Date Played,Play Count\nLow - A - B,20240506,2\n", ("A - B", "", "", "")),
        (
            f"Spotify ID,Track Name,Album Name,Artist Name(s)\n{TRACK_ID},A,B,Low\n",
            ("A", "B", "", f"spotify:track:{TRACK_ID}"),
        ),
        (
            "Track name,Artist name,Album,Playlist name,Type,ISRC\nA,Low,B,P,Playlist,X1\nCan,,,P,Artist,\n",
            ("A", "B", "X1", ""),
        ),
        ("Low,B,A,6 May 2024 10:00\n", ("A", "B", "", "")),
    ],
)
def test_track_details_are_read(content, expected):
    assert list(read_tracks(write_input(content), None, Path("data"), None)) == [(("Low",), *expected)]


def test_source_without_titles_is_rejected(run_cli):
    assert "no track titles" in run_cli("playlists", "sample", status=2).err


def test_title_with_secret_is_refused(run_cli, liked_songs):
    Path("mine/liked.csv").write_text(LIKED_SONGS.replace("Ballad", API_KEY))
    assert "contains your Last.fm key" in run_cli("playlists", "mine", status=2).err


def test_obsolete_playlists_are_deleted_with_their_uri_lists(run_cli, liked_songs):
    run_cli("playlists", "mine", "--out", "lists")
    run_cli("cluster", "mine", "-k", 1)
    entries = run_cli.json("playlists", "mine", "--out", "lists")["playlists"]
    expected = {Path(entry["file"]).stem + suffix for entry in entries for suffix in (".csv", ".txt")}
    assert {path.name for path in Path("lists").iterdir()} == {"playlists.json", *expected}


@pytest.mark.parametrize("artist", ["Bo", "Bobby"], ids=["same name", "merged by corrections"])
def test_rows_without_uri_join_most_played_uri(liked_songs, artist):
    rows = ["spotify:track:1,Song,Live,Bo", *["spotify:track:2,Song,First,Bo"] * 3, *[f",Song,First,{artist}"] * 4]
    Path("mine/liked.csv").write_text("\n".join([LIKED_SONGS.splitlines()[0], *rows]))
    tracks = [(track.uri, track.plays) for playlist in lc.playlists("mine") for track in playlist.tracks]
    assert tracks == [("spotify:track:2", 7), ("spotify:track:1", 1)]
