"""MusicBrainz's artist search and response validation."""

from contextlib import suppress

import pytest
from hypothesis import given

from lastfm_clusters.clients.listenbrainz import ListenBrainzClient
from lastfm_clusters.clients.musicbrainz import MusicBrainzClient, parse_search_page
from lastfm_clusters.config import Settings
from lastfm_clusters.models import TagLookupResult
from tests.clients.mocks import RESPONSE_BODIES, assert_tags_are_storable
from tests.fake_server import make_mbid, parse_search_phrases

VARIOUS_ARTISTS_MBID = "89ad4ac3-39f7-470e-963a-56509c546377"


def make_hit(name, vote_count, *aliases, **fields):
    tags = [{"name": "rock", "count": vote_count}, {"name": "downvoted", "count": -2}]
    aliases = [{"name": alias} for alias in aliases]
    return {"id": make_mbid(f"{name} {vote_count}"), "name": name, "tags": tags, "aliases": aliases} | fields


def create_client():
    return MusicBrainzClient(Settings(), ListenBrainzClient(Settings()))


def search_names(api, hits, names):
    """Serve the `hits` that contain a phrase in pages of 100, and return the tags that each of `names` resolves to."""

    def serve_page(params):
        phrases = parse_search_phrases(params["query"])
        matches = [hit for hit in hits if any(phrase in hit["name"] for phrase in phrases)]
        return 200, {"count": len(matches), "artists": matches[int(params["offset"]) :][:100]}

    api.set_handler(serve_page)
    method, results = create_client().by_name, {}
    while pending_names := [name for name in names if name not in results]:
        assert len(api.requests) < 50
        for batch in list(method.make_batches(pending_names)):
            results |= method.request_tags(batch)
    return {name: result.tags for name, result in results.items()}


@pytest.mark.parametrize(
    ("name", "hits", "expected_votes"),
    [
        ("owl's", [make_hit("Owl’s Tribute", 99), make_hit("OWL’S", 1), make_hit("Owl's", 4)], 4),
        ("Owl", [make_hit("Owl", 5), make_hit("New Name", 49, "Owl")], 5),
        ("Owl", [make_hit("Owl", 5), make_hit("New Name", 51, "Owl")], 51),
        ("Cave, Nick", [make_hit("Nick Cave", 3, **{"sort-name": "Cave, Nick"})], 3),
        ("Fito Paez", [make_hit("Fito Páez", 90), make_hit("Fito Paez", 1)], 1),
        ("Fito Paez", [make_hit("Fito Páez", 90)], 90),
        ("Tegan & Sara", [make_hit("Tegan and Sara", 7)], 7),
        ("Hold Steady, The", [make_hit("The Hold Steady", 6)], 6),
        ("Owl", [make_hit("Owl City", 99)], None),
        ("!!!", [make_hit("???", 99)], None),
        ("VA", [make_hit("Various Artists", 99, "VA", id=VARIOUS_ARTISTS_MBID)], None),
    ],
)
def test_name_resolves_by_spelling_and_votes(api, name, hits, expected_votes):
    api.set_responses((200, {"count": len(hits), "artists": hits}))
    method = create_client().by_name
    # A miss may be confirmed by a second search.
    results = method.request_tags([name]) or method.request_tags([name])
    assert results[name].tags == (expected_votes and {"rock": expected_votes})


def test_names_missing_from_truncated_page_are_searched_again(api):
    partial_matches = [make_hit(f"Air Band {number}", 50) for number in range(150)]
    hits = [make_hit("Low", 1), *partial_matches, make_hit("Air", 7), make_hit("Low", 30), make_hit("Wire", 8)]
    assert search_names(api, hits, ["Air", "Low", "Wire", "Nobody"]) == {
        "Air": {"rock": 7},
        "Low": {"rock": 30},
        "Wire": {"rock": 8},
        "Nobody": None,
    }


def test_long_names_are_split_to_fit_url_limit(api):
    names = [f"{'ж' * 100} {letter}" for letter in "abcdefghij"]
    assert search_names(api, [make_hit(name, 2) for name in names], names) == {name: {"rock": 2} for name in names}
    assert max(len(request.url) for request in api.requests) <= 8192


def test_special_purpose_id_has_no_tags(api):
    artist = {"artist_mbid": VARIOUS_ARTISTS_MBID, "name": "VA", "tag": {"artist": [{"tag": "rock", "count": 3}]}}
    api.set_responses((200, [artist]))
    results = create_client().by_id.request_tags([VARIOUS_ARTISTS_MBID])
    assert results == {VARIOUS_ARTISTS_MBID: TagLookupResult("", None)}


@given(RESPONSE_BODIES)
def test_arbitrary_body_is_rejected_or_storable(body):
    for artist in (body, {"name": "A", "tags": body}, {"name": "A", "aliases": body}):
        with suppress(ValueError):
            assert_tags_are_storable(parse_search_page({"artists": [artist]}).hits[0].result)
