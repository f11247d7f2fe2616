"""Fetching the tags of a file's artists. The snapshot keeps every artist, and the limit only bounds the lookups."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...config import ClusterOptions, FetchOptions
from ...exceptions import InputError
from ...models import BEYOND_LIMIT, FILE_GENRES, LASTFM, MUSICBRAINZ, Artist, Tags
from ...names import get_credit_key, list_part_keys, strip_credit_suffix
from ...periods import check_period
from ...readers.summary import FileContents
from ...sources import Source
from ...tags.filter import filter_snapshot
from ...tags.genres import GenreTree
from ...tags.normalize import is_descriptor
from ...tags.overrides import Overrides
from ..context import Context
from . import guards
from .names import resolve_names
from .snapshot import Fetched, lock_fetch, save_snapshot
from .tag_lookup import TagLookup, check_lookup_count, create_tag_client

logger = logging.getLogger(__name__)


def fetch_file(
    context: Context, source: Source, contents: FileContents, options: FetchOptions, cluster_options: ClusterOptions
) -> Fetched:
    """Look up the tags of the artists in `contents`, and save them as `source`'s snapshot."""
    check_period(contents.snapshot, cluster_options.period)
    if contents.has_tags:
        return _load_tag_table(context, source, contents, options, cluster_options)
    # Invalid input must stop the fetch before its first request.
    overrides, snapshot = context.overrides, contents.snapshot
    options = replace(options, limit=options.limit or context.load_state(source).limit)
    service = options.tags_from or _select_service(context, source)
    if service == FILE_GENRES and not contents.genres:
        raise InputError(
            f"--tags-from file needs genres, and {source.label} has none. Name its genre column with "
            "--columns artist=NAME,genre=NAME, or use --tags-from musicbrainz."
        )
    limit = len(snapshot.artists[: options.limit])
    limit_note = f" Its --limit looks up the first {limit:,}." if limit < len(snapshot.artists) else ""
    logger.info(f"{contents.summary}.{limit_note}")
    client = None
    if service != FILE_GENRES:
        check_lookup_count(limit)
        client = create_tag_client(context.settings, service)

    with lock_fetch(context, source, service) as previous:
        if previous and not options.force:
            guards.check_month_coverage(source, snapshot, previous)
        lookup = TagLookup(context, source, client, options, previous, limit, snapshot.count_unit) if client else None
        top_tags = lookup.fetch_top_tags() if lookup else None
        artists = _look_up_most_played(snapshot.artists, limit, lookup, overrides)
        genres = {key: _complete_genre_names(tags, overrides.tree) for key, tags in contents.genres.items()}
        artists, renames = resolve_names(artists, lookup, overrides.artist_names, genres)
        snapshot = replace(snapshot, artists=artists, renames=renames, tags_from=service, top_tags=top_tags)
        return save_snapshot(context, source, snapshot, lookup.failed_names if lookup else [], options, cluster_options)


def _load_tag_table(
    context: Context, source: Source, contents: FileContents, options: FetchOptions, cluster_options: ClusterOptions
) -> Fetched:
    """A tag table needs no requests and no snapshot, so only its --columns are saved."""
    filtered = filter_snapshot(contents.snapshot, cluster_options, context.overrides)
    if options.columns is not None:
        context.store.create_file()
        with context.store.open_transaction():
            context.update_state(source, options.columns)
    return Fetched(source.label, contents.snapshot.artists, None, False, [], None, filtered)


def _complete_genre_names(genres: Tags, tree: GenreTree) -> Tags:
    """As a service's tag, "Brazilian" is only a nationality. In a genre column it means Brazilian music."""
    return {
        f"{name} music" if is_descriptor(name) and tree.get_genre(f"{name} music") else name: weight
        for name, weight in genres.items()
    }


def _select_service(context: Context, source: Source) -> str:
    if latest := context.store.snapshots.get_latest_metadata(source.key):
        return latest.service
    return LASTFM if context.settings.get_text("LASTFM_API_KEY") else MUSICBRAINZ


def _look_up_most_played(
    artists: Sequence[Artist], limit: int, lookup: TagLookup | None, overrides: Overrides
) -> list[Artist]:
    """Return `artists`, with the tags of the `limit` most played, and the reason BEYOND_LIMIT for the others.

    All the names that `resolve_names` could merge with a selected one are looked up too, so that the selected
    artists get the same plays as without a limit.
    """
    add_tags = lookup.add_tags if lookup else list
    if limit == len(artists):
        return add_tags(artists)
    # Names with the same group key count as one artist.
    group_keys, keys_by_mbid, plays = {}, dict[str, str](), Counter[str]()
    for artist in artists:
        key = get_credit_key(overrides.resolve_name(artist.name))
        group_keys[artist.name] = keys_by_mbid.setdefault(artist.mbid, key) if artist.mbid else key
        plays[group_keys[artist.name]] += artist.plays or 0
    part_keys = {artist.name: list_part_keys(strip_credit_suffix(artist.name)) for artist in artists}
    found: dict[str, Artist] = {}

    def look_up_groups(keys: set[str]) -> None:
        names = {name for name, key in group_keys.items() if key in keys or not keys.isdisjoint(part_keys[name])}
        pending = [artist for artist in artists if artist.name in names and artist.name not in found]
        found.update((artist.name, artist) for artist in add_tags(pending))

    selected_keys = {key for key, _ in plays.most_common(limit)}
    look_up_groups(selected_keys)
    # A selected joint credit that the service does not know stands for its parts.
    unknown_names = [name for name in found if group_keys[name] in selected_keys and found[name].has_empty_response]
    look_up_groups(set[str]().union(*map(part_keys.__getitem__, unknown_names)))
    return [found.get(artist.name) or artist._replace(reason=BEYOND_LIMIT) for artist in artists]
