"""ListenBrainz's batch lookups and response validation."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings

from lastfm_clusters.clients import listenbrainz
from lastfm_clusters.config import Settings
from lastfm_clusters.exceptions import Failure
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


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50, deadline=None)
@given(body=RESPONSE_BODIES)
def test_arbitrary_body_is_rejected_or_storable(api, body):
    client, mbid = listenbrainz.ListenBrainzClient(Settings()), make_mbid("A")
    api.set_responses((200, [{"artist_mbid": mbid, "tag": body}]))
    with suppress(Failure):
        assert_tags_are_storable(client.get_artist_tags([mbid])[mbid])
    api.set_responses((200, {"payload": body}))
    with suppress(Failure):
        artist_list = client.get_top_artists("user", {"user": "u", "period": "all_time"}, 2)
        assert all(artist.plays >= 0 for artist in artist_list.artists)


@pytest.mark.parametrize(("computed_day", "expected_end"), [(40, "1970-01-17"), (12, "1970-01-13")])
def test_list_period_ends_when_it_was_computed(api, computed_day, expected_end):
    times = {"from_ts": 10 * 86400, "to_ts": 17 * 86400, "last_updated": computed_day * 86400}
    api.set_responses((200, {"payload": {"artists": [], **times}}))
    client = listenbrainz.ListenBrainzClient(Settings())
    assert client.get_top_artists("user", {"user": "u", "period": "week"}, 1).period == ("1970-01-11", expected_end)
