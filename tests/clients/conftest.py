"""Fixtures for the clients' unit tests. `responses` intercepts requests to the loopback API URLs."""

import time
from pathlib import Path

import pytest
import responses

from lastfm_clusters.clients import rate_limit
from lastfm_clusters.clients.lastfm import LastFmClient
from lastfm_clusters.config import Settings
from tests.clients.mocks import FakeClock, MockApi
from tests.fake_server import API_KEY


@pytest.fixture
def api(monkeypatch):
    """Mock all HTTP requests, and disable the rate limits and retry delays."""
    monkeypatch.setenv("LASTFM_API_KEY", API_KEY)
    monkeypatch.setenv("LASTFM_RATE", "100000")
    monkeypatch.setenv("MUSICBRAINZ_RATE", "100000")
    monkeypatch.setenv("LASTFM_RETRY_WAIT", "0")
    with responses.RequestsMock(assert_all_requests_are_fired=False) as requests_mock:
        yield MockApi(requests_mock)


@pytest.fixture
def client(api):
    return LastFmClient(Settings())


@pytest.fixture
def fake_clock(monkeypatch):
    """Replace the rate limiter's clock, and create the directory for its log."""
    clock = FakeClock()
    monkeypatch.setattr(rate_limit, "time", clock)
    Path("data").mkdir()
    return clock


@pytest.fixture
def retry_delays(monkeypatch):
    """Record and skip each sleep longer than 0.5 s."""
    delays = []
    real_sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: delays.append(seconds) if seconds > 0.5 else real_sleep(seconds))
    return delays
