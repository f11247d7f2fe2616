"""Looking up artists' tags: from the cache while they are fresh, and otherwise from the service."""

import logging
import math
from collections.abc import Generator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

from ...clients.lastfm import LastFmClient
from ...clients.listenbrainz import ListenBrainzClient
from ...clients.musicbrainz import MusicBrainzClient
from ...clients.protocols import LookupMethod, TagClient
from ...clients.transport import MethodRefusedError, PermanentRequestError, TransientRequestError
from ...config import FetchOptions, Settings, parse_duration
from ...exceptions import Failure, InputError
from ...models import (
    LASTFM,
    LOOKUP_FAILED,
    NOT_FOUND,
    Artist,
    Snapshot,
    TagLookupResult,
    pluralize_count_unit,
    sum_plays,
)
from ...names import get_name_key
from ...sources import Source
from ...text import format_count, format_duration, format_percent
from ..context import INTERACTIVE, Context
from .guards import OutageGuard

logger = logging.getLogger(__name__)

WORKER_COUNT = 5
MAX_LOOKUP_COUNT = 50_000
# The values of --limit that the time estimate may suggest.
SUGGESTED_LIMITS = [step * 10**power for power in range(1, 5) for step in (1, 2, 5)]
REQUEST_ERRORS = (TransientRequestError, PermanentRequestError)


def create_tag_client(settings: Settings, service: str) -> TagClient:
    """Return the client of `service`. Raise InputError if a setting that it needs is missing or invalid."""
    return LastFmClient(settings) if service == LASTFM else MusicBrainzClient(settings, ListenBrainzClient(settings))


def check_lookup_count(artist_count: int) -> None:
    """Raise InputError if `artist_count` exceeds MAX_LOOKUP_COUNT."""
    if artist_count > MAX_LOOKUP_COUNT:
        raise InputError(
            f"At most {MAX_LOOKUP_COUNT:,} artists can be fetched, not {artist_count:,}. Set a lower --limit."
        )


class TagLookup:
    """The lookups of one fetch. A key is the artist name or id that a LookupMethod takes."""

    def __init__(
        self,
        context: Context,
        source: Source,
        client: TagClient,
        options: FetchOptions,
        previous: Snapshot | None,
        artist_count: int,
        count_unit: str = Snapshot.count_unit,
    ) -> None:
        """`previous` is `source`'s latest snapshot, and `artist_count` the number of artists to look up."""
        self.client = client
        self._cache = context.store.get_cache(client.service, context.started_at - parse_duration(options.max_age))
        self.guard = OutageGuard(client.name, source, self._cache, artist_count, previous, options.force)
        self._track_progress = context.track_progress
        self._count_noun = pluralize_count_unit(count_unit)
        self._failed_keys: list[str] = []
        self._names_by_mbid: dict[str, str] = {}

    @property
    def failed_names(self) -> list[str]:
        """The names of the artists whose lookup failed, in alphabetical order."""
        return sorted(self._names_by_mbid.get(key, key) for key in self._failed_keys)

    def fetch_top_tags(self) -> list[str] | None:
        """Return the service's global top tags. If the request fails, return the cached ones of any age."""
        cached_tags, is_fresh = self._cache.load_top_tags()
        if is_fresh:
            return cached_tags
        try:
            tags = self.client.get_top_tags()
        except REQUEST_ERRORS as error:
            fallback = "the cached ones" if cached_tags else "the source's most used tags"
            logger.warning(f"The request for {self.client.name}'s top tags failed ({error}). Using {fallback}.")
            return cached_tags
        if tags:
            self._cache.save_top_tags(tags)
        return tags

    def add_tags(self, artists: Sequence[Artist]) -> list[Artist]:
        """Return `artists`, each with its tags or with the reason why it has none.

        An artist whose id is known is looked up by id, and by name only if that gives no result.
        """
        by_id, mbids = self.client.by_id, self._find_known_mbids(artists)
        self._log_time_estimate(artists, mbids)
        results: dict[int, TagLookupResult] = {}
        unresolved = set(range(len(artists)))
        if by_id and mbids:
            indexes = {mbid: index for index, mbid in mbids.items()}
            cached = self._cache.load_results(by_id.name, list(indexes))
            try:
                id_results = self.look_up_keys(by_id, indexes)
                unresolved -= {
                    i for i, mbid in mbids.items() if mbid not in id_results or id_results[mbid].tags is not None
                }
            except MethodRefusedError as error:
                logger.info(f"The lookup by id was refused ({str(error).rstrip('.')}). Searching by name instead.")
            else:
                cached |= {mbid: result for mbid, result in id_results.items() if result.tags is not None}
            results = {index: cached[mbid] for index, mbid in mbids.items() if mbid in cached}
        tagged_names = {artists[index].name for index in unresolved if index in results and results[index].tags}
        name_indexes = {artists[index].name: index for index in sorted(unresolved)}
        name_results = self.look_up_keys(self.client.by_name, name_indexes, tagged_names)
        results |= {index: name_results[name] for name, index in name_indexes.items() if name in name_results}
        return [apply_lookup_result(artist, results.get(index)) for index, artist in enumerate(artists)]

    def look_up_keys(
        self, method: LookupMethod, indexes: Mapping[str, int], tagged_keys: Set[str] = frozenset()
    ) -> dict[str, TagLookupResult]:
        """Return the result for each key of `indexes`, which gives its index in the source's list.

        A key whose request failed has its stale result, or is missing. `tagged_keys` had tags by another method.
        """
        results = self._cache.load_results(method.name, list(indexes))
        tagged_keys = tagged_keys | {key for key, result in results.items() if result.tags}
        pending_keys = dict.fromkeys(self._cache.find_stale_keys(method.name, list(indexes)))
        failed_indexes: set[int] = set()
        with self._track_progress("Fetching tags", len(pending_keys)) as advance_progress:
            # A search can leave names unresolved, so each round batches the remaining keys again.
            while pending_keys:
                with closing(_send_batches(method, list(pending_keys))) as outcomes:
                    for keys, outcome in outcomes:
                        if isinstance(outcome, Failure):
                            self._failed_keys += keys
                            failed_indexes.update(indexes[key] for key in keys)
                            self.guard.check_failures(len(self._failed_keys), failed_indexes, outcome)
                        else:
                            self._cache_results(method, outcome, tagged_keys)
                            results |= outcome
                        advance_progress(len(keys))
                        for key in keys:
                            del pending_keys[key]
        return results

    def _cache_results(
        self, method: LookupMethod, results: Mapping[str, TagLookupResult], tagged_keys: Set[str]
    ) -> None:
        by_id = self.client.by_id
        self.guard.cache_results(method.name, results, tagged_keys)
        if by_id and method is not by_id:
            # A search result is also its id's, which is how the next fetch looks the artist up.
            self.guard.cache_results(
                by_id.name,
                {r.mbid: r for key, r in results.items() if r.mbid and (r.tags or key not in tagged_keys)},
            )
        # An unknown id is no loss yet, because its name is searched next.
        empty_keys = {key for key, r in results.items() if not r.tags and (r.tags is not None or method is not by_id)}
        self.guard.record_lost_tags(len(empty_keys & tagged_keys))

    def _find_known_mbids(self, artists: Sequence[Artist]) -> dict[int, str]:
        """Return the id of each artist that has one, by index: the source's own, or else an earlier exact match's.

        A loose match may be another artist, so its name is searched again when it is stale.
        """
        if not self.client.by_id:
            return {}
        resolved = self._cache.load_results(self.client.by_name.name, [a.name for a in artists if not a.mbid])
        exact_mbids = {name: r.mbid for name, r in resolved.items() if get_name_key(r.name) == get_name_key(name)}
        mbids = {}
        for index, artist in enumerate(artists):
            if mbid := artist.mbid or exact_mbids.get(artist.name):
                mbids[index], self._names_by_mbid[mbid] = mbid, artist.name
        return mbids

    def _log_time_estimate(self, artists: Sequence[Artist], mbids: Mapping[int, str]) -> None:
        """If the lookups are long, log their duration, and what a lower --limit would save."""
        names = {index: artist.name for index, artist in enumerate(artists) if index not in mbids}
        stale_indexes = []
        for method, keys in ((self.client.by_id, mbids), (self.client.by_name, names)):
            if method:
                indexes = {key: index for index, key in keys.items()}
                stale_keys = self._cache.find_stale_keys(method.name, list(indexes))
                stale_indexes.append((method, [indexes[key] for key in stale_keys]))

        def estimate_seconds(limit: int) -> float:
            return sum(
                method.rate_limiter.estimate_seconds(
                    math.ceil(sum(index < limit for index in indexes) / method.keys_per_request)
                )
                for method, indexes in stale_indexes
            )

        seconds = estimate_seconds(len(artists))
        request_count = sum(len(indexes) / method.keys_per_request for method, indexes in stale_indexes)
        if seconds < 10 and request_count <= 100:
            return
        lookup_count = sum(len(indexes) for _, indexes in stale_indexes)
        message = f"Looking up {format_count(lookup_count, 'artist')} will take about {format_duration(seconds)}. "
        limit = max((limit for limit in SUGGESTED_LIMITS if limit <= len(artists) / 2), default=0)
        if limit and (seconds >= 60 or request_count > 100):
            message += f"With --limit {limit} it would take {format_duration(estimate_seconds(limit))}"
            if total_plays := sum_plays(artists):
                share = format_percent(sum_plays(artists[:limit]) / total_plays)
                message += f", and keep {share} of their {self._count_noun}"
            message += ". "
        logger.log(INTERACTIVE, message + "You can stop with Ctrl-C; the next fetch resumes.")


def _send_batches(
    method: LookupMethod, keys: Sequence[str]
) -> Generator[tuple[Sequence[str], Mapping[str, TagLookupResult] | Failure], None, None]:
    """Request `keys` in parallel batches, and yield the keys that each completes, with their results or error.

    A batch that fails is bisected, so that a key which causes the error fails alone.
    """
    executor = ThreadPoolExecutor(WORKER_COUNT)
    try:
        batches = list(method.make_batches(keys))
        while batches:
            futures = {executor.submit(method.request_tags, batch): batch for batch in batches}
            batches = []
            for future in as_completed(futures):
                batch = futures[future]
                try:
                    results = future.result()
                except MethodRefusedError:
                    raise
                except REQUEST_ERRORS as error:
                    if middle := len(batch) // 2:
                        batches += [batch[:middle], batch[middle:]]
                    else:
                        yield batch, error
                else:
                    yield list(results), results
    finally:
        # Ctrl-C and an outage must not wait for the requests that are in flight.
        executor.shutdown(wait=False, cancel_futures=True)


def apply_lookup_result(artist: Artist, result: TagLookupResult | None) -> Artist:
    """Return `artist` with the tags of `result`, or with a reason. None stands for a failed lookup."""
    if result is None:
        return artist._replace(reason=LOOKUP_FAILED)
    if result.tags is None:
        return artist._replace(reason=NOT_FOUND)
    return artist._replace(tags=result.tags, mbid=result.mbid or artist.mbid, reason=None)
