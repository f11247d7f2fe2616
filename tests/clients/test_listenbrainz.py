"""ListenBrainz's batch lookups and response validation."""

from contextlib import suppress

from hypothesis import given

from lastfm_clusters.clients import listenbrainz
from lastfm_clusters.config import Settings
from lastfm_clusters.models import TagLookupResult
from tests.clients.mocks import RESPONSE_BODIES, assert_tags_are_storable
from tests.fake_server import make_mbid


def test_batch_lookup_returns_result_for_each_id(api):
    known_id, unknown_id = make_mbid("A"), make_mbid("B")
    artist = {"artist_mbid": known_id, "name": "A", "tag": {"artist": [{"tag": "rock", "count": 3}]}}
    api.set_responses((200, [artist]))
    results = listenbrainz.ListenBrainzClient(Settings()).get_artist_tags([unknown_id, known_id])
    assert results == {unknown_id: TagLookupResult("", None), known_id: TagLookupResult("A", {"rock": 3}, known_id)}
    assert [request.params["artist_mbids"] for request in api.requests] == [f"{unknown_id},{known_id}"]


@given(RESPONSE_BODIES)
def test_arbitrary_body_is_rejected_or_storable(body):
    with suppress(ValueError):
        for result in listenbrainz._parse_artist_tags([{"tag": body}]).values():
            assert_tags_are_storable(result)
    with suppress(ValueError):
        artist_list = listenbrainz._parse_artist_list({"payload": body})
        assert all(artist.plays >= 0 for artist in artist_list.artists)
