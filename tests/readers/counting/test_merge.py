"""Each play counts once, however a source's files overlap."""

import json
import random
from collections import Counter

import pytest

from lastfm_clusters.readers.source import read_artists
from tests.readers.helpers import (
    get_summary,
    join_lines,
    make_listen,
    make_spotify_extended_play,
    make_spotify_play,
    make_zip,
    parse_artists,
    parse_play_counts,
    to_unix_time,
    write_input,
)

MORNING, NOON, NEXT_DAY = "2024-05-06 09:00:00", "2024-05-06 12:00:00", "2024-05-07 09:00:00"


def count_zip_plays(*contents):
    return parse_play_counts(make_zip({f"{index}/export": text for index, text in enumerate(contents)}))


def make_extended_history(*plays, **fields):
    track = {"master_metadata_track_name": "A"}
    return json.dumps([make_spotify_extended_play(*play) | track | fields for play in plays])


def make_account_history(*plays):
    return json.dumps([make_spotify_play(*play) for play in plays])


def make_scrobbles(*plays):
    return join_lines("uts,artist,track", *(f'{to_unix_time(time)},"{name}",A' for name, time in plays))


def test_same_time_artist_and_title_is_one_play_whatever_the_other_fields():
    old = make_extended_history(("Low", MORNING), ("Low", NOON), ip_addr_decrypted="a")
    new = make_extended_history(("Low", NOON), ("Low", NEXT_DAY), ("Can", NOON), ip_addr="b")
    assert count_zip_plays(old, new) == {"Low": 3, "Can": 1}


def test_without_title_every_field_must_match():
    assert parse_play_counts(f"artist,date,device\nLow,{NOON},a\nLow,{NOON},a\nLow,{NOON},b\n") == {"Low": 2}


def test_each_artists_day_comes_from_the_format_with_most_plays():
    spotify = make_extended_history(("Low", MORNING), ("Low", NOON), ("Can", NOON), ("Yes", NOON))
    lastfm = make_scrobbles(("LOW", MORNING), ("Can", MORNING), ("Can", NOON), ("Low", NEXT_DAY))
    assert count_zip_plays(spotify, lastfm) == count_zip_plays(lastfm, spotify) == {"Low": 3, "Can": 2, "Yes": 1}


def test_formats_that_spell_a_credit_differently_count_it_once():
    spotify = make_extended_history(("Earth, Wind & Fire", NOON), ("Low", NOON))
    lastfm = join_lines("Earth Wind & Fire,,A,6 May 2024 11:57", "Low feat. Can,,A,6 May 2024 11:50")
    assert count_zip_plays(spotify, lastfm) == {"Earth, Wind & Fire": 1, "Low": 1}


def test_history_that_a_spreadsheet_saved_again_counts_once():
    original, resaved = (f"artist,track,date\nLow,A,{time}\n" for time in ("2024-05-26 09:00:31", "5/26/2024 9:00"))
    assert count_zip_plays(original, resaved) == {"Low": 1}


def test_rows_dated_by_day_count_as_in_the_file_with_most():
    first, second = ("artist,track,date\n" + "Low,A,2024-05-06\n" * count for count in (3, 2))
    assert count_zip_plays(first, second + "Low,B,2024-05-06\n") == {"Low": 4}
    daily = "Date Played,Play Count,Hours,Track Description\n20240506,{},{},Low - A\n".format
    assert count_zip_plays(daily(2, 9), daily(5, "9 10"), daily(2, 9)) == {"Low": 5}


@pytest.mark.parametrize("midnight", ["2024-05-06 00:00:00", "5/16/2024 12:00 AM", "1714953600", "6 May 2024 0:00"])
def test_midnight_in_every_row_is_no_time_of_day(midnight):
    content = "artist,track,date\n" + f"Low,A,{midnight}\n" * 5
    assert parse_play_counts(content) == {"Low": 5}
    assert parse_play_counts(content + "Low,A,2024-05-07 00:00:01\n") == {"Low": 2}


def test_account_history_adds_later_plays_but_restores_no_private_ones():
    public, private = (
        make_extended_history(("Low", MORNING)),
        make_extended_history(("Low", NOON), ("Can", NOON), incognito_mode=True),
    )
    account = make_account_history(("Low", MORNING), ("Low", NOON), ("Can", NOON), ("Low", NEXT_DAY))
    assert count_zip_plays(public, private, account) == {"Low": 2}


def test_playlist_counts_every_row_and_adds_nothing_to_a_history():
    playlist = "Track URI,Track Name,Artist Name(s),Added At\n" + "spotify:track:a,A,Low;Can,2024-05-06T10:00:00Z\n" * 2
    contents = read_artists(write_input(make_zip({"a.csv": playlist, "b.csv": playlist})))
    assert [(artist.plays, artist.months) for artist in contents.snapshot.artists] == [(4, {"2024-05": 4})] * 2
    assert (contents.snapshot.count_unit, contents.snapshot.is_history) == ("track", False)
    assert (contents.snapshot.total_plays, contents.snapshot.monthly_plays) == (4, {"2024-05": 4})
    assert count_zip_plays(playlist, f"artist,date\nYes,{NOON}\n") == {"Yes": 1}


def test_table_with_guessed_artist_column_gives_way():
    statement = "Date,Description,Amount\n2024-05-01,Pharmacy,12\n"
    assert count_zip_plays(statement, make_scrobbles(("Low", NOON))) == {"Low": 1}
    assert count_zip_plays(statement, "artist,plays\nLow,3\n") == {"Low": 3}
    assert parse_play_counts(statement) == {"Pharmacy": 1}


def test_empty_date_is_a_play_except_in_lastfm_formats():
    contents = read_artists(write_input(f"artist,track,date\nLow,A,{NOON}\nLow,A,\nLow,A,\n"))
    assert [(artist.plays, artist.months) for artist in contents.snapshot.artists] == [(3, {"2024-05": 1})]
    assert "2 of the 3 rows" in contents.warnings[0]
    assert parse_play_counts(make_scrobbles(("Low", NOON)) + ",Can,A\n") == {"Low": 1}


def test_day_and_month_order_is_inferred_for_each_file():
    def get_months(*files):
        members = {
            f"{index}.csv": "artist,date\n" + "".join(f"A{index},{date}\n" for date in dates)
            for index, dates in enumerate(files)
        }
        return {artist.name: list(artist.months) for artist in parse_artists(make_zip(members))}

    day_first, month_first, either = ["13/02/2024", "01/03/2024"], ["02/13/2024", "04/01/2024"], ["05/06/2024"]
    assert get_months(day_first, month_first, either) == {
        "A0": ["2024-02", "2024-03"],
        "A1": ["2024-02", "2024-04"],
        "A2": [],
    }
    assert get_months(day_first, either)["A1"] == ["2024-06"] and get_months(month_first, either)["A1"] == ["2024-05"]


@pytest.mark.parametrize("seed", range(5))
def test_any_overlapping_split_of_a_history_gives_its_counts(seed):
    rng = random.Random(seed)
    plays = [(rng.choice("ABCD"), f"2024-05-{1 + index // 24:02} {index % 24:02}:30:00") for index in range(200)]
    cut_points = sorted(rng.sample(range(200), 2))
    files = [make_extended_history(*plays[: cut_points[1]]), make_extended_history(*plays[cut_points[0] :])]
    files += [make_scrobbles(*rng.sample(plays, 90)), make_account_history(*rng.sample(plays, 60))]
    rng.shuffle(files)
    assert count_zip_plays(*files) == Counter(name for name, _ in plays)


def test_equal_plays_are_ranked_by_name():
    for rows in (["b,1", "C,1", "a,1", "Z,2"], ["C,1", "Z,2", "a,1", "b,1"]):
        assert [artist.name for artist in parse_artists(join_lines("artist,plays", *rows))] == ["Z", "a", "b", "C"]


def test_placeholders_are_skipped_and_counted():
    content = join_lines(
        "Low", "Various Artists", "[unknown]", "Release - Topic", "Unknown Mortal Orchestra", "Release"
    )
    assert list(parse_play_counts(content)) == ["Low", "Unknown Mortal Orchestra", "Release"]
    assert "skipped 3 placeholders" in get_summary(content)


def test_listen_with_several_artists_counts_for_each_with_its_id():
    ids = [f"0123abcd-0000-4000-8000-00000000000{digit}" for digit in "12"]
    mapping = {"artist_mbids": ids, "artists": [{"artist_credit_name": name} for name in ("Low", "Can")]}
    artists = parse_artists(join_lines(make_listen("Low & Can", NOON, mapping)))
    assert {artist.name: artist.mbid for artist in artists} == {"Low": ids[0], "Can": ids[1]}


@pytest.mark.parametrize(
    ("content", "plays", "unit"),
    [
        ('Name\tArtist\tComposer\tPlays\r"A" side\tLow\t\t3\rB\tCan\t\t1\r', {"Low": 3, "Can": 1}, "play"),
        ('Shazam Library\nIndex,TagTime,Title,Artist,URL\n1,2024-05-06,"A "B" C","Low",u\n', {"Low": 1}, "track"),
        (
            'RYM Album, First Name,Last Name,Title\n"1","Sam &amp;","Dave","A"\n"2","","Low","B"\n',
            {"Low": 1, "Sam & Dave": 1},
            "album",
        ),
        ("Catalog#,Artist,Title,Label\n1,Low (2),A,L\n2,Low*,B,L\n3,Various,C,L\n", {"Low": 2}, "album"),
        ("Track name,Artist name,Playlist name,Type\nA,Low,P,Favorite\nCan,,P,Artist\n", {"Can": 1, "Low": 1}, "track"),
    ],
    ids=["iTunes", "Shazam", "RateYourMusic", "Discogs", "TuneMyMusic"],
)
def test_library_format_gives_counts_and_unit(content, plays, unit):
    contents = read_artists(write_input(content))
    assert ({artist.name: artist.plays for artist in contents.snapshot.artists}, contents.snapshot.count_unit) == (
        plays,
        unit,
    )


def test_genres_count_rows_and_prefer_sole_credits():
    rows = ['a,A,Low,"slowcore, folk"', "b,B,Low,slowcore", "c,C,Low;Can,krautrock", "d,D,Yes,"]
    contents = read_artists(write_input(join_lines("Track URI,Track Name,Artist Name(s),Genres", *rows)))
    assert contents.genres == {"low": {"folk": 1, "slowcore": 2}, "can": {"krautrock": 1}}
    assert read_artists(write_input("Wer,Art\nLow,folk\n"), {"artist": "Wer", "genre": "Art"}).genres == {
        "low": {"folk": 1}
    }


def test_summary_names_files_unambiguously_and_public_summary_names_none():
    members = {"2023/plays.csv": make_scrobbles(("Low", NOON)), "old/plays.csv": "artist,plays\nCan,1\n"}
    contents = read_artists(write_input(make_zip(members)))
    assert contents.summary.endswith("; read 2023/plays.csv; passed over old/plays.csv")
    assert contents.snapshot.read_summary == "Last.fm scrobbles: 1 artist, 1 play from 2024-05-06 to 2024-05-06"


def test_private_play_in_two_copies_is_subtracted_once():
    private = make_extended_history(("Low", NOON), incognito_mode=True)
    reformatted = make_extended_history(("Low", NOON), incognito_mode=True, ts="6 May 2024 12:00")
    account = make_account_history(("Low", MORNING), ("Low", NOON), ("Can", NOON))
    assert count_zip_plays(private, reformatted, account) == {"Low": 1, "Can": 1}


def test_private_plays_are_subtracted_only_from_the_account_history():
    private = make_extended_history(("Low", NOON), incognito_mode=True)
    public = [("Low", MORNING), ("Can", MORNING)]
    assert count_zip_plays(private, make_scrobbles(*public)) == {"Low": 1, "Can": 1}
    assert count_zip_plays(private, make_extended_history(*public)) == {"Low": 1, "Can": 1}
    assert count_zip_plays(private, make_account_history(("Low", NOON), ("Can", MORNING))) == {"Can": 1}
