"""Fetching a service's list of top artists, with their tags."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from ...clients.protocols import ArtistList, ArtistListClient
from ...clients.transport import NotFoundError, PermanentRequestError, TransientRequestError
from ...config import DEFAULT_LIMIT, ClusterOptions, FetchOptions, Settings
from ...exceptions import Failure, InputError
from ...models import LASTFM, MUSICBRAINZ, Snapshot
from ...sources import Source
from ...text import format_count, format_iso_timestamp
from ..context import Context
from .guards import RETRY_REMEDY, check_limit_reduction, check_list_length
from .names import resolve_names
from .snapshot import Fetched, lock_fetch, save_snapshot
from .tag_lookup import TagLookup, check_lookup_count, create_tag_client

logger = logging.getLogger(__name__)

STALE_LIST_DAYS = 14
NOT_FOUND_MESSAGES = {
    "user": "Last.fm has no user named {user!r}. Check the spelling.",
    "listenbrainz": "ListenBrainz has no user named {user!r}. Check the spelling.",
    "country": "Last.fm has no country named {country!r}. Use its full name, such as 'United States'.",
}


def fetch_service_list(
    context: Context, source: Source, options: FetchOptions, cluster_options: ClusterOptions
) -> Fetched:
    """Request `source`'s top artists and their tags, and save them as its snapshot."""
    # Invalid input must stop the fetch before its first request.
    service = MUSICBRAINZ if source.kind == "listenbrainz" else LASTFM
    if options.tags_from not in (None, service):
        raise InputError(f"--tags-from applies to files. The tags of {source.label} come from {service}.")
    if cluster_options.period:
        raise InputError(f"--period needs an export with dates, and {source.label} is a service's list.")
    overrides, state = context.overrides, context.load_state(source)
    limit = options.limit or state.limit or DEFAULT_LIMIT
    check_lookup_count(limit)
    client = create_tag_client(context.settings, service)

    with lock_fetch(context, source, service) as previous:
        is_clustered = context.store.clusterings.find_last_options(source.key) is not None
        if previous and options.limit and is_clustered and not options.force:
            check_limit_reduction(source, limit, previous)
        artist_list = _fetch_top_artists(client.list_client, context.settings, source, limit, previous, options.force)
        lookup = TagLookup(context, source, client, options, previous, len(artist_list.artists))
        top_tags = lookup.fetch_top_tags()
        artists, renames = resolve_names(lookup.add_tags(artist_list.artists), lookup, overrides.artist_names)
        snapshot = Snapshot(artists, service, top_tags, renames, period=artist_list.period)
        options = replace(options, limit=options.limit or state.limit)
        return save_snapshot(context, source, snapshot, lookup.failed_names, options, cluster_options)


def _fetch_top_artists(
    client: ArtistListClient,
    settings: Settings,
    source: Source,
    limit: int,
    previous: Snapshot | None,
    force: bool,
) -> ArtistList:
    """Return up to `limit` artists of `source`. Raise if the list is empty, truncated or implausibly short."""
    artist_list = ArtistList([])
    # An unknown tag is reported below, like one without artists.
    with suppress(NotFoundError), explain_list_errors(client, settings, source):
        artist_list = client.get_top_artists(source.kind, source.query, limit)
    length = len(artist_list.artists)
    if previous and not force and not artist_list.is_truncated:
        check_list_length(client.name, source, length, limit, previous)
    if not length and not artist_list.is_truncated:
        if not source.is_chart:
            user, period = source.query["user"], source.query["period"]
            raise InputError(f"{user} has played nothing in the period {period}. Try a longer one.")
        if source.kind == "tag" and not previous:
            raise InputError(f"Last.fm lists no artists for the tag {source.query['tag']!r}. Check the spelling.")
    if not length:
        raise Failure(f"{client.name} lists no artists for {source.label}. {RETRY_REMEDY}")
    if artist_list.is_truncated and not force:
        raise Failure(
            f"{client.name} returned {format_count(length, 'artist')}, fewer artists than its stated total. "
            f"Nothing was replaced. Try again later, or with --limit {length}."
        )
    if artist_list.computed_at and time.time() - artist_list.computed_at > STALE_LIST_DAYS * 86400:
        logger.warning(
            f"{client.name} last computed {source.label} on {format_iso_timestamp(artist_list.computed_at)[:10]}, "
            f"more than {STALE_LIST_DAYS} days ago."
        )
    if limit > max(length, DEFAULT_LIMIT):
        logger.info(f"{client.name} lists only {length:,} of the {limit:,} artists requested.")
    return artist_list


@contextmanager
def explain_list_errors(client: ArtistListClient, settings: Settings, source: Source) -> Iterator[None]:
    """Give the errors of the body's requests for `source` a message with the cause and the remedy."""
    try:
        yield
    except NotFoundError as error:
        if source.query.get("user") or source.query.get("country"):
            raise InputError(NOT_FOUND_MESSAGES[source.kind].format(**source.query)) from error
        raise
    except PermanentRequestError as error:
        remedy = f" Check {client.url_setting}." if settings.get_text(client.url_setting) else ""
        raise Failure(f"{client.name} refused to list {source.label}: {error}.{remedy}") from error
    except TransientRequestError as error:
        raise Failure(f"{client.name} is unavailable: {error}. {RETRY_REMEDY}") from error
