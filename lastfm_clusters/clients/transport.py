"""One GET request with a total timeout and a size limit. Errors omit the URL, which holds the API key."""

import json
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import requests
from urllib3.exceptions import HTTPError, ReadTimeoutError

from ..exceptions import Failure

MAX_RESPONSE_BYTES = 20 * 10**6
CHUNK_BYTES = 2**16


class TransientRequestError(Failure):
    """A request failure that a retry may fix. `retry.RetryPolicy` handles it.

    `retry_after` is the delay in seconds that the service requested, and `is_throttled` is whether it
    reported a rate limit or an overload.
    """

    def __init__(self, cause: str, is_throttled: bool = False) -> None:
        super().__init__(cause)
        self.retry_after = 0.0
        self.is_throttled = is_throttled


class LoadSheddingError(TransientRequestError):
    """The service dropped a request because of server-wide load. Backing off does not help."""


class PermanentRequestError(Failure):
    """A request failure that a retry would not fix. Other requests may still succeed."""


class NotFoundError(PermanentRequestError):
    """The requested artist, user or country does not exist on the service."""


class MethodRefusedError(PermanentRequestError):
    """The service refuses every request of one lookup method, so another method has to be used."""


@dataclass(frozen=True)
class Response:
    """A completely received HTTP response."""

    status: int
    headers: Mapping[str, str]
    body: Any
    """The decoded JSON, or None if the body is not JSON."""


def _apply_url_credentials(request: requests.PreparedRequest) -> requests.PreparedRequest:
    request.prepare_auth(None, request.url)
    return request


class Session(requests.Session):
    """A requests session that ignores .netrc and does not follow redirects."""

    def __init__(self) -> None:
        super().__init__()
        # With no auth handler, requests would send a login from .netrc. Proxy and CA settings still apply.
        self.auth = _apply_url_credentials

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Disable redirects, which requests would follow with no rate limit and no size limit."""

    def fetch_response(
        self, url: str, params: Mapping[str, Any], headers: Mapping[str, str], timeout: float
    ) -> Response:
        """Return the complete response within `timeout` seconds, or raise TransientRequestError."""
        # A socket timeout restarts with every byte, so the total timeout needs a second thread.
        future: Future[Response] = Future()

        def resolve_future() -> None:
            try:
                future.set_result(self._stream_response(url, params, headers, timeout))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=resolve_future, daemon=True).start()
        try:
            return future.result(timeout)
        except (TimeoutError, requests.Timeout, ReadTimeoutError):
            cause = f"request timed out after {timeout:g} s"
        except (OSError, ValueError, HTTPError) as error:
            cause = f"connection failed with {type(error).__name__}"
        # Raised outside the handlers to avoid chaining, because the original message contains the URL.
        raise TransientRequestError(cause)

    def _stream_response(
        self, url: str, params: Mapping[str, Any], headers: Mapping[str, str], timeout: float
    ) -> Response:
        deadline = time.monotonic() + timeout
        content = bytearray()
        with self.get(url, params=params, headers=headers, timeout=timeout, stream=True) as response:
            while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
                content += chunk
                if len(content) > MAX_RESPONSE_BYTES:
                    raise TransientRequestError(
                        f"response body exceeds the size limit of {MAX_RESPONSE_BYTES // 10**6} MB"
                    )
                if time.monotonic() > deadline:
                    raise TimeoutError
        try:
            body = json.loads(content)
        except (ValueError, RecursionError):
            body = None
        return Response(response.status_code, response.headers, body)
