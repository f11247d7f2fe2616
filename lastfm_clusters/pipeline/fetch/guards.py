"""The outage policy: when a fetch fails, so as not to replace a snapshot by one of far fewer artists, plays or tags."""

from collections.abc import Collection, Mapping, Sequence

from ...exceptions import Failure
from ...models import BEYOND_LIMIT, Artist, Snapshot, TagLookupResult
from ...names import get_name_key
from ...sources import Source
from ...store.cache import TagCache
from ...text import format_count, format_percent

OUTAGE_REMEDY = "That looks like an outage, so nothing was replaced. Try later, or add --force to accept it."
RETRY_REMEDY = "Stored snapshots are unchanged; try again later."
# A fetch tolerates this many failed lookups or lost tag lists, or this share of its artists if that is more.
MIN_FAILURE_ALLOWANCE, FAILURE_ALLOWANCE_SHARE = 3, 0.05
# Failures for this many artists that are adjacent in the source's list end the fetch.
MAX_CONSECUTIVE_FAILURES = 10
# Up to this many artists without tags are never taken for an outage.
MAX_UNTAGGED_WITHOUT_OUTAGE = 10


class OutageGuard:
    """Watches the lookups of one fetch, raises Failure on an outage, and keeps its empty results out of the cache."""

    def __init__(
        self,
        service_name: str,
        source: Source,
        cache: TagCache,
        artist_count: int,
        previous: Snapshot | None,
        force: bool,
    ) -> None:
        """`artist_count` is the number of artists to look up. With `force`, missing tags are no outage."""
        self._service_name = service_name
        self._is_chart = source.is_chart
        self._cache = cache
        self._previous_artists = previous.artists if previous else []
        self._force = force
        self._artist_count = artist_count
        self._allowance = max(MIN_FAILURE_ALLOWANCE, FAILURE_ALLOWANCE_SHARE * artist_count)
        self._lost_tags_count = 0
        # Results without tags, by method name and key: those already cached, and those not yet.
        self._cached_empty_entries: list[tuple[str, str]] = []
        self._deferred_results: dict[tuple[str, str], TagLookupResult] = {}

    def check_failures(self, failure_count: int, failed_indexes: set[int], last_error: Failure) -> None:
        """Raise Failure if the failed lookups are too many, or at adjacent `failed_indexes` of the source's list."""
        has_consecutive_failures = any(
            failed_indexes.issuperset(range(first, first + MAX_CONSECUTIVE_FAILURES)) for first in failed_indexes
        )
        if has_consecutive_failures or failure_count >= self._artist_count or failure_count > self._allowance:
            raise Failure(
                f"{self._service_name} is unavailable: {format_count(failure_count, 'lookup')} failed. "
                f"Last error: {last_error}. {RETRY_REMEDY}"
            ) from last_error

    def cache_results(
        self, method_name: str, results: Mapping[str, TagLookupResult], tagged_keys: Collection[str] = ()
    ) -> None:
        """Cache `results`, but defer the empty ones of a chart, and of `tagged_keys`, which had tags before."""
        accepted = {}
        for key, result in results.items():
            if not result.tags and (self._is_chart or key in tagged_keys):
                self._deferred_results[method_name, key] = result
            else:
                accepted[key] = result
        self._cached_empty_entries += [(method_name, key) for key, result in accepted.items() if not result.tags]
        self._cache.save_results(method_name, accepted)

    def record_lost_tags(self, artist_count: int) -> None:
        """Count artists who had tags and now have none, and raise Failure once they are too many."""
        self._lost_tags_count += artist_count
        if self._lost_tags_count > self._allowance and not self._force:
            self._cache.delete_results(self._cached_empty_entries)
            raise Failure(
                f"{self._service_name} has no tags for at least {self._lost_tags_count} artists who had some. "
                + OUTAGE_REMEDY
            )

    def finalize_empty_results(self, artists: Sequence[Artist]) -> None:
        """Cache all the empty results, or none if too many of `artists` are newly untagged.

        Over half of a chart without tags raises Failure. A listener's artists can be obscure, so only all of them
        indicate an outage, and the fetch continues.
        """
        artists = [artist for artist in artists if artist.reason != BEYOND_LIMIT]
        known_keys = {get_name_key(artist.name) for artist in self._previous_artists if artist.has_empty_response}
        count = sum(artist.has_empty_response and get_name_key(artist.name) not in known_keys for artist in artists)
        threshold = len(artists) / 2 if self._is_chart else len(artists) - 1
        if self._force or count <= max(threshold, MAX_UNTAGGED_WITHOUT_OUTAGE):
            for (method_name, key), result in self._deferred_results.items():
                self._cache.save_results(method_name, {key: result})
            return
        self._cache.delete_results(self._cached_empty_entries)
        if self._is_chart:
            raise Failure(f"{self._service_name} has no tags for {count} of {len(artists)} artists. {OUTAGE_REMEDY}")


def check_limit_reduction(source: Source, limit: int, previous: Snapshot) -> None:
    """Raise Failure if `limit` would cut a service's list to under half of its `previous` snapshot."""
    if limit < len(previous.artists) / 2:
        raise Failure(
            f"--limit {limit} would cut {source.label} from {format_count(len(previous.artists), 'artist')}, "
            "and later refreshes would keep this limit. Nothing was replaced. Add --force to accept that."
        )


def check_list_length(service_name: str, source: Source, length: int, limit: int, previous: Snapshot) -> None:
    """Raise Failure if a chart or an all-time list is shorter than `limit` and under half of `previous`."""
    if (source.is_chart or source.is_all_time_list) and length < min(limit, len(previous.artists) / 2):
        raise Failure(
            f"{service_name} lists {format_count(length, 'artist')} for {source.label}, which had "
            f"{len(previous.artists):,}. {OUTAGE_REMEDY}"
        )


def check_month_coverage(source: Source, snapshot: Snapshot, previous: Snapshot) -> None:
    """Raise Failure if `previous` is a history, and `snapshot` lacks the months that hold over half of its plays."""
    lost_plays = {month: n for month, n in previous.monthly_plays.items() if month not in snapshot.monthly_plays}
    lost_share = sum(lost_plays.values()) / (sum(previous.monthly_plays.values()) or 1)
    if previous.is_history and lost_share > 0.5:
        raise Failure(
            f"{source.label} now lacks months from {min(lost_plays)} to {max(lost_plays)}, which hold "
            f"{format_percent(lost_share)} of its last fetch's plays. Nothing was replaced. Put both downloads in one "
            "folder and fetch the folder, or add --force to drop those months."
        )
