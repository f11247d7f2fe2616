"""Exports in each known format, alone and in zips and directories."""

import json
from pathlib import Path

import pytest

from lastfm_clusters.exceptions import InputError
from lastfm_clusters.readers.source import read_artists, read_tracks
from tests.readers.helpers import (
    APPLE_ACTIVITY,
    EXPECTED_MONTHS,
    HISTORIES,
    LATER_TIME,
    LIBRARIES,
    LISTENS,
    MBID,
    SPOTIFY_HISTORY,
    get_summary,
    join_lines,
    make_listen,
    make_spotify_extended_play,
    make_spotify_play,
    make_zip,
    parse_artists,
    parse_play_counts,
    write_input,
)


@pytest.mark.parametrize(("content", "omissions"), HISTORIES.values(), ids=HISTORIES)
def test_history_export_gives_monthly_plays(content, omissions):
    assert [
        (artist.name, artist.plays, artist.rank, artist.months, artist.mbid) for artist in parse_artists(content)
    ] == [
        ("Low", 2, 1, EXPECTED_MONTHS["Low"], None),
        ("Can", 1, 2, EXPECTED_MONTHS["Can"], None),
    ]
    details = get_summary(content).partition(": ")[2]
    assert details == f"2 artists, 3 plays from 2021-12-31 to 2022-03-05; {omissions}".rstrip("; ")


@pytest.mark.parametrize("content", LIBRARIES.values(), ids=LIBRARIES)
def test_library_export_gives_undated_plays(content):
    assert [(artist.name, artist.plays, artist.months) for artist in parse_artists(content)] == [
        ("Low", 2, {}),
        ("Can", 1, {}),
    ]


TRACK_ARTISTS = ["Tyler, The Creator", "10,000 Maniacs", 'Lee "Scratch" Perry']
URIS = ", ".join(["spotify:artist:1"] * 3)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "Track URI,Track Name,Artist Name(s),Record Label",
            f'spotify:track:1,"A","{";".join(TRACK_ARTISTS)}","\\"B\\""',
        ),
        ("Track ID,Track Name,Artist Name(s),\t\tKey", f'1,"A ""B"", C","{",".join(TRACK_ARTISTS)}",5'),
        *(
            (
                header,
                f'spotify:track:1,A,"{URIS}","Tyler{comma} The Creator, 10,000 Maniacs, Lee ""Scratch"" Perry",B',
            )
            for header in (
                "Track URI,Track Name,Artist URI(s),Artist Name(s),Album",
                "Titel-URI,Titel,URIs,Namen,Album",
            )
            for comma in (",", "\\,")
        ),
    ],
)
def test_exportify_counts_a_track_for_each_of_its_artists(header, row):
    assert parse_play_counts(join_lines(header, row, row)) == dict.fromkeys(TRACK_ARTISTS, 2)


def test_only_exportify_splits_at_semicolons():
    assert parse_play_counts("artist,track\nave;new,A\n") == {"ave;new": 1}


@pytest.mark.parametrize(
    ("ids", "expected_mbid"), [([MBID], MBID), ([MBID, MBID], None), ([MBID.upper()], None), (None, None)]
)
def test_listenbrainz_mbid_is_kept_for_single_artist(ids, expected_mbid):
    assert (
        parse_artists(join_lines(make_listen(*LISTENS[0]), make_listen(*LISTENS[2], {"artist_mbids": ids})))[0].mbid
        == expected_mbid
    )


def test_only_identical_rows_are_deduplicated():
    assert parse_play_counts(
        json.dumps([make_spotify_play("Low", LATER_TIME), make_spotify_play("Low", LATER_TIME, track="B")])
    ) == {"Low": 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            make_zip({"0.json": SPOTIFY_HISTORY, "a/1.json": SPOTIFY_HISTORY[:-9]}),
            "in a/1.json, the JSON is invalid on line 1",
        ),
        (
            make_zip({"history.html": "<html><body>", "README": "Hello"}),
            "no export .*history.html.*choose JSON",
        ),
        (make_zip({"0.json": SPOTIFY_HISTORY})[:-30], "damaged"),
        (json.dumps([make_spotify_play("Low", LATER_TIME, 1)]), "no artists .skipped 1 short play"),
        ('[{"artistName": "Yes", "segment": "A"}]', "advertising"),
        (APPLE_ACTIVITY.replace("Artist Name", "Song Name"), "Daily Tracks"),
    ],
    ids=range(6),
)
def test_error_names_file_and_cause(content, cause):
    with pytest.raises(InputError, match=f"input_file.*{cause}"):
        parse_artists(content)


def test_offline_repeats_count_once_each_across_exports():
    def make_export(*offline_times):
        play = make_spotify_extended_play(*LISTENS[0]) | {"master_metadata_track_name": "A"}
        return json.dumps([play | {"offline_timestamp": time} for time in offline_times])

    exports = {
        "seconds.json": make_export(None, 1_640_000_000, 1_640_000_300, 1_640_000_300),
        "milliseconds.json": make_export(0, 1_640_000_000_123),
    }
    assert parse_play_counts(make_zip(exports)) == {"Low": 3}


@pytest.mark.parametrize("other_items", [[], [{"track": {"artistName": "Can", "trackName": "Spoon"}}]])
def test_local_track_is_decoded_from_its_uri(other_items):
    uris = ["spotify:local:Sigur+R%C3%B3s:Takk:A%3A+B%2B:200", "spotify:local:::memo:9", "invalid"]
    items = [*({"track": None, "localTrack": {"uri": uri}} for uri in uris), *other_items]
    content = json.dumps({"playlists": [{"items": items}]})
    assert parse_play_counts(content) == {"Sigur Rós": 1} | ({"Can": 1} if other_items else {})
    tracks = read_tracks(write_input(content), None, Path("data"), None)
    assert (("Sigur Rós",), "A: B+", "Takk") in [track[:3] for track in tracks]


def test_conjunction_after_a_comma_is_not_part_of_a_genre():
    contents = read_artists(write_input('artist,album,genre\nLow,A,"Drum & Bass, Folk, World, & Country"\n'))
    assert set(contents.genres["low"]) == {"Drum & Bass", "Folk", "World", "Country"}
