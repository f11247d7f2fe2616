"""The Last.fm client: top artists and tags, with workarounds for the API's pagination and encoding bugs."""

import itertools
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from ..config import Settings
from ..exceptions import InputError
from ..models import LASTFM, Artist, TagLookupResult, assign_ranks, merge_spellings
from ..names import get_name_key, normalize_typography
from .http import HttpClient
from .protocols import ArtistList, ArtistListClient, LookupMethod
from .rate_limit import RateLimit
from .schemas import parse_count, parse_name, parse_tag_counts, require_object, require_object_list
from .transport import NotFoundError, PermanentRequestError, Response, TransientRequestError


class ListEndpoint(NamedTuple):
    """A paginated API method, whose response has its items at `body[root_key][item_key]`."""

    method: str
    root_key: str
    item_key: str


TOP_ARTISTS_ENDPOINTS = {
    "chart": ListEndpoint("chart.getTopArtists", "artists", "artist"),
    "user": ListEndpoint("user.getTopArtists", "topartists", "artist"),
    "tag": ListEndpoint("tag.getTopArtists", "topartists", "artist"),
    "country": ListEndpoint("geo.getTopArtists", "topartists", "artist"),
}
TOP_TAGS_ENDPOINT = ListEndpoint("chart.getTopTags", "tags", "tag")
CHART_ENDPOINT = ListEndpoint("user.getWeeklyArtistChart", "weeklyartistchart", "artist")
MAX_PAGE_SIZE = 1000
MAX_PAGE_SIZE_ATTEMPTS = 3
# Nobody plays MAX_PAGE_SIZE artists in this time, so a shorter span is not bisected.
MIN_CHART_SECONDS = 6 * 3600
# The start of 2002, before Last.fm had any user.
FIRST_REGISTRATION_TIME = 1_009_843_200

# Values of the "error" field in a response body.
NOT_FOUND_CODE = "6"
PRIVATE_PROFILE_CODE = "17"
RATE_LIMIT_CODE = "29"
INVALID_KEY_CODES = ("4", "10", "12", "26")
TRANSIENT_CODES = ("8", "11", "16", RATE_LIMIT_CODE)

API_KEY_HINT = (
    "Last.fm has announced that keys need a paid Last.fm Pro account. Put a key in a file named .env as "
    "LASTFM_API_KEY=..., or use no key: choose the source listenbrainz, or for a file --tags-from musicbrainz."
)


class LastFmClient(HttpClient):
    """An ArtistListClient and TagClient for Last.fm. It requires LASTFM_API_KEY."""

    name = "Last.fm"
    service = LASTFM
    url_setting = "LASTFM_API_URL"
    rate_setting = "LASTFM_RATE"
    default_rate_limits = (
        RateLimit(max_requests=5, window_seconds=1),
        RateLimit(max_requests=120, window_seconds=60),
    )

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.secret = settings.get_text("LASTFM_API_KEY")
        if not self.secret:
            raise InputError(f"LASTFM_API_KEY is not set. {API_KEY_HINT}")
        self.default_params = {"api_key": self.secret, "format": "json"}
        self.list_client: ArtistListClient = self
        self.by_name = LookupMethod(
            "name", lambda names: {name: self.get_artist_tags(name) for name in names}, self.rate_limiter
        )
        self.by_id: LookupMethod | None = None
        self.by_autocorrect: LookupMethod | None = LookupMethod(
            "autocorrect",
            lambda names: {name: self.get_artist_tags(normalize_typography(name), autocorrect=True) for name in names},
            self.rate_limiter,
        )

    def raise_for_service_error(self, response: Response, cause: str) -> None:
        """Raise for the error code in the body, which takes precedence because errors can have status 200."""
        code = str(response.body.get("error", "")) if isinstance(response.body, dict) else ""
        if code in INVALID_KEY_CODES or (response.status in (401, 402) and code != PRIVATE_PROFILE_CODE):
            raise InputError(f"Last.fm rejected the API key ({cause}). {API_KEY_HINT}")
        if code in TRANSIENT_CODES:
            raise TransientRequestError(cause, is_throttled=code == RATE_LIMIT_CODE or response.status == 429)
        if code == PRIVATE_PROFILE_CODE:
            raise PermanentRequestError(
                "the user's profile is private, and its owner can untick 'Hide recent listening "
                "information' in Last.fm's privacy settings"
            )
        if code == NOT_FOUND_CODE and response.status in (200, 404):
            raise NotFoundError(cause)
        if response.status == 403:
            raise PermanentRequestError(
                f"{cause}, which may mean that the API key was rejected. {API_KEY_HINT.rstrip('.')}"
            )
        if code and response.status == 200:
            raise PermanentRequestError(cause)

    def get_top_artists(self, kind: str, query: Mapping[str, str], limit: int) -> ArtistList:
        """Return up to `limit` top artists of a source whose `kind` is a key of TOP_ARTISTS_ENDPOINTS."""
        play_counts, is_truncated = self._fetch_list(TOP_ARTISTS_ENDPOINTS[kind], query, limit)
        # A chart's play counts are global and do not describe one listener, so only its ranks are kept.
        artists = (
            Artist(name, plays if kind == "user" else None) for name, plays in play_counts.items() if name.strip()
        )
        return ArtistList(assign_ranks(merge_spellings(artists)), is_truncated)

    def get_registration_time(self, user: str) -> float:
        """Return the Unix time at which `user` registered."""
        return self.get_json("", _parse_registration_time, method="user.getInfo", user=user)

    def get_play_counts(self, user: str, start: int, end: int) -> dict[str, int]:
        """Return `user`'s plays by artist between two Unix times."""
        span: dict[str, Any] = {"from": start, "to": end}
        items, _ = self.get_json(
            "", partial(_parse_page, CHART_ENDPOINT), method=CHART_ENDPOINT.method, user=user, **span
        )
        # A longer chart is cut off without notice.
        if len(items) >= MAX_PAGE_SIZE and end - start > MIN_CHART_SECONDS:
            middle = (start + end) // 2
            items = [
                *self.get_play_counts(user, start, middle).items(),
                *self.get_play_counts(user, middle, end).items(),
            ]
        play_counts: dict[str, int] = {}
        for name, plays in items:
            if name.strip() and plays:
                play_counts[name] = play_counts.get(name, 0) + plays
        return play_counts

    def get_top_tags(self) -> list[str] | None:
        """Return Last.fm's most used tags in rank order."""
        # The second page of this list repeats the first, so only one page is available.
        tags, is_truncated = self._fetch_list(TOP_TAGS_ENDPOINT, {}, MAX_PAGE_SIZE)
        if is_truncated or not tags:
            raise TransientRequestError(f"response is incomplete, with {len(tags)} top tags")
        return list(tags)

    def get_artist_tags(self, name: str, autocorrect: bool = False) -> TagLookupResult:
        """Return the artist's top tags and Last.fm's spelling of `name`. `tags` is None if it is unknown."""
        # Last.fm may URL-decode a name twice, and so return "Dan   Shay" for "Dan + Shay". If the name in
        # the response shows that it did, the request is repeated with the name encoded twice.
        decoded_name = unquote_plus(name)
        is_ambiguous = decoded_name != name
        encoded_name = name.replace("%", "%25").replace("+", "%2B")
        for candidate in [name, encoded_name] if is_ambiguous else [name]:
            query = {"method": "artist.getTopTags", "artist": candidate, "autocorrect": str(int(autocorrect))}
            try:
                result = self.get_json("", _parse_artist_tags, **query)
            except NotFoundError:
                continue
            returned_name = result.name or name
            returned_key = get_name_key(returned_name)
            is_correction = autocorrect and returned_key != get_name_key(decoded_name)
            if not is_ambiguous or returned_key == get_name_key(name) or is_correction:
                return TagLookupResult(returned_name, result.tags)
        return TagLookupResult(name, None)

    def _fetch_list(self, endpoint: ListEndpoint, query: Mapping[str, str], limit: int) -> tuple[dict[str, int], bool]:
        """Return up to `limit` play counts by name, in rank order, and whether the list is truncated."""
        longest: dict[str, int] = {}
        for page_size in _choose_page_sizes(limit):
            play_counts, is_complete = self._fetch_pages(endpoint, query, limit, page_size)
            play_counts = dict(itertools.islice(play_counts.items(), limit))
            if is_complete:
                return play_counts, False
            longest = max(longest, play_counts, key=len)
        return longest, len(longest) < limit

    def _fetch_pages(
        self, endpoint: ListEndpoint, query: Mapping[str, str], limit: int, page_size: int
    ) -> tuple[dict[str, int], bool]:
        """Return the play counts by name, and whether they are complete. Stop at a short or repeated page."""
        play_counts: dict[str, int] = {}
        parse = partial(_parse_page, endpoint)
        for page_number in itertools.count(1):
            items, total = self.get_json("", parse, method=endpoint.method, **query, limit=page_size, page=page_number)
            new_counts = {name: plays for name, plays in items if name not in play_counts}
            play_counts |= new_counts
            is_short = len(items) < min(page_size, total - (page_number - 1) * page_size)
            is_repeated = not new_counts and len(play_counts) < total
            if is_short or is_repeated or len(play_counts) >= limit or page_number * page_size >= total:
                break
        return play_counts, not (is_short or is_repeated)


def _choose_page_sizes(limit: int) -> list[int]:
    """Return the page sizes to try. Last.fm returns short, wrong pages for some sizes but not nearby ones."""
    preferred = min(limit, MAX_PAGE_SIZE)
    candidates = (preferred, preferred + 1, preferred + 3, MAX_PAGE_SIZE - 1, MAX_PAGE_SIZE - 3)
    return [size for size in candidates if size <= MAX_PAGE_SIZE][:MAX_PAGE_SIZE_ATTEMPTS]


def _parse_page(endpoint: ListEndpoint, body: Any) -> tuple[list[tuple[str, int]], int]:
    """Return each item's name and play count, and the reported length of the whole list."""
    items, attributes = _extract_items(body, endpoint.root_key, endpoint.item_key)
    play_counts = [(parse_name(item.get("name")), int(parse_count(item.get("playcount") or 0))) for item in items]
    return play_counts, int(parse_count(attributes.get("total") or len(items)))


def _parse_registration_time(body: Any) -> float:
    registered = require_object(require_object(require_object(body).get("user")).get("registered"))
    return min(max(parse_count(registered.get("unixtime")), FIRST_REGISTRATION_TIME), time.time())


def _parse_artist_tags(body: Any) -> TagLookupResult:
    items, attributes = _extract_items(body, "toptags", "tag")
    return TagLookupResult(parse_name(attributes.get("artist") or ""), parse_tag_counts(items, "name"))


def _extract_items(body: Any, root_key: str, item_key: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Return a list's items and attributes.

    A single item may not be wrapped in a list. An empty list may be absent or replaced by "#text", and
    its attributes are then in the root object instead of "@attr".
    """
    root = require_object(require_object(body).get(root_key))
    items = [] if "#text" in root else root.get(item_key, [])
    if not isinstance(items, list):
        items = [items]
    return require_object_list(items), require_object(root.get("@attr", root))
