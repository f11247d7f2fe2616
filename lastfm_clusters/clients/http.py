"""The base class of the API clients: redirects, error classification and protection of secrets."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from .. import __version__
from ..config import Settings
from ..exceptions import Failure, InputError
from .rate_limit import RateLimit, RateLimiter
from .retry import RetryPolicy
from .transport import PermanentRequestError, Response, Session, TransientRequestError

T = TypeVar("T")

MAX_REDIRECTS = 3
MAX_RETRY_AFTER_SECONDS = 300
MAX_ERROR_TEXT_LENGTH = 200
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
TRANSIENT_CLIENT_ERROR_STATUSES = (408, 429)
THROTTLING_STATUSES = (429, 503)


class HttpClient:
    """A rate-limited, retrying client for a JSON API, which worker threads may share.

    A subclass sets the class attributes and its credentials, and overrides `raise_for_service_error`.
    """

    name: str
    url_setting: str
    """The name of the setting that overrides the base URL."""
    rate_setting = "MUSICBRAINZ_RATE"
    """The name of the setting that overrides `default_rate_limits`, in requests per second."""
    default_rate_limits: Sequence[RateLimit] = (RateLimit(max_requests=1, window_seconds=1),)

    def __init__(self, settings: Settings) -> None:
        self._base_url = settings.get_url(self.url_setting)
        self._timeout = settings.get_number("LASTFM_TIMEOUT", 20)
        rate = settings.get_number(self.rate_setting, 0)
        log_path = settings.data_directory / f"{self.name.lower().replace('.', '')}.pace"
        self.rate_limiter = RateLimiter([RateLimit.from_rate(rate)] if rate else self.default_rate_limits, log_path)
        self._retry_policy = RetryPolicy(self.name, settings.get_number("LASTFM_RETRY_WAIT", 1, 0), self.rate_limiter)
        self.headers = {"User-Agent": _build_user_agent(settings)}
        self.default_params: dict[str, str] = {}
        # The API key or token. It is redacted from errors, and never follows a redirect to another origin.
        self.secret = ""
        self._thread_state = threading.local()

    def get_json(self, path: str, parse: Callable[[Any], T], **params: str | int) -> T:
        """GET `path` with retries, and return `parse` applied to the JSON body.

        `parse` must raise ValueError for an unexpected body, which counts as a transient failure.
        """
        url = f"{self._base_url.rstrip('/')}/{path}" if path else self._base_url
        return self._retry_policy.send_request(lambda: self._request_once(url, params | self.default_params, parse))

    def raise_for_service_error(self, response: Response, cause: str) -> None:
        """Raise if `response` is a service-specific error. `cause` describes it, with secrets redacted."""

    def _request_once(self, url: str, params: Mapping[str, str | int], parse: Callable[[Any], T]) -> T:
        """Make one attempt, and return the parsed body or raise a transient or permanent error."""
        response = self._send_following_redirects(url, params)
        cause = self._describe_error(response)
        retry_after = _parse_retry_after(response)
        try:
            self.raise_for_service_error(response, cause)
            if response.status >= 500 or response.status in TRANSIENT_CLIENT_ERROR_STATUSES:
                raise TransientRequestError(cause, is_throttled=response.status in THROTTLING_STATUSES)
        except TransientRequestError as error:
            if retry_after > MAX_RETRY_AFTER_SECONDS:
                raise Failure(
                    f"{self.name} requested a retry delay of {retry_after:,.0f} s ({cause}), which exceeds "
                    f"the limit of {MAX_RETRY_AFTER_SECONDS} s. Try again after that delay."
                ) from error
            error.retry_after = retry_after
            raise
        # A successful response can also report that the quota is exhausted.
        self.rate_limiter.pause(min(retry_after, MAX_RETRY_AFTER_SECONDS))
        if response.status != 200:
            raise PermanentRequestError(cause)
        try:
            return parse(response.body)
        except ValueError as error:
            raise TransientRequestError("response body does not match the expected JSON schema") from error

    def _send_following_redirects(self, url: str, params: Mapping[str, str | int]) -> Response:
        """Return the final response. Each redirect counts against the rate limit."""
        # The session is reused only after a success, because a timed-out request may still be using it.
        session = getattr(self._thread_state, "idle_session", None) or Session()
        self._thread_state.idle_session = None
        for _ in range(MAX_REDIRECTS + 1):
            self.rate_limiter.acquire()
            response = session.fetch_response(url, params, self.headers, self._timeout)
            if response.status not in REDIRECT_STATUSES or "Location" not in response.headers:
                self._thread_state.idle_session = session
                return response
            url = self._resolve_redirect(url, response.headers["Location"])
            params = {}
        raise PermanentRequestError(f"request exceeds the limit of {MAX_REDIRECTS} redirects")

    def _resolve_redirect(self, url: str, location: str) -> str:
        """Return the absolute target URL. With a secret, the only origin change allowed is to HTTPS."""
        try:
            current = urlsplit(url)
            target = urlsplit(urljoin(url, location))
        except ValueError:
            raise PermanentRequestError("redirect has an invalid URL in its Location header") from None
        if self.secret and (target.netloc != current.netloc or target.scheme not in (current.scheme, "https")):
            raise PermanentRequestError("redirect to another origin would expose the credentials")
        return target.geturl()

    def _describe_error(self, response: Response) -> str:
        """Return the status or the body's error text as a sentence fragment, with the secret redacted."""
        body = response.body
        if not isinstance(body, dict) or "error" not in body:
            return f"HTTP {response.status}"
        text = ": ".join(str(body[key]) for key in ("error", "message") if key in body)
        if self.secret:
            text = text.replace(self.secret, "[secret]")
        prefix = "error " if "message" in body else f"HTTP {response.status}: "
        return prefix + text[:MAX_ERROR_TEXT_LENGTH].rstrip(".")


def raise_for_rejected_user_agent(service_name: str, response: Response, cause: str) -> None:
    """Raise InputError for status 403, with which MetaBrainz's services reject a client that has no contact."""
    if response.status == 403:
        raise InputError(
            f"{service_name} refused this client ({cause}). It requires a contact in the User-Agent: "
            "set LASTFM_CLUSTERS_CONTACT to your email or web address."
        )


def _build_user_agent(settings: Settings) -> str:
    product = f"lastfm-clusters/{__version__}"
    contact = settings.get_text("LASTFM_CLUSTERS_CONTACT").encode("ascii", "ignore").decode()
    return f"{product} ( {contact} )" if contact else product


def _parse_retry_after(response: Response) -> float:
    """Return the delay in seconds that the headers request, or 0 if it is absent or malformed."""
    header = response.headers.get("Retry-After")
    is_quota_exhausted = response.status == 429 or response.headers.get("X-RateLimit-Remaining") == "0"
    if not header and is_quota_exhausted:
        header = response.headers.get("X-RateLimit-Reset-In")
    try:
        return Retry().parse_retry_after(header) if header else 0
    except (InvalidHeader, ValueError, OverflowError):
        return 0
