"""The retry policy for all HTTP requests: exponential backoff with jitter."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from ..exceptions import Failure
from .rate_limit import RateLimiter
from .transport import LoadSheddingError, NotFoundError, PermanentRequestError, TransientRequestError

T = TypeVar("T")

MAX_ATTEMPTS = 4
# MusicBrainz can shed over half of all searches. At 58%, one request in 50,000 is shed this many times in a row.
MAX_SHED_ATTEMPTS = 20
# Failed batches are bisected, so without this bound an outage would take several requests for each name.
MAX_CONSECUTIVE_FAILED_ATTEMPTS = 70


class RetryPolicy:
    """The retries of one client, and a circuit breaker that all its worker threads share."""

    def __init__(self, service_name: str, initial_delay: float, rate_limiter: RateLimiter) -> None:
        self._service_name = service_name
        self._rate_limiter = rate_limiter
        self._compute_backoff = tenacity.wait_exponential(initial_delay) + tenacity.wait_random(0, initial_delay / 4)
        self._consecutive_errors: list[Failure] = []

    def send_request(self, send_once: Callable[[], T]) -> T:
        """Return the result of `send_once`, retrying it up to MAX_ATTEMPTS times on TransientRequestError.

        A request that is shed for load is instead repeated at the normal rate, up to MAX_SHED_ATTEMPTS times.
        """
        retry_shed = self._create_retrier(LoadSheddingError, MAX_SHED_ATTEMPTS)
        retry_transient = self._create_retrier(TransientRequestError, MAX_ATTEMPTS)
        result: T = retry_transient(retry_shed, self._send_unless_unavailable, send_once)
        return result

    def _create_retrier(self, error_type: type[Failure], max_attempts: int) -> tenacity.Retrying:
        is_retried = tenacity.retry_if_exception(lambda error: type(error) is error_type)
        stop = tenacity.stop_after_attempt(max_attempts)
        return tenacity.Retrying(retry=is_retried, stop=stop, wait=self._compute_delay, reraise=True)

    def _send_unless_unavailable(self, send_once: Callable[[], T]) -> T:
        errors = self._consecutive_errors
        if len(errors) >= MAX_CONSECUTIVE_FAILED_ATTEMPTS:
            raise Failure(
                f"{self._service_name} is unavailable: {len(errors)} requests in a row failed. "
                f"Last error: {errors[-1]}. Stored snapshots are unchanged; try again later."
            )
        try:
            result = send_once()
        except NotFoundError:
            self._consecutive_errors = []
            raise
        except (TransientRequestError, PermanentRequestError) as error:
            self._consecutive_errors.append(error)
            raise
        self._consecutive_errors = []
        return result

    def _compute_delay(self, state: tenacity.RetryCallState) -> float:
        """Return at least the error's `retry_after`. If the service is throttling, pause all workers as long."""
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientRequestError)
        delay = max(error.retry_after, 0 if isinstance(error, LoadSheddingError) else self._compute_backoff(state))
        if error.is_throttled or error.retry_after:
            self._rate_limiter.pause(delay)
        return delay
