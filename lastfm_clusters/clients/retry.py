"""The retry policy for all HTTP requests: exponential backoff with jitter."""

import random
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, retry_if_not_exception_type, stop_after_attempt

from .rate_limit import RateLimiter
from .transport import LoadSheddingError, TransientRequestError

T = TypeVar("T")

MAX_ATTEMPTS = 4
# MusicBrainz can shed over half of all searches. At 58%, one request in 3,500 is shed this many times in a row.
MAX_SHED_ATTEMPTS = 20
MAX_JITTER_FACTOR = 1.3


def retry_request(send_request: Callable[[], T], initial_delay: float, rate_limiter: RateLimiter) -> T:
    """Return the result of `send_request`, retrying it when it raises TransientRequestError.

    The delay starts at `initial_delay` seconds, doubles after each attempt, and is at least the error's
    `retry_after`. If the service is throttling, `rate_limiter` pauses all workers for the same delay.
    After MAX_ATTEMPTS attempts, the last error is raised. A request that is shed for load is instead repeated
    at the normal rate, up to MAX_SHED_ATTEMPTS times.
    """
    shed_count = 0

    def send_until_not_shed() -> T:
        nonlocal shed_count
        while True:
            try:
                return send_request()
            except LoadSheddingError as error:
                shed_count += 1
                if shed_count >= MAX_SHED_ATTEMPTS:
                    raise
                rate_limiter.pause(error.retry_after)

    def compute_backoff_and_pause(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientRequestError)
        backoff = initial_delay * 2.0 ** (state.attempt_number - 1)
        delay = max(error.retry_after, backoff * random.uniform(1, MAX_JITTER_FACTOR))
        if error.is_throttled or error.retry_after:
            rate_limiter.pause(delay)
        return delay

    retrying = Retrying(
        retry=retry_if_exception_type(TransientRequestError) & retry_if_not_exception_type(LoadSheddingError),
        stop=stop_after_attempt(MAX_ATTEMPTS),
        wait=compute_backoff_and_pause,
        reraise=True,
    )
    return retrying(send_until_not_shed)
