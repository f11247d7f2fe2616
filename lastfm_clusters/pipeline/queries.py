"""The commands that analyze a source without changing its history."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ..analysis.changes import compute_changes
from ..analysis.comparison import Comparison, build_comparison, merge_snapshots
from ..analysis.features import build_dataset
from ..analysis.history import attach_changes, build_metadata, cluster_snapshot
from ..analysis.results import ClusteringResult
from ..config import ClusterOptions, TimeRange
from ..exceptions import InputError
from ..models import Snapshot
from ..periods import restrict_to_period
from ..sources import Source
from ..store.snapshots import SnapshotMetadata
from ..tags.filter import FilteredSnapshot, filter_snapshot
from ..tags.overrides import Overrides
from .cluster import continue_history, load_clustered_snapshot, load_runs
from .context import Context
from .loading import load_latest_snapshot
from .trends import attach_reentries

logger = logging.getLogger(__name__)


def load_last_clustering(context: Context, source: Source) -> ClusteringResult:
    """Return `source`'s last clustering, which may be of an older snapshot than its latest."""
    snapshot_id = context.load_state(source).clustered_snapshot_id
    snapshots = context.store.snapshots
    snapshot = snapshots.load_snapshot(snapshot_id) if snapshot_id else load_latest_snapshot(context, source)
    return _cluster_with_last_options(context, source, snapshot, with_changes=False)


def cluster_latest_snapshot(context: Context, source: Source) -> ClusteringResult:
    """Return the clustering of `source`'s latest snapshot under the options of its last clustering."""
    return _cluster_with_last_options(context, source, load_latest_snapshot(context, source), with_changes=False)


def query_changes(
    context: Context, source: Source, since: TimeRange | None, until: TimeRange | None
) -> ClusteringResult:
    """Return the clustering at `until`, or else the latest, with its changes since `since` or the one before."""
    if since and until and since.start > until.end:
        raise InputError("--since is after --until. Swap the two dates.")
    snapshot = load_latest_snapshot(context, source)
    snapshots = context.store.snapshots.list_metadata(source.key)
    if until and snapshot.id:
        first_day = snapshots[0].first_seen[:10]
        snapshots = [item for item in snapshots if datetime.fromisoformat(item.first_seen) <= until.end]
        if not snapshots:
            raise InputError(f"--until is before the oldest snapshot of {source.label}, which is from {first_day}.")
        snapshot = context.store.snapshots.load_snapshot(snapshots[-1].id)
    result = _cluster_with_last_options(context, source, snapshot, with_changes=not since)
    if not since or not snapshot.id:
        return result
    baseline_id = _find_snapshot_id(snapshots, since)
    return attach_reentries(context, source, _compare_with_snapshot(context, source, result, baseline_id), baseline_id)


def _compare_with_snapshot(
    context: Context, source: Source, result: ClusteringResult, baseline_id: int
) -> ClusteringResult:
    current = result.filtered
    for run_index, run in enumerate(result.history[:-1]):
        if run.snapshot_id == baseline_id:
            snapshot = load_clustered_snapshot(context, current, run)
            return attach_changes(result, run_index, filter_snapshot(snapshot, current.options, context.overrides))
    # A snapshot outside the history is clustered starting from the current clusters, so that the ids agree.
    baseline, regrouped = result, False
    if baseline_id != current.snapshot.id:
        snapshot = context.store.snapshots.load_snapshot(baseline_id)
        filtered = filter_snapshot(snapshot, current.options, context.overrides)
        baseline = cluster_snapshot(source, filtered, result.history[-1:], result.artists)
        regrouped = baseline.history[-1].regrouped
    runs = [baseline.history[-1], replace(result.history[-1], regrouped=regrouped)]
    changes = compute_changes(
        runs, baseline.filtered, baseline.artists, current, result.artists, result.plays_accumulate
    )
    return replace(result, changes=changes)


def compare_snapshots(
    sources: Sequence[Source], snapshots: Sequence[Snapshot], options: ClusterOptions, overrides: Overrides
) -> Comparison:
    """Cluster the artists of two sources together, and return each source's share of each cluster."""
    first, second = sources
    snapshots = list(map(overrides.apply_to_snapshot, snapshots))
    if period := options.period:
        if not any(item.monthly_plays for item in snapshots):
            raise InputError(
                f"--period needs an export with dates, and neither {first.label} nor {second.label} is one."
            )
        snapshots = [restrict_to_period(item, period) if item.monthly_plays else item for item in snapshots]
        options = replace(options, period=None)
    result = cluster_snapshot(first, filter_snapshot(merge_snapshots(*snapshots), options, overrides))
    metadata = [build_metadata(*pair, options) for pair in zip(sources, snapshots, strict=True)]
    if first.label == second.label and first.key != second.key:
        metadata = [replace(item, source=f"{item.source} ({number})") for number, item in enumerate(metadata, 1)]
    return build_comparison(result, metadata, snapshots)


def _cluster_with_last_options(
    context: Context, source: Source, snapshot: Snapshot, with_changes: bool
) -> ClusteringResult:
    filtered = _filter_with_last_options(context, source, snapshot)
    return continue_history(context, source, filtered, load_runs(context, source, filtered), with_changes)


def _filter_with_last_options(context: Context, source: Source, snapshot: Snapshot) -> FilteredSnapshot:
    if history_key := context.load_state(source).history_key:
        return filter_snapshot(snapshot, ClusterOptions.from_history_key(history_key), context.overrides)
    # These commands take no k, so the default is lowered for a source with fewer distinct rows.
    filtered = filter_snapshot(snapshot, ClusterOptions(), context.overrides)
    k = min(int(filtered.options.k), build_dataset(filtered).distinct_row_count)
    return replace(filtered, options=ClusterOptions(k))


def _find_snapshot_id(snapshots: Sequence[SnapshotMetadata], time_range: TimeRange) -> int:
    """Return the first snapshot seen in `time_range`, or else the last before it, or else the oldest."""
    started = [item for item in snapshots if datetime.fromisoformat(item.first_seen) <= time_range.end]
    if not started:
        logger.info(f"The oldest snapshot is from {snapshots[0].first_seen[:10]}, so that is used.")
        return snapshots[0].id
    in_range = [item for item in started if datetime.fromisoformat(item.fetched_at) >= time_range.start]
    return (in_range[0] if in_range else started[-1]).id
