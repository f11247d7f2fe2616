"""Test doubles and Hypothesis strategies for the clients' unit tests."""

import json
import re

from hypothesis import strategies as st

from lastfm_clusters.names import replace_surrogates

ROCK_RESPONSE = 200, {"toptags": {"tag": [{"name": "rock", "count": 100}], "@attr": {"artist": "A"}}}

JSON_KEYS = [
    *("tag", "tags", "artist", "artists", "name", "count", "playcount"),
    *("@attr", "total", "#text", "aliases", "id", "artist_name", "listen_count"),
]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4)
JSON_VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(JSON_KEYS), inner)
)
ITEM_LISTS = st.lists(st.fixed_dictionaries(dict.fromkeys(["name", "count", "playcount"], SCALARS)), max_size=2)
RESPONSE_BODIES = JSON_VALUES | st.fixed_dictionaries({"tag": ITEM_LISTS, "artist": ITEM_LISTS, "@attr": JSON_VALUES})


def assert_tags_are_storable(result):
    for tag, weight in result.tags.items():
        assert tag == replace_surrogates(tag)
        assert 0 <= weight <= 1e15


class MockApi:
    """Serves every GET request through `responses`.

    A response is `(status, body)`, `(status, body, headers)` or an exception to raise. A body that is not
    a string is sent as JSON.
    """

    def __init__(self, requests_mock):
        self._requests_mock = requests_mock
        self._handler = None
        requests_mock.add_callback("GET", re.compile(".*"), self._handle_request)

    @property
    def requests(self):
        return [call.request for call in self._requests_mock.calls]

    def set_handler(self, handler):
        """Respond to each request with `handler(query_parameters)`."""
        self._handler = handler

    def set_responses(self, *responses):
        """Send `responses` in order, and then repeat the last."""
        queue = list(responses)
        self.set_handler(lambda params: queue.pop(0) if len(queue) > 1 else queue[0])

    def _handle_request(self, request):
        response = self._handler(request.params)
        if isinstance(response, Exception):
            raise response
        status, body, *optional = response
        headers = optional[0] if optional else {}
        return status, headers, body if isinstance(body, str) else json.dumps(body)


class FakeClock:
    """Replaces the `time` module. Sleeping advances `now` and returns immediately."""

    def __init__(self):
        self.now = 1000.0

    def time(self):
        return self.now

    monotonic = time

    def sleep(self, seconds):
        self.now += seconds + 1e-9

    def record_acquire_times(self, rate_limiter, request_count):
        """Acquire `rate_limiter` `request_count` times, and return the time after each call."""
        times = []
        for _ in range(request_count):
            rate_limiter.acquire()
            times.append(self.now)
        return times
