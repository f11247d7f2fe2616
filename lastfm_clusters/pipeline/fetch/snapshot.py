"""What every fetch shares: its lock, and saving the snapshot with its records.json."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...config import ClusterOptions, FetchOptions
from ...fileio import replace_files
from ...models import LASTFM, Artist, Snapshot
from ...output_files import RECORDS_FILE_NAME
from ...sources import Source
from ...tags.filter import FilteredSnapshot, filter_snapshot
from ...text import format_json, format_truncated_list
from ..context import Context
from ..maintenance import check_lastfm_quota

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fetched:
    """The result of a fetch.

    Attributes:
        source: The source's label.
        artists: All its artists, with their unfiltered tags.
        tags_from: "lastfm", "musicbrainz" or "file", or None for a tag table, which needs no fetch.
        is_new: Whether anything differed from the latest snapshot.
        failed: The names of the artists whose lookup failed.
        records: The path of records.json, or None for a tag table.
        filtered: The snapshot after tag filtering.
    """

    source: str
    artists: Sequence[Artist] = field(repr=False)
    tags_from: str | None
    is_new: bool
    failed: Sequence[str]
    records: Path | None
    filtered: FilteredSnapshot = field(repr=False)


@contextmanager
def lock_fetch(context: Context, source: Source, service: str) -> Iterator[Snapshot | None]:
    """Hold the fetch lock, and yield `source`'s latest snapshot. Raise Failure if `service`'s quota is used up."""
    with context.acquire_lock("fetch"):
        if service == LASTFM:
            check_lastfm_quota(context)
        latest = context.store.snapshots.get_latest_metadata(source.key)
        yield latest and context.store.snapshots.load_snapshot(latest.id)


def save_snapshot(
    context: Context,
    source: Source,
    snapshot: Snapshot,
    failed_names: Sequence[str],
    options: FetchOptions,
    cluster_options: ClusterOptions,
) -> Fetched:
    """Save `snapshot`, `options` and records.json together or not at all. `cluster_options` filter the records."""
    store, directory = context.store, context.get_source_directory(source)
    with store.open_transaction():
        snapshot, is_new = store.snapshots.save_snapshot(source.key, snapshot, time.time())
        context.update_state(source, options.columns, fetch_started_at=context.started_at, limit=options.limit)
        store.evict_cache()
        filtered = filter_snapshot(snapshot, replace(cluster_options, period=None), context.overrides)
        with replace_files(directory, {RECORDS_FILE_NAME: _render_records(filtered)}):
            store.commit_transaction()
    if failed_names:
        logger.warning(
            f"The lookup failed for {format_truncated_list(failed_names, 50)}. Cached tags are used where "
            "there are any, and the next fetch tries again."
        )
    records_path = directory / RECORDS_FILE_NAME
    return Fetched(source.label, snapshot.artists, snapshot.tags_from, is_new, failed_names, records_path, filtered)


def _render_records(filtered: FilteredSnapshot) -> str:
    lines = (format_json({"description": artist.name, "features": artist.tags}).rstrip() for artist in filtered.artists)
    return "[\n" + ",\n".join(lines) + "\n]\n"
