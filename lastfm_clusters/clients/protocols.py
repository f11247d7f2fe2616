"""The client interfaces that a fetch uses: one lists artists, and the other looks up their tags."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..models import Artist, DateRange, TagLookupResult
from .rate_limit import RateLimiter


@dataclass(frozen=True)
class ArtistList:
    """A service's top artists, in rank order."""

    artists: list[Artist]
    is_truncated: bool = False
    """Whether the list is shorter than both the requested limit and the total that the service reported."""
    computed_at: float | None = None
    """The Unix time at which the service computed the list, if reported."""
    period: DateRange | None = None
    """The days that the list covers, if reported."""


class ArtistListClient(Protocol):
    """A client that lists top artists."""

    name: str
    url_setting: str

    def get_top_artists(self, kind: str, query: Mapping[str, str], limit: int) -> ArtistList:
        """Return up to `limit` top artists of the source that `kind` and `query` identify."""


@dataclass(frozen=True)
class LookupMethod:
    """One way to look up tags: by exact name, by autocorrected name or by MusicBrainz id."""

    name: str
    """Part of the persisted cache key of each result. Changing it invalidates existing caches."""
    request_tags: Callable[[Sequence[str]], Mapping[str, TagLookupResult]]
    """Looks up one batch of names or ids. A key that is missing from the result must be requested again."""
    rate_limiter: RateLimiter
    make_batches: Callable[[Sequence[str]], Iterable[Sequence[str]]] = lambda keys: ([key] for key in keys)
    """Splits keys into the batches for `request_tags`."""
    keys_per_request: float = 1
    """The typical number of keys that a request resolves, for time estimates."""


class TagClient(Protocol):
    """A client that looks up artists' tags. A lookup method that the service lacks is None."""

    name: str
    service: str
    """The value of `tags_from` for its tags."""
    list_client: ArtistListClient
    """The client for the lists whose artists get these tags."""
    by_name: LookupMethod
    by_id: LookupMethod | None
    by_autocorrect: LookupMethod | None

    def get_top_tags(self) -> list[str] | None:
        """Return the service's most used tags in rank order, or None if it has no such list."""
