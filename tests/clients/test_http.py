"""Retries, redirects, timeouts and size limits, tested through the Last.fm client."""

import time
import traceback

import pytest
import requests

from lastfm_clusters.clients import transport
from lastfm_clusters.clients.lastfm import LastFmClient
from lastfm_clusters.clients.transport import PermanentRequestError, TransientRequestError
from lastfm_clusters.config import Settings
from tests.clients.mocks import ROCK_RESPONSE
from tests.fake_server import API_KEY


@pytest.mark.parametrize(
    "failure",
    [
        (200, {"error": 8}),
        (429, {"error": 29}),
        (502, "<html>"),
        (200, "<html>"),
        (200, {"toptags": {"tag": [{"name": "rock"}]}}),
        requests.ConnectionError("Remote end closed connection without response"),
    ],
)
def test_transient_errors_are_retried(api, client, failure):
    api.set_responses(failure, failure, failure, ROCK_RESPONSE)
    assert client.get_artist_tags("A").tags == {"rock": 100}


def test_retry_delay_doubles_and_traceback_omits_api_key(api, retry_delays, monkeypatch):
    monkeypatch.delenv("LASTFM_RETRY_WAIT")
    api.set_responses(requests.ConnectionError(f"Max retries exceeded with url: /?api_key={API_KEY}"))
    with pytest.raises(TransientRequestError, match="ConnectionError") as caught:
        LastFmClient(Settings()).get_artist_tags("A")
    for delay, backoff in zip(retry_delays, [1, 2, 4], strict=True):
        assert backoff <= delay <= 1.3 * backoff
    assert API_KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "prefix", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["headers", "body"]
)
def test_timeout_applies_to_whole_response(server, monkeypatch, prefix):
    def send_slow_response(handler):
        handler.connection.sendall(prefix)
        for _ in range(100):
            time.sleep(0.02)
            handler.connection.sendall(b" ")

    monkeypatch.setenv("LASTFM_TIMEOUT", "0.1")
    server.inject_fault = lambda query: send_slow_response
    with pytest.raises(TransientRequestError, match=r"request timed out after 0\.1 s"):
        LastFmClient(Settings()).get_artist_tags("A")


@pytest.mark.parametrize("status", [200, 302])
def test_oversized_response_is_rejected(server, monkeypatch, status):
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 10**6)
    server.inject_fault = lambda query: (status, " " * (10**6 + 1), {"Location": "/"})
    with pytest.raises(TransientRequestError, match="exceeds the size limit of 1 MB"):
        LastFmClient(Settings()).get_artist_tags("A")


def test_redirect_is_followed_and_rate_limited(api, fake_clock, monkeypatch):
    monkeypatch.setenv("LASTFM_RATE", "1")
    start_time = fake_clock.now
    api.set_responses((301, "", {"Location": "/new"}), ROCK_RESPONSE)
    assert LastFmClient(Settings()).get_artist_tags("A").tags == {"rock": 100}
    assert api.requests[1].path_url == "/new"
    assert fake_clock.now - start_time == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("location", "cause", "request_count"),
    [("/", "limit of 3 redirects", 4), ("http://localhost/", "another origin", 1)],
)
def test_looping_or_cross_origin_redirect_is_rejected(api, client, location, cause, request_count):
    api.set_responses((302, "", {"Location": location}))
    with pytest.raises(PermanentRequestError, match=cause):
        client.get_artist_tags("A")
    assert len(api.requests) == request_count
