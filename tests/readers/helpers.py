"""Helpers and sample exports for the reader tests.

Each sample in HISTORIES and LIBRARIES has two plays of Low and one of Can, plus that format's edge cases.
"""

import io
import json
import plistlib
import zipfile
from datetime import datetime
from pathlib import Path

from openpyxl import Workbook

from lastfm_clusters.readers.columns import parse_columns
from lastfm_clusters.readers.source import read_artists

TAG_TABLE_CSV = 'artist,tag,weight\nNA,rock,1.5\n311,ska,20\n"Tyler, the Creator",rap,3\nBjörk,pop,4\n'
LISTENS = [("Low", "2021-12-31 23:59:00"), ("Can", "2022-01-01 00:01:00"), ("Low", "2022-03-05 12:00:00")]
EXPECTED_MONTHS = {"Low": {"2021-12": 1, "2022-03": 1}, "Can": {"2022-01": 1}}
NAMES = [name for name, _ in LISTENS]
MBID = "0123abcd-0000-4000-8000-00000000000f"


def write_input(content):
    path = Path("input_file")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def parse_artists(content):
    return read_artists(write_input(content)).snapshot.artists


def parse_play_counts(content, columns=None):
    contents = read_artists(write_input(content), columns and parse_columns(columns))
    return {artist.name: artist.plays for artist in contents.snapshot.artists}


def get_summary(content):
    return read_artists(write_input(content)).summary


def to_unix_time(time):
    return int(datetime.fromisoformat(f"{time}Z").timestamp())


def to_iso_time(time):
    return time.replace(" ", "T") + "Z"


def map_listens(make_record):
    return [make_record(name, time) for name, time in LISTENS]


def join_lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)


def make_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def make_workbook(sheets):
    book = Workbook()
    content = io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def make_spotify_play(name, time, milliseconds=30_000, track="A"):
    return {"endTime": time[:16], "artistName": name, "trackName": track, "msPlayed": milliseconds}


def make_spotify_extended_play(name, time, episode=None):
    return {
        "ts": to_iso_time(time),
        "ms_played": 99_000,
        "master_metadata_album_artist_name": name,
        "episode_name": episode,
    }


def make_scrobble(name, time):
    return {"artist": {"#text": name, "mbid": MBID}, "name": "A", "date": {"uts": str(to_unix_time(time))}}


def make_listen(name, time, mapping=None):
    return {
        "listened_at": to_unix_time(time),
        "track_metadata": {"artist_name": name, "mbid_mapping": mapping},
    }


def make_youtube_event(channel, time, header="YouTube Music"):
    return {"header": header, "title": "A", "subtitles": [{"name": channel}], "time": to_iso_time(time)}


LATER_TIME = "2023-06-01 10:00:00"
SPOTIFY_HISTORY = json.dumps(map_listens(make_spotify_play))
SPOTIFY_EXTENDED_HISTORY = json.dumps(map_listens(make_spotify_extended_play))
SCROBBLES = map_listens(make_scrobble)
SPOTIFY_LIBRARY = json.dumps(
    {
        "bannedTracks": [{"artist": "Yes", "track": "A", "uri": "u"}],
        "tracks": [{"artist": name, "track": "A", "uri": "u"} for name in NAMES],
    }
)
NOW_PLAYING_TRACK = {"artist": {"#text": "Yes"}, "name": "A", "@attr": {"nowplaying": "true"}}
APPLE_ACTIVITY = join_lines(
    "Artist Name,Genre,Event Type,Event Start Timestamp,Event End Timestamp,Play Duration Milliseconds",
    *map_listens(lambda name, time: f"{name},Rock,,,{to_iso_time(time)},30000"),
    f"Yes,Rock,PLAY_END,{to_iso_time(LATER_TIME)},,-5",
    f"Yes,Rock,LYRIC_DISPLAY,{to_iso_time(LATER_TIME)},,60000",
)
APPLE_DAILY_TRACKS = join_lines(
    "Date Played,Play Count,Track Description",
    *map_listens(lambda name, time: f"{time[:10].replace('-', '')},1,{name} - A - Live"),
)

HISTORIES = {
    "Spotify": (
        json.dumps(
            [
                {"endTime": LATER_TIME, "podcastName": "A", "msPlayed": 10**6},
                *map_listens(make_spotify_play),
                make_spotify_play(*LISTENS[0]),
                make_spotify_play("Yes", LATER_TIME, 29_999),
                make_spotify_play("Unknown Artist", LATER_TIME, track="Unknown Track"),
            ]
        ),
        "skipped 1 podcast, 1 short play, 1 duplicate, 1 placeholder",
    ),
    "Spotify extended": (
        json.dumps(
            [make_spotify_extended_play(None, LATER_TIME, "A"), *map_listens(make_spotify_extended_play)],
            indent=1,
        ),
        "skipped 1 podcast",
    ),
    "Spotify as CSV": (
        join_lines(
            ",ts,ms_played,master_metadata_album_artist_name",
            f"0,{LATER_TIME},99000.0,",
            *map_listens(lambda name, time: f"1,{time}+00:00,99000.0,{name}"),
        ),
        "skipped 1 row with no artist",
    ),
    "both Spotify histories": (
        make_zip(
            {
                "a/old.json": SPOTIFY_HISTORY,
                "a/lib.json": SPOTIFY_LIBRARY,
                "b.zip": make_zip({"x": SPOTIFY_EXTENDED_HISTORY}),
                "__MACOSX/._x": "x",
            }
        ),
        "skipped 3 plays in two formats; read old.json, x; passed over lib.json",
    ),
    "Last.fm page": (
        json.dumps({"recenttracks": {"track": [NOW_PLAYING_TRACK, *SCROBBLES]}}),
        "skipped 1 track still playing",
    ),
    "Last.fm pages": (json.dumps([{"track": SCROBBLES[:2]}, {"track": SCROBBLES[2]}]), ""),
    "overlapping pages": (
        make_zip({f"{n}.json": json.dumps({"recenttracks": {"track": SCROBBLES[n : n + 2]}}) for n in (0, 1)}),
        "skipped 1 duplicate; read 0.json, 1.json",
    ),
    "Last.fm XML": (
        join_lines(
            '<lfm status="ok"><recenttracks>',
            '<track nowplaying="true"><artist>Yes</artist><name>A</name></track>',
            *map_listens(
                lambda artist, time: (
                    f'<track><artist mbid="">{artist}</artist><name>A</name><date uts="{to_unix_time(time)}"/></track>'
                )
            ),
            "</recenttracks></lfm>",
        ),
        "skipped 1 track still playing",
    ),
    "lastfm-to-csv": (
        join_lines(
            "Yes,A,B,",
            *map_listens(lambda artist, time: f"{artist},,Name,{datetime.fromisoformat(time):%d %b %Y %H:%M}"),
        )
        * 2,
        "skipped 2 tracks still playing, 3 duplicates",
    ),
    "lastfmstats": (
        join_lines(
            "Artist;Album;AlbumId;Track;Date#me",
            *map_listens(lambda artist, time: f"{artist};A;;B;{to_unix_time(time)}000"),
        ),
        "",
    ),
    "ListenBrainz": (
        make_zip(
            {
                "user.json": '{"username": "me"}',
                "listens/1.jsonl": join_lines(*map_listens(make_listen)),
                "README": "Hello",
            }
        ),
        "read 1.jsonl; passed over README, user.json",
    ),
    "Maloja": (
        json.dumps(
            {
                "scrobbles": map_listens(
                    lambda artist, time: {"time": to_unix_time(time), "track": {"artists": [artist]}}
                )
            }
        ),
        "",
    ),
    "Pano": (
        join_lines(
            *map_listens(lambda name, time: {"timeMs": to_unix_time(time) * 1000, "artist": name, "event": "scrobble"}),
            {"timeMs": to_unix_time(LATER_TIME) * 1000, "artist": "Yes", "event": "pause"},
        ),
        "skipped 1 other event",
    ),
    "Rockbox": (
        join_lines(
            "#AUDIOSCROBBLER/1.1",
            "#ARTIST\t#ALBUM\t#TITLE\t#TRACKNUM\t#LENGTH\t#RATING\t#TIMESTAMP\t#MUSICBRAINZ_TRACKID",
            f"Yes\tA\tB\t1\t99\tS\t{to_unix_time(LATER_TIME)}\t",
            *map_listens(lambda name, time: f'{name}\t"A\tB\t\t99\tL\t{to_unix_time(time)}\t'),
        ),
        "skipped 1 unfinished play",
    ),
    "Apple activity": (
        make_zip({"a.csv": APPLE_ACTIVITY, "b.csv": APPLE_DAILY_TRACKS}),
        "skipped 1 other event, 1 short play, 3 plays in two formats; read a.csv, b.csv",
    ),
    "Apple daily": (APPLE_DAILY_TRACKS, ""),
    "YouTube": (
        json.dumps(
            [
                make_youtube_event("Cooking", LATER_TIME, "YouTube"),
                {"header": "YouTube Music", "title": "A", "time": to_iso_time(LATER_TIME)},
                *map_listens(
                    lambda name, time: make_youtube_event(name + (" - Topic" if name == "Low" else " – тема"), time)
                ),
            ]
        ),
        "skipped 1 video, 1 row with no artist",
    ),
    "Deezer": (
        make_workbook(
            {
                "albums": [["Album Title", "Artist"], ["A", "Yes"]],
                "history": [
                    ["Song Title", "Artist", "Listening Time", "Date"],
                    *map_listens(lambda name, time: ["A", name, "-1", datetime.fromisoformat(time)]),
                ],
            }
        ),
        "read sheet history; passed over sheet albums",
    ),
}

LIBRARIES = {
    "Spotify library": SPOTIFY_LIBRARY,
    "Spotify playlists": json.dumps(
        {
            "playlists": [
                {"name": "A", "items": [{"track": None}, {"track": {"artistName": artist}}]} for artist in NAMES
            ]
        }
    ),
    "Last.fm top": json.dumps(
        {"topartists": {"artist": [{"name": "Low", "playcount": "2"}, {"name": "Can", "playcount": "1"}]}}
    ),
    "Apple library": plistlib.dumps(
        {
            "Tracks": {
                "1": {"Track ID": 1, "Artist": "Low", "Play Count": 2},
                "2": {"Track ID": 2, "Artist": "Low"},
                "3": {"Track ID": 3, "Album Artist": "Can", "Play Count": 1},
                "4": {"Track ID": 4, "Artist": "Yes", "Play Count": 9, "Podcast": True},
            },
            "Playlists": [{"Name": "A", "Playlist Items": [{"Track ID": 1}]}],
        }
    ),
    "YouTube library": join_lines("Video ID,Song Title,Artist Name 1,Artist Name 2", "a,A,Low", "", "b,B,Can,Low"),
    "playlists in a zip": make_zip(
        {
            f"{n}.csv": join_lines("Track URI,Artist Name(s)", f"spotify:track:1,{artist}")
            for n, artist in enumerate(NAMES)
        }
    ),
    "library beside videos": make_zip(
        {
            "a.json": json.dumps([make_youtube_event("Cooking", LATER_TIME, "YouTube")]),
            "b.json": SPOTIFY_LIBRARY,
        }
    ),
    "workbook": make_workbook({"Top": [["Mine"], [], [None, "Artist", "Plays"], [None, "Low", 2.0], [None, "Can", 1]]}),
}
