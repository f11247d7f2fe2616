"""Last.fm's response shapes, error codes, name encoding and pagination."""

from contextlib import suppress
from urllib.parse import unquote_plus

import pytest
from hypothesis import HealthCheck, given, settings

from lastfm_clusters.clients.lastfm import LastFmClient
from lastfm_clusters.config import Settings
from lastfm_clusters.exceptions import Failure
from lastfm_clusters.models import TagLookupResult
from lastfm_clusters.names import replace_surrogates
from tests.clients.mocks import RESPONSE_BODIES, assert_tags_are_storable
from tests.fake_server import API_KEY


@pytest.mark.parametrize(
    ("top_tags", "expected"),
    [
        ({"tag": [{"name": "rock", "count": "100"}, {"name": 80, "count": 5}]}, {"rock": 100, "80": 5}),
        ({"tag": {"name": "rock", "count": 100}}, {"rock": 100}),
        ({"tag": []}, {}),
        ({"@attr": {"artist": "A"}}, {}),
        ({"#text": "\n", "artist": "A"}, {}),
    ],
)
def test_all_tag_list_shapes_are_parsed(api, client, top_tags, expected):
    api.set_responses((200, {"toptags": top_tags}))
    assert client.get_artist_tags("A") == TagLookupResult("A", expected)
    assert api.requests[0].headers["User-Agent"].startswith("lastfm-clusters/")


def test_unknown_artist_returns_no_tags(api, client):
    api.set_responses((200, {"error": 6, "message": "Not found"}))
    assert client.get_artist_tags("A") == TagLookupResult("A", None)


@pytest.mark.parametrize(
    ("code", "status", "cause"),
    [
        (10, 403, "Last.fm Pro.*listenbrainz"),
        (26, 403, "LASTFM_API_KEY"),
        (17, 403, "private"),
        (6, 400, "error 6"),
    ],
)
def test_permanent_errors_are_not_retried_and_omit_api_key(api, client, code, status, cause):
    api.set_responses((status, {"error": code, "message": f"Bad {API_KEY}"}))
    with pytest.raises(Failure, match=cause) as caught:
        client.get_artist_tags("A")
    assert len(api.requests) == 1
    assert API_KEY not in str(caught.value)


@pytest.mark.parametrize("decodes_twice", [False, True])
@pytest.mark.parametrize("name", ["Dan + Shay", "+44", "100%25", "A & B"])
def test_lookup_handles_single_and_double_url_decoding(api, client, name, decodes_twice):
    def build_response(params):
        received_name = unquote_plus(params["artist"]) if decodes_twice else params["artist"]
        tag = {"name": "correct" if received_name == name else "wrong", "count": 1}
        return 200, {"toptags": {"tag": tag, "@attr": {"artist": received_name}}}

    api.set_handler(build_response)
    assert client.get_artist_tags(name).tags == {"correct": 1}


@pytest.mark.parametrize("limit", [100, 1000, 2100, 5000])
@pytest.mark.parametrize(
    "get_offset",
    [
        lambda size, page: size * (page - 1),
        lambda size, page: 0,
        lambda size, page: size // 2 if size % 100 == 0 and page == 1 else size * (page - 1),
    ],
    ids=["correct", "pages overlap", "round sizes are halved"],
)
def test_top_artists_are_complete_despite_pagination_bugs(api, client, get_offset, limit):
    names = [f"Artist {rank}" for rank in range(2500)]

    def build_response(params):
        size, page = int(params["limit"]), int(params["page"])
        items = [{"name": name} for name in names[get_offset(size, page) : size * page]]
        return 200, {"artists": {"artist": items, "@attr": {"total": "2500"}}}

    api.set_handler(build_response)
    artist_list = client.get_top_artists("chart", {}, limit)
    assert [artist.name for artist in artist_list.artists] == names[:limit]
    assert not artist_list.is_truncated


def test_list_shorter_than_reported_total_is_truncated(api, client):
    api.set_responses((200, {"artists": {"artist": [{"name": "A"}], "@attr": {"total": "900"}}}))
    assert client.get_top_artists("chart", {}, 100).is_truncated


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50, deadline=None)
@given(body=RESPONSE_BODIES)
def test_arbitrary_body_is_rejected_or_storable(api, body):
    api.set_responses((200, {"toptags": body, "topartists": body}))
    # A new client for each body, because consecutive failures stop a client's requests.
    client = LastFmClient(Settings())
    with suppress(Failure):
        assert_tags_are_storable(client.get_artist_tags("A"))
    with suppress(Failure):
        for artist in client.get_top_artists("user", {"user": "u"}, 2).artists:
            assert artist.name == replace_surrogates(artist.name) and artist.plays >= 0
