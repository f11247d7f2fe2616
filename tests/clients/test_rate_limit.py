"""The default rate limits, their persistence across runs, and pauses after throttling."""

from itertools import pairwise
from pathlib import Path

import pytest

from lastfm_clusters.clients.lastfm import LastFmClient
from lastfm_clusters.clients.listenbrainz import ListenBrainzClient
from lastfm_clusters.clients.musicbrainz import MusicBrainzClient
from lastfm_clusters.clients.rate_limit import RateLimit, RateLimiter
from lastfm_clusters.config import Settings
from tests.clients.mocks import ROCK_RESPONSE


def get_shortest_window(times, request_count):
    return min(end - start for start, end in zip(times, times[request_count:], strict=False))


@pytest.mark.parametrize(
    ("response", "expected_pause"),
    [
        ((429, "", {"Retry-After": "7"}), 7),
        ((200, {"error": 29}), 2),
        ((429, "", {"X-RateLimit-Reset-In": "9"}), 9),
        ((*ROCK_RESPONSE, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-In": "5"}), 5),
        ((*ROCK_RESPONSE, {"X-RateLimit-Remaining": "1", "X-RateLimit-Reset-In": "5"}), 0),
        ((500, ""), 0),
    ],
)
def test_throttling_pauses_all_workers(api, fake_clock, retry_delays, monkeypatch, response, expected_pause):
    monkeypatch.setenv("LASTFM_RETRY_WAIT", "2")
    client = LastFmClient(Settings())
    start = fake_clock.now
    api.set_responses(response, ROCK_RESPONSE)
    client.get_artist_tags("A")
    client.rate_limiter.acquire()
    # The worker's own retry delay does not use the fake clock, so only a pause can have advanced it.
    assert expected_pause <= fake_clock.now - start <= 1.3 * expected_pause + 0.1


def test_lastfm_default_limits_hold_across_runs(api, fake_clock, monkeypatch):
    monkeypatch.delenv("LASTFM_RATE")
    first_run, second_run, third_run = (LastFmClient(Settings()).rate_limiter for _ in range(3))
    estimate = first_run.estimate_seconds(250)
    times = fake_clock.record_acquire_times(first_run, 100) + fake_clock.record_acquire_times(second_run, 150)
    assert 1 <= get_shortest_window(times, 5) < 1.05
    assert 60 <= get_shortest_window(times, 120) < 62
    assert times[-1] - times[0] == pytest.approx(estimate, abs=0.1)
    fake_clock.now = 0
    assert fake_clock.record_acquire_times(third_run, 5) == [0] * 5, "future timestamps must be ignored"


def test_other_services_default_to_one_request_per_second(api, fake_clock, monkeypatch):
    monkeypatch.delenv("MUSICBRAINZ_RATE")
    listenbrainz = ListenBrainzClient(Settings())
    for client in (listenbrainz, MusicBrainzClient(Settings(), listenbrainz)):
        times = fake_clock.record_acquire_times(client.rate_limiter, 4)
        assert all(1 <= end - start < 1.05 for start, end in pairwise(times))


@pytest.mark.parametrize("log_path", ["missing/log.pace", "corrupt.pace"])
def test_limit_holds_with_unwritable_or_corrupt_log(fake_clock, log_path):
    Path("corrupt.pace").write_bytes(b"\xff not a timestamp")
    rate_limiter = RateLimiter([RateLimit(max_requests=1, window_seconds=1)], Path(log_path))
    assert 1 <= get_shortest_window(fake_clock.record_acquire_times(rate_limiter, 3), 1) < 1.05
