"""`playlists`: which tracks go where, and which files it may replace."""

import json
from collections import Counter
from pathlib import Path

import pytest

import lastfm_clusters as lc
from tests.fake_server import API_KEY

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
    assert {name: sorted(tracks) for name, tracks in list_tracks("mine").items()} == {
        "jazz": [("=Solo", 2), ("Ballad", 1)],
        "metal": [("Alias", 1), ("Duet", 1), ("Jam", 1)],
        "left out": [("Demo", 1)],
    }


def test_files_are_replaced_and_never_read_back(run_cli, liked_songs):
    assert "Soundiiz" in run_cli("playlists", "mine", "--out", "mine").out
    (jazz_path,) = Path("mine").glob("*-jazz.csv")
    assert '"\'=Solo","Ada","First","",2,"spotify:track:2"' in jazz_path.read_text().splitlines()
    assert sorted(jazz_path.with_suffix(".txt").read_text().split()) == ["spotify:track:2", "spotify:track:3"]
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
    assert [(track.title, track.plays) for track in lc.playlists("mine", period="2023")[0].tracks] == [("tune", 1)]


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


def test_rows_of_artists_that_corrections_merge_are_one_song(liked_songs):
    Path("mine/liked.csv").write_text(f"{LIKED_SONGS.splitlines()[0]}\nspotify:track:2,Song,A,Bo\n,Song,A,Bobby\n")
    assert [(track.uri, track.plays) for track in lc.playlists("mine")[0].tracks] == [("spotify:track:2", 2)]


@pytest.fixture
def fetch_library(run_cli, server):
    """Return a function that fetches liked.csv, given each artist's genres and number of tracks, with k = 1."""

    def fetch(artists):
        server.table = {name: dict.fromkeys(genres.split(", "), 100) for name, (genres, _) in artists.items() if genres}
        rows = [
            f"spotify:track:{name}{n},Song {n},A,{name}" for name, (_, count) in artists.items() for n in range(count)
        ]
        Path("liked.csv").write_text("\n".join([LIKED_SONGS.splitlines()[0], *rows]))
        run_cli("refresh", "liked.csv", "-k", 1)

    return fetch


def count_artists(**options):
    return {item.name: Counter(track.artist for track in item.tracks) for item in lc.playlists("liked.csv", **options)}


def test_any_prefix_has_each_artists_share(fetch_library):
    fetch_library({"Ada": ("jazz", 40), "Bo": ("jazz", 20), "Cy": ("jazz", 20)})
    for size in (4, 20, 40):
        assert count_artists(size=size) == {"jazz": {"Ada": size / 2, "Bo": size / 4, "Cy": size / 4}}


def test_most_played_come_first(run_cli, server):
    Path("plays.csv").write_text("artist,title,plays\nAct 1,Rare,1\nAct 1,Top,9\nAct 2,Middle,5\n")
    run_cli("refresh", "plays.csv", "-k", 1)
    assert list(list_tracks("plays.csv").values()) == [[("Top", 9), ("Middle", 5), ("Rare", 1)]]


def test_split_names_parts_and_reassigns_an_outlier(fetch_library):
    artists = {"Ada": ("bebop", 9), "Bo": ("bebop", 7), "Cy": ("bebop", 2), "Di": ("swing", 8), "Ed": ("swing", 9)}
    fetch_library(artists | {"Flo": ("swing, polka, opera, ska", 1)})
    assert count_artists(split=12) == {
        "bebop (Ada, Bo)": {"Ada": 9, "Bo": 7, "Cy": 2},
        "swing (Ed, Di)": {"Di": 8, "Ed": 9, "Flo": 1},
    }
    assert len(count_artists(split=36)) == 1


def test_split_weights_each_artist_by_its_tracks(run_cli, server):
    """Without weights, Ada and Bo would be one part, and Cy and Di the other."""
    soul_weights, track_counts = {"Ada": 1, "Bo": 30, "Cy": 90, "Di": 100}, {"Ada": 50, "Bo": 50, "Cy": 9, "Di": 9}
    server.table = {name: {"jazz": 100, "soul": weight} for name, weight in soul_weights.items()}
    rows = [f"{name},Song {index}\n" for name, count in track_counts.items() for index in range(count)]
    Path("liked.csv").write_text("artist,title\n" + "".join(rows))
    run_cli("refresh", "liked.csv", "-k", 1)
    assert sorted(map(sorted, count_artists(split=60).values())) == [["Ada"], ["Bo", "Cy", "Di"]]


def test_first_playlist_wins_among_equally_near_ancestors(fetch_library):
    fetch_library({"Ada": ("folk rock", 1)})
    for first, second in [("folk", "rock"), ("rock", "folk")]:
        Path("data/corrections.toml").write_text(f'[playlists]\nFirst = ["{first}"]\nSecond = ["{second}"]')
        assert list(count_artists()) == ["First"]


def test_cluster_that_cannot_be_divided_stays_whole(fetch_library, run_cli):
    fetch_library({"Ada": ("jazz", 501), "Bo": ("jazz, soul", 2)})
    assert list(count_artists(split=100)) == ["jazz"]
    assert "--split" in run_cli("playlists", "liked.csv").out


def test_custom_playlists_prefer_the_artist_then_the_nearest_genre(fetch_library, run_cli):
    genres = {"Ada": "bebop", "Bo": "doom metal", "Cy": "thrash metal", "Di": "doom metal", "Ed": "", "Flo": "jazz"}
    fetch_library({name: (genre, 1) for name, genre in (genres | {"Gus": "ska"}).items()})
    Path("data/corrections.toml").write_text(
        'skip = ["Flo"]\n[playlists]\nLoud = ["metal", "ed", "Flo"]\n"loud!" = ["Doom Metal"]\n'
        'Calm = ["jazz", "Di", "Ed", "bossa nuva"]\nEmpty = ["polka"]'
    )
    assert {name: sorted(counts) for name, counts in count_artists().items() if "Gus" not in counts} == {
        "Loud": ["Cy", "Ed"],
        "loud!": ["Bo"],
        "Calm": ["Ada", "Di"],
        "left out": ["Flo"],
    }
    output = run_cli("playlists", "liked.csv", "--format", "json")
    assert "'bossa nuva'" in output.err and "'bossa nova'" in output.err and "polka" not in output.err
    assert [entry["files"][0] for entry in json.loads(output.out)["playlists"][:2]] == ["00-Loud.csv", "00-loud-2.csv"]


def test_unlisted_uri_list_is_never_touched(run_cli, server):
    Path("plays.csv").write_text("artist,title,plays\nAct 1,Top,9\n")
    run_cli("refresh", "plays.csv", "-k", 1)
    (entry,) = run_cli.json("playlists", "plays.csv", "--out", "out")["playlists"]
    own_path = Path(entry["file"]).with_suffix(".txt")
    own_path.write_text("spotify:track:mine\n")
    for index in (entry, {key: entry[key] for key in ("cluster", "name", "file", "tracks")}):
        Path("out/playlists.json").write_text(json.dumps({"playlists": [index]}))
        run_cli("playlists", "plays.csv", "--out", "out")
        assert own_path.exists()


def test_files_of_release_3_are_replaced(run_cli, liked_songs):
    entries = run_cli.json("playlists", "mine", "--out", "out")["playlists"]
    old_entries = [{key: entry[key] for key in ("cluster", "name", "file", "tracks")} for entry in entries]
    Path("out/playlists.json").write_text(json.dumps({"playlists": old_entries}))
    run_cli("playlists", "mine", "--out", "out", "-k", 1)
    assert len(list(Path("out").iterdir())) == 5


def test_rerun_after_interrupted_deletion_leaves_no_obsolete_file(run_cli, liked_songs, monkeypatch):
    def interrupt(path, **options):
        raise KeyboardInterrupt

    run_cli("playlists", "mine", "--out", "out")
    unlink = Path.unlink
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "unlink", lambda path, **options: (interrupt if path.suffix == ".csv" else unlink)(path))
        run_cli("playlists", "mine", "--out", "out", "-k", 1)
    run_cli("playlists", "mine", "--out", "out", "-k", 1)
    assert len(list(Path("out").iterdir())) == 5 and "obsolete" not in Path("out/playlists.json").read_text()
