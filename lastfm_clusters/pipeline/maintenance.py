"""The store's size: the `status` and `prune` commands, and Last.fm's storage quota."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..exceptions import Failure, InputError
from ..models import LASTFM
from ..sources import Source
from ..store.database import ServiceUsage
from ..store.snapshots import SnapshotMetadata
from ..text import format_count
from .context import Context
from .selection import resolve_stored_source

logger = logging.getLogger(__name__)

# Last.fm's terms allow a program to store 100 MB of its data.
LASTFM_QUOTA_BYTES, LASTFM_WARNING_BYTES = 100 * 10**6, 80 * 10**6


@dataclass(frozen=True)
class StoreStatus:
    """The store's path, its size in bytes, and each source with its snapshots."""

    path: Path
    size: int
    sources: Sequence[tuple[Source, Sequence[SnapshotMetadata]]]


def get_status(context: Context) -> StoreStatus:
    """Return what the store holds, and warn if it is near Last.fm's quota."""
    if usage := _measure_usage_near_quota(context):
        logger.warning(_describe_usage(context, usage))
    snapshots, path = context.store.snapshots, context.store.path
    with context.store.open_read_transaction():
        keys = snapshots.list_source_keys()
        sources = [(resolve_stored_source(context, key), snapshots.list_metadata(key)) for key in keys]
    return StoreStatus(path, path.stat().st_size if path.exists() else 0, sources)


def check_lastfm_quota(context: Context) -> None:
    """Warn if the store is near Last.fm's quota, and raise Failure if it has reached it."""
    if usage := _measure_usage_near_quota(context):
        if usage.total_bytes >= LASTFM_QUOTA_BYTES:
            raise Failure(f"Nothing was fetched. {_describe_usage(context, usage)}")
        logger.warning(_describe_usage(context, usage))


def prune_snapshots(context: Context, source: Source | None, keep_count: int) -> int:
    """Delete all but the latest `keep_count` snapshots of `source`, or of each. Return the number deleted."""
    if not keep_count and not source:
        raise InputError("--keep 0 deletes a whole history, so it needs a SOURCE. See: lastfm-clusters status")
    store = context.store
    with context.acquire_lock("fetch"), context.acquire_lock("clustering"):
        # An interrupted first fetch of a user's history leaves months, but no snapshot.
        if source and not (
            store.snapshots.get_latest_metadata(source.key) or store.monthly_charts.load_request_times(source.key)
        ):
            raise InputError(f"The store has no snapshots of {source.label}. See: lastfm-clusters status")
        keys = [source.key] if source else store.snapshots.list_source_keys()
        snapshot_ids = [item.id for key in keys for item in store.snapshots.list_metadata(key)[::-1][keep_count:]]
        store.enable_secure_delete()
        with store.open_transaction():
            store.snapshots.delete_snapshots(snapshot_ids)
            if source and not keep_count:
                store.source_states.delete_state(source.key)
            # Lookups of earlier or interrupted fetches also name the source's artists, so --keep 0 drops all.
            store.evict_cache(keep_recent=keep_count > 0)
        try:
            store.compact_file()
        except Failure as error:
            raise Failure(
                f"Deleted {format_count(len(snapshot_ids), 'snapshot')}, but {error}. "
                "Free some disk space, and run prune again."
            ) from error
    if source and not keep_count and (directory := context.get_source_directory(source)).exists():
        logger.warning(
            f"The reports in {directory} were left, and still name the artists. "
            "Delete that directory if you no longer need them."
        )
    return len(snapshot_ids)


def _measure_usage_near_quota(context: Context) -> ServiceUsage | None:
    # The file's size is checked first, because measuring one service scans every snapshot.
    if context.store.get_used_bytes() < LASTFM_WARNING_BYTES:
        return None
    usage = context.store.measure_usage(LASTFM)
    return usage if usage.total_bytes >= LASTFM_WARNING_BYTES else None


def _describe_usage(context: Context, usage: ServiceUsage) -> str:
    message = (
        f"The store holds {usage.total_bytes / 1e6:.0f} MB of Last.fm's data, and its terms allow "
        f"{LASTFM_QUOTA_BYTES / 1e6:.0f} MB."
    )
    if not usage.source_bytes:
        return f"{message} Cached lookups are evicted when they are 30 days old."
    key = max(usage.source_bytes, key=usage.source_bytes.__getitem__)
    source = resolve_stored_source(context, key)
    return (
        f"{message} The largest source is {source.label}, with {usage.source_bytes[key] / 1e6:.0f} MB. To keep only "
        f"its N latest snapshots, run: lastfm-clusters prune {source.shell_argument} --keep N"
    )
