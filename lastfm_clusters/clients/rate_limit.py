"""A sliding-window rate limiter, shared by all worker threads and by successive runs in a data directory.

pyrate-limiter's SQLite bucket does not replace it: that raises if its file is unwritable or corrupt, blocks
until timestamps from a clock that ran ahead have passed, and can neither pause nor estimate a duration.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

# Widens each window, because network jitter can make requests arrive closer together than they were sent.
WINDOW_SAFETY_FACTOR = 1.02
MAX_BURSTS_PER_SECOND = 10
# Logged timestamps further in the future than this are discarded.
MAX_CLOCK_SKEW_SECONDS = 1


class RateLimit(NamedTuple):
    """At most `max_requests` requests in any interval of `window_seconds`."""

    max_requests: int
    window_seconds: float

    @classmethod
    def from_rate(cls, requests_per_second: float) -> Self:
        """Return the limit for a rate. High rates allow small bursts, because sleeps are imprecise."""
        burst_size = math.ceil(requests_per_second / MAX_BURSTS_PER_SECOND)
        return cls(burst_size, burst_size / requests_per_second)


class RateLimiter:
    """Enforces all of `limits`, and appends request timestamps to `log_path` for the next run to read."""

    def __init__(self, limits: Sequence[RateLimit], log_path: Path) -> None:
        self._limits = limits
        self._log_path = log_path
        self._request_times: deque[float] = deque(maxlen=max(limit.max_requests for limit in limits))
        self._lock = threading.Lock()
        self._paused_until = 0.0

    def acquire(self) -> None:
        """Block until the limits and any pause allow a request, then record the request."""
        with self._lock:
            if not self._request_times:
                self._request_times.extend(self._load_and_prune_log())
            allowed_at = self._get_next_allowed_time(self._request_times)
            # Another worker can extend the pause during the sleep.
            while (delay := max(allowed_at, self._paused_until) - time.monotonic()) > 0:
                time.sleep(delay)
            self._request_times.append(time.monotonic())
            # An unwritable log must not stop a fetch.
            with suppress(OSError), self._log_path.open("a") as log_file:
                log_file.write(f"{time.time():.3f}\n")

    def pause(self, seconds: float) -> None:
        """Make `acquire` block in all workers for at least the next `seconds`."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def estimate_seconds(self, request_count: int) -> float:
        """Return the minimum time that the limits allow for `request_count` more requests."""
        request_times = list(self._request_times)
        now = time.monotonic()
        for _ in range(request_count):
            request_times.append(max(now, self._get_next_allowed_time(request_times)))
        return request_times[-1] - now if request_count else 0

    def _get_next_allowed_time(self, request_times: Sequence[float]) -> float:
        """Return the earliest monotonic time at which a request after `request_times` meets every limit."""
        window_ends = (
            request_times[-limit.max_requests] + WINDOW_SAFETY_FACTOR * limit.window_seconds
            for limit in self._limits
            if len(request_times) >= limit.max_requests
        )
        return max(window_ends, default=-math.inf)

    def _load_and_prune_log(self) -> list[float]:
        """Return the logged requests within the longest window as monotonic times, and delete the others."""
        now = time.time()
        max_age = WINDOW_SAFETY_FACTOR * max(limit.window_seconds for limit in self._limits)
        timestamps: list[float] = []
        with suppress(OSError, ValueError):
            logged = map(float, self._log_path.read_bytes().split())
            timestamps = [timestamp for timestamp in logged if -MAX_CLOCK_SKEW_SECONDS < now - timestamp < max_age]
        with suppress(OSError):
            self._log_path.write_text("".join(f"{timestamp}\n" for timestamp in timestamps))
        return [timestamp - now + time.monotonic() for timestamp in timestamps]
