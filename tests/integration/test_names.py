"""Resolution of artist names: batched searches, refreshes by id, merging, and a file's own genres."""

import itertools
import threading
from urllib.parse import quote

import pytest

import lastfm_clusters
from lastfm_clusters.store.cache import TagCache
from tests.fake_server import make_mbid
from tests.helpers import get_artists, get_cluster_ids
from tests.integration.files import write_file

SEARCH_SHED = 503, {"error": "Busy"}, {"X-RateLimit-Who": "search-shed"}
GENRES_CSV = """artist,track,genre
Known,One,metal
Local,Two,"folk, blues"
Local,Three,folk; soul
Local feat. Guest,Four,rap
Solo Act feat. Guest,Five,soul
Nobody,Six,
"""


def write_library(server, artist_count):
    """Serve `artist_count` artists, list them in mine.txt, and return their names."""
    server.table = {f"Band {number}": {"rock": 5} for number in range(artist_count)}
    write_file("mine.txt", "\n".join(server.table))
    return list(server.table)


def refresh_plays(run_cli, play_counts, *options):
    """Refresh a file of `play_counts`, and return the plays of each artist in the report."""
    write_file("mine.csv", "artist,plays\n" + "".join(f'"{name}",{plays}\n' for name, plays in play_counts.items()))
    artists = get_artists(run_cli.json("refresh", "mine.csv", "-k", 1, *options))
    return {name: artist["plays"] for name, artist in artists.items()}


def refresh_centroid(run_cli):
    """Refresh mine.txt, assert that every artist is clustered, and return the only centroid."""
    report = run_cli.json("refresh", "mine.txt", "-k", 1)
    assert report["unclustered"] == []
    return report["clusters"][0]["centroid"]


def test_names_are_searched_in_batches_and_refreshed_by_id(run_cli, keyless_server, set_clock):
    names = write_library(keyless_server, 200)
    set_clock(1)
    assert refresh_centroid(run_cli) == {"rock": 100}
    assert len(keyless_server.requests) <= 25
    assert set(keyless_server.pop_searched_names()) == set(names)
    set_clock(2)
    run_cli("fetch", "mine.txt")
    assert keyless_server.requests == []
    set_clock(9)
    keyless_server.table = {name: {"jazz": 5} for name in names}
    assert refresh_centroid(run_cli) == {"jazz": 100}
    assert len(keyless_server.requests) <= 10 and keyless_server.pop_searched_names() == []


@pytest.mark.parametrize("response", [(401, {"error": "Token required"}), (200, [])], ids=["refused", "unknown ids"])
def test_failed_id_lookup_falls_back_to_names(run_cli, keyless_server, set_clock, response):
    names = write_library(keyless_server, 20)
    set_clock(1)
    run_cli("fetch", "mine.txt")
    set_clock(9)
    keyless_server.table = {name: {"jazz": 5} for name in names}
    keyless_server.inject_fault = lambda query: response if "metadata" in query["path"] else None
    assert refresh_centroid(run_cli) == {"jazz": 100}


def test_shed_searches_are_retried(run_cli, keyless_server):
    write_library(keyless_server, 5)
    shed_responses = itertools.chain([SEARCH_SHED] * 10, itertools.repeat(None))
    keyless_server.inject_fault = lambda query: next(shed_responses)
    assert refresh_centroid(run_cli) == {"rock": 100}


def test_fetch_fails_if_every_search_is_shed(run_cli, keyless_server):
    write_library(keyless_server, 5)
    keyless_server.inject_fault = lambda query: SEARCH_SHED
    stderr = run_cli("fetch", "mine.txt", status=1).err
    assert all(phrase in stderr for phrase in ("MusicBrainz is unavailable", "overloaded", "try again later"))
    assert len(keyless_server.requests) <= 100


def test_interrupted_fetch_resumes(run_cli, keyless_server, monkeypatch):
    names = write_library(keyless_server, 200)
    save_results, saved_names = TagCache.save_results, set()

    def interrupt_second_batch(cache, method_name, results):
        if method_name == "name" and saved_names:
            raise KeyboardInterrupt
        save_results(cache, method_name, results)
        saved_names.update(results if method_name == "name" else [])

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TagCache, "save_results", interrupt_second_batch)
        run_cli("fetch", "mine.txt")
    # A request that is in flight must not be logged as one of the next fetch.
    for thread in threading.enumerate():
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join(timeout=10)
    keyless_server.requests.clear()
    assert refresh_centroid(run_cli) == {"rock": 100}
    assert saved_names and set(keyless_server.pop_searched_names()) == set(names) - saved_names


def test_names_with_same_id_are_merged(run_cli, keyless_server):
    keyless_server.table, keyless_server.aliases = {"Ye": {"rap": 9}, "Low": {"rock": 9}}, {"Ye": ["Kanye West"]}
    assert refresh_plays(run_cli, {"Low": 6, "Kanye West": 5, "Ye": 3}) == {"Kanye West": 8, "Low": 6}


def test_name_with_two_ids_gets_suffix(run_cli, keyless_server):
    items = [
        {"artist_name": "Nirvana", "artist_mbid": make_mbid(name), "listen_count": plays}
        for name, plays in [("Act 1", 2), ("Act 2", 7)]
    ]
    response = 200, {"payload": {"artists": items}}
    keyless_server.inject_fault = lambda query: response if "stats" in query["path"] else None
    artists = get_artists(run_cli.json("refresh", "listenbrainz:ann", "-k", 1))
    assert {name: artist["plays"] for name, artist in artists.items()} == {"Nirvana": 7, "Nirvana (2)": 2}


@pytest.mark.parametrize("service", ["lastfm", "musicbrainz"])
@pytest.mark.parametrize(
    ("play_counts", "expected"),
    [
        ({"Rihanna": 8, "RihannaVEVO": 4, "Rihanna Official": 2, "Rihanna (2)": 1}, {"Rihanna": 15}),
        ({"NickCaveVEVO": 4}, {"Nick Cave": 4}),
        ({"The Hold Steady": 5, "Hold Steady, The": 2}, {"The Hold Steady": 7}),
        ({"Nick Cave": 5, "Rihanna": 3, "Nick Cave & Rihanna": 2}, {"Nick Cave": 7, "Rihanna": 5}),
        ({"Rihanna": 9, "Rihanna x Guest": 4, "Guest/Rihanna": 2, "Guest; Rihanna": 1}, {"Rihanna": 16}),
        ({"Sam & Dave": 5, "Sam": 3, "Sam & Dave, Guest": 1}, {"Sam & Dave": 6, "Sam": 3}),
        ({"Rihanna": 5, "Nobody & Guest": 2}, {"Rihanna": 5, "Nobody & Guest": 2}),
    ],
)
def test_unknown_name_is_added_to_credited_artists(run_cli, server, service, play_counts, expected):
    server.table = {name: {"rock": 9} for name in ["Rihanna", "Nick Cave", "The Hold Steady", "Sam & Dave", "Sam"]}
    assert refresh_plays(run_cli, play_counts, "--tags-from", service) == expected


@pytest.mark.parametrize("service", ["lastfm", "musicbrainz"])
@pytest.mark.parametrize(
    ("play_counts", "expected"),
    [
        ({"Queen": 10, "Drake": 9, "Drake feat. Future": 8}, {"Drake": 17, "Queen": 10}),
        ({"Queen": 10, "Low": 9, "Drake": 8, "Drake feat. Future": 7}, {"Drake": 15, "Queen": 10}),
        ({"Queen": 10, "Drake": 9, "Drake & Low": 2, "Low": 1}, {"Drake": 11, "Queen": 10}),
        ({"Queen": 10, "Low & Drake": 9, "Low": 2, "Drake": 1}, {"Low": 11, "Drake": 10, "Queen": 10}),
        ({"Queen": 10, "Drake feat. Low": 9, "Drake feat. Future": 8}, {"Drake": 17, "Queen": 10}),
        ({"Queen": 10, "Drake": 9, "Queen & Drake": 2}, {"Queen": 12, "Drake": 11}),
        ({"Queen": 10, "Drake": 9, "Drake & Guest": 2}, {"Drake": 11, "Queen": 10}),
        ({"Queen": 10, "Drake": 9, "Drake & Queen": 2}, {"Queen": 10, "Drake": 9, "Drake & Queen": 2}),
    ],
)
def test_plays_are_summed_before_limit(run_cli, server, service, play_counts, expected):
    server.table = {name: {"rock": 9} for name in ["Queen", "Drake", "Low", "Drake & Queen"]}
    plays = refresh_plays(run_cli, play_counts, "--limit", 2, "--tags-from", service)
    report = run_cli.json("cluster", "mine.csv", "-k", 1)
    assert {name: plays[name] for name in get_cluster_ids(report)} == expected
    assert report["total_plays"] == sum(play_counts.values())


@pytest.mark.parametrize(("service", "expected_tags"), [("musicbrainz", {"jazz": 4}), ("file", {"metal": 1})])
def test_file_genres_tag_artists_without_service_tags(keyless_server, service, expected_tags):
    keyless_server.table = {"Known": {"jazz": 4}}
    fetched = lastfm_clusters.fetch(str(write_file("mine.csv", GENRES_CSV)), tags_from=service)
    assert {artist.name: (artist.plays, artist.tags) for artist in fetched.artists} == {
        "Local": (3, {"folk": 2, "blues": 1, "soul": 1}),
        "Known": (1, expected_tags),
        "Solo Act": (1, {"soul": 1}),
        "Nobody": (1, {}),
    }
    assert fetched.tags_from == service
    assert bool(keyless_server.requests) == (service != "file")


def test_tags_from_file_merges_channel_names(run_cli, server):
    write_file("mine.csv", "artist,plays,genre\nNick Cave,5,rock\nNickCaveVEVO,2,pop\n")
    artists = get_artists(run_cli.json("refresh", "mine.csv", "-k", 1, "--tags-from", "file"))
    assert {name: artist["plays"] for name, artist in artists.items()} == {"Nick Cave": 7}
    assert server.requests == []


def test_tags_from_file_requires_genres(run_cli, server):
    write_library(server, 2)
    assert "genre=NAME" in run_cli("fetch", "mine.txt", "--tags-from", "file", status=2).err


def test_kept_name_that_merges_into_spelling_beyond_limit_keeps_its_plays(run_cli, keyless_server):
    write_file("mine.csv", "artist,plays,genre\nBeyonce,100,\nMuse,50,rock\nBlur,20,britpop\nBeyoncé,1,pop\n")
    artists = get_artists(run_cli.json("refresh", "mine.csv", "-k", 1, "--tags-from", "file", "--limit", 2))
    assert {name: artist["plays"] for name, artist in artists.items()} == {"Beyoncé": 101, "Muse": 50, "Blur": 20}
    assert artists["Blur"]["reason"] == "beyond limit"


@pytest.mark.parametrize("response", [(500, {"error": "Internal"}), (400, {"error": "Bad"}), SEARCH_SHED])
def test_name_that_causes_an_error_fails_alone(keyless_server, response):
    write_library(keyless_server, 50)
    keyless_server.inject_fault = lambda query: response if '"Band 27"' in query.get("query", "") else None
    assert lastfm_clusters.fetch("mine.txt").failed == ["Band 27"]


@pytest.mark.parametrize("response", [(500, {"error": "Internal"}), (400, {"error": "Bad"}), SEARCH_SHED])
def test_outage_ends_a_large_fetch_after_few_requests(run_cli, keyless_server, response):
    write_library(keyless_server, 2000)
    keyless_server.inject_fault = lambda query: response
    assert "unavailable" in run_cli("fetch", "mine.txt", status=1).err and len(keyless_server.requests) <= 80


def test_global_load_shedding_is_retried(keyless_server):
    write_library(keyless_server, 1)
    shed = 503, {"error": "Busy"}, {"X-RateLimit-Who": "global"}
    keyless_server.inject_fault = lambda query: shed if len(keyless_server.requests) < 10 else None
    assert lastfm_clusters.fetch("mine.txt").failed == []


def test_query_has_at_most_3500_bytes(keyless_server):
    keyless_server.table = {f"Сводный оркестр {number}": {"rock": 5} for number in range(40)}
    lastfm_clusters.fetch(write_file("mine.txt", "\n".join(keyless_server.table)))
    assert 3000 < max(len(quote(request["query"], safe="")) for request in keyless_server.requests) <= 3500


def test_only_a_loose_match_is_searched_again(keyless_server):
    keyless_server.table = {"The Moon": {"metal": 5}, "Ye": {"soul": 5}}
    keyless_server.aliases = {"Ye": ["Kanye West"]}
    lastfm_clusters.fetch(write_file("mine.txt", "Moon\nKanye West\n"))
    keyless_server.table["Moon"] = {"jazz": 5}
    keyless_server.requests = []
    assert lastfm_clusters.fetch("mine.txt", max_age=0).artists[0].tags == {"jazz": 5}
    assert keyless_server.pop_searched_names() == ["Moon"]


@pytest.mark.parametrize(("first", "second"), [("ガロ", "カロ"), ("किशोर", "केशर")])
def test_names_that_differ_in_letter_marks_are_not_merged(run_cli, server, first, second):
    server.table = {first: {"rock": 5}}
    assert refresh_plays(run_cli, {first: 3, second: 2}) == {first: 3, second: 2}


@pytest.mark.parametrize("credit", ["- Topic", "feat. Guest", "ft Guest", "Official", "& Guest", "and Guest", "(2)"])
def test_name_that_ends_in_feat_is_not_cut(run_cli, server, credit):
    server.table = {"Little Feat": {"rock": 5}, "Little": {"pop": 5}}
    plays = refresh_plays(run_cli, {"Little Feat": 3, f"Little Feat {credit}": 2, "Little Feat Guest": 1})
    assert plays == {"Little Feat": 5, "Little": 1}


def test_limit_above_store_range_is_usage_error(run_cli, server):
    write_library(server, 2)
    assert "limit must be at most" in run_cli("fetch", "mine.txt", "--limit", 10**20, status=2).err


def test_suggested_command_names_file_not_service(run_cli):
    write_file("listenbrainz", "artist,plays\nLow,3\n")
    assert "refresh ./listenbrainz " in run_cli("cluster", "./listenbrainz", status=2).err


def test_credit_of_artist_beyond_limit_is_not_reported_as_correction(run_cli, server):
    server.table = {name: {"rock": 5} for name in ("Queen", "Drake", "Low")}
    write_file("mine.csv", "artist,plays\nQueen,9\nQueen feat. Bowie,4\nDrake,2\nDrake feat. Future,1\nLow,8\n")
    report = run_cli.json("refresh", "mine.csv", "-k", 1, "--limit", 2)
    assert report["corrections"] == {"Queen feat. Bowie": "Queen"}


def test_nationality_in_a_genre_column_is_a_genre(run_cli):
    write_file("mine.csv", "artist,track,genre\nAna,One,Brazilian\nBo,Two,Rock\n")
    report = run_cli.json("refresh", "mine.csv", "-k", 2, "--tags-from", "file")
    assert get_artists(report)["Ana"]["genre"] == "brazilian music"
