"""A music directory as a source, and the paths of tracks."""

import os
import plistlib
import struct
from contextlib import contextmanager
from pathlib import Path

import mutagen
import pytest
from mutagen.easyid3 import EasyID3

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers import limits
from lastfm_clusters.readers.source import get_change_time, read_artists, read_tracks

from ..helpers import make_zip

MUSIC, DATA = Path("Music"), Path("data")
LOW_ID, CAN_ID = (f"{digit * 8}-0000-0000-0000-000000000000" for digit in "ab")
# Each is two seconds long: 128 kbit/s frames at 48 kHz, and a STREAMINFO block with 96,000 samples.
TEMPLATES = {
    ".mp3": (b"\xff\xfb\x94\x00" + bytes(380)) * 84,
    ".flac": b"fLaC\x80\0\0\x22" + struct.pack(">HH6xQ16x", 4096, 4096, 48000 << 44 | 15 << 36 | 96000),
}
EasyID3.RegisterTXXXKey("artists", "ARTISTS")


def write_audio_file(name, **tags):
    path = MUSIC / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(TEMPLATES[path.suffix.lower()])
    audio = mutagen.File(path, easy=True)
    audio.update(tags)
    audio.save()
    return path


def read_plays():
    return {artist.name: artist.plays for artist in read_artists(MUSIC).snapshot.artists}


def read_paths(path):
    return {song.title: song.path for song in read_tracks(Path(path), None, DATA, None)}


@pytest.mark.parametrize("suffix", TEMPLATES)
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"artist": ["Low", "Can"], "albumartist": "Other"}, {"Low": None, "Can": None}),
        ({"artist": "AC/DC", "musicbrainz_artistid": LOW_ID}, {"AC/DC": LOW_ID}),
        ({"artist": ["AC/DC", "Can"], "musicbrainz_artistid": [LOW_ID, CAN_ID]}, {"AC/DC": LOW_ID, "Can": CAN_ID}),
        ({"artist": " ", "albumartist": "Low", "musicbrainz_albumartistid": LOW_ID}, {"Low": LOW_ID}),
        (
            {"artist": "Low & Can", "artists": ["Low", "Can"], "musicbrainz_artistid": [LOW_ID, CAN_ID]},
            {"Low": LOW_ID, "Can": CAN_ID},
        ),
        (
            {"artist": "Low & Can", "artists": "Low/Can", "musicbrainz_artistid": f"{LOW_ID}/{CAN_ID}"},
            {"Low": LOW_ID, "Can": CAN_ID},
        ),
    ],
)
def test_artists_and_their_ids(suffix, tags, expected):
    write_audio_file(f"a{suffix}", **tags)
    assert {artist.name: artist.mbid for artist in read_artists(MUSIC).snapshot.artists} == expected


def test_tracks_have_titles_durations_paths_and_genres():
    first = write_audio_file("...And More/a.FLAC", artist="Low", title="Words", genre=["Slowcore", "Rock"])
    second = write_audio_file(os.fsdecode(b"caf\xe9.flac"), artist="Low", genre="Rock")
    assert {(song.title, song.duration_ms, song.path) for song in read_tracks(MUSIC, None, DATA, None)} == {
        ("Words", 2000, str(first.absolute())),
        ("caf\ufffd", 2000, str(second.absolute())),
    }
    assert read_artists(MUSIC).genres == {"low": {"Rock": 2, "Slowcore": 1}}


def test_other_files_are_passed_over_and_unusable_audio_files_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    content = write_audio_file("a.mp3", artist="Low").read_bytes()
    write_audio_file("untagged.mp3", title="Private")
    others = {"notes.txt": b"Can\nEno\n", "a.m3u": b"#EXTINF:1,Can - A\na.mp3\n", "a.csv": b"artist,plays\nCan,3\n"}
    others |= {".hidden.mp3": content, "video.mp4": content, "empty.flac": b"", "text.mp3": b"no audio"}
    for name, data in (others | {"album.zip": make_zip(dict.fromkeys("abcd", "x"))}).items():
        (MUSIC / name).write_bytes(data)
    os.mkfifo(MUSIC / "pipe.mp3")
    (MUSIC / "loop.mp3").symlink_to("loop.mp3")
    (MUSIC / "parent").symlink_to(".")
    assert read_artists(MUSIC).snapshot.read_summary == (
        "Music directory: 1 artist, 1 track; skipped 2 damaged files, 2 unreadable files, 1 file with no artist"
    )


def test_notes_are_not_read_when_no_audio_file_has_an_artist():
    write_audio_file("a.mp3", title="A")
    (MUSIC / "notes.csv").write_text("Buy milk\nCall home\n")
    with pytest.raises(InputError, match="1 file with no artist"):
        read_plays()


def test_dated_history_takes_precedence():
    write_audio_file("a.mp3", artist="Low")
    (MUSIC / "plays.csv").write_text("artist,track,date\nCan,Spoon,2024-05-06\n")
    assert read_plays() == {"Can": 1}


def test_audio_files_have_their_own_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 1)
    monkeypatch.setattr(limits, "MAX_AUDIO_FILES", 2)
    for name in ("a.mp3", "b.mp3"):
        write_audio_file(name, artist="Low")
    assert read_plays() == {"Low": 2}
    write_audio_file("c.mp3", artist="Low")
    with pytest.raises(InputError, match="2 audio files"):
        read_plays()


def test_progress_reaches_its_total():
    steps = []

    @contextmanager
    def track_progress(label, total):
        yield steps.append
        assert sum(steps) == total

    write_audio_file("a.mp3", artist="Low")
    write_audio_file("b.mp3", title="B")
    read_artists(MUSIC, None, DATA, track_progress)
    assert sum(steps) == 2


def test_change_time_is_that_of_the_audio_files_and_ignores_playlists():
    path = write_audio_file("a.mp3", artist="Low")
    (MUSIC / "dangling.mp3").symlink_to("missing")
    while MUSIC.stat().st_ctime <= path.stat().st_ctime:
        (MUSIC / "01-rock.m3u8").unlink(missing_ok=True)
        (MUSIC / "01-rock.m3u8").write_text("#EXTM3U\n")
    assert get_change_time(MUSIC, DATA) == path.stat().st_ctime


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("../songs/a b.mp3", "{}/songs/a b.mp3"),
        ("Live: 1999/100%20.mp3", "{}/lists/Live: 1999/100%20.mp3"),
        ("file:///songs/J%C3%B3ga%20#1.mp3", "/songs/Jóga #1.mp3"),
        ("file://localhost/C:/My%20Music/a.mp3", "C:/My Music/a.mp3"),
        *((path, path) for path in (r"C:\Music\a.mp3", r"\\nas\a.mp3", "HD:Music:a.mp3", "http://localhost/a%20b")),
    ],
)
def test_m3u_paths(entry, expected):
    Path("lists").mkdir()
    Path("lists/a.m3u").write_text(f"#EXTM3U\n#EXTINF:1,Low - A\n#EXTINF:1,Low - B\n\n#EXTGRP:x\n{entry}\n", "utf-8")
    assert read_paths("lists/a.m3u") == {"A": "", "B": expected.format(Path.cwd())}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("artist,title,file\nLow,A,\nLow,A,\nLow,A,/a.mp3\n", "/a.mp3"),
        ("artist,title,location\nLow,A,Berlin\n", ""),
        ("Title;Artist;Path;Filename;\nA;Low;C:\\Music\\;a.mp3;\n", "C:\\Music\\a.mp3"),
        ("artist,title,path,filename\nLow,A,/music/a.mp3,a.mp3\n", "/music/a.mp3"),
        (
            plistlib.dumps(
                {"Tracks": {"1": {"Track ID": 1, "Name": "A", "Artist": "Low", "Location": "file:///a%20b.mp3"}}}
            ).decode(),
            "/a b.mp3",
        ),
    ],
)
def test_paths_in_tables(content, expected):
    Path("export").write_text(content)
    assert read_paths("export") == {"A": expected}
