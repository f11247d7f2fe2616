"""Loading what a source's older snapshots add to a result: genre counts, chart runs and re-entries."""

import hashlib
from dataclasses import replace

from .. import __version__
from ..analysis.genre_trends import count_genres
from ..analysis.results import ClusteringResult
from ..models import ChartRun, SnapshotGenreCounts
from ..names import get_name_key
from ..sources import Source
from ..tags.filter import filter_snapshot
from ..tags.normalize import read_list_file
from .context import Context

# The lists that decide which genres match an artist.
_LIST_FILE_NAMES = ("genres.txt", "aliases.txt", "descriptors.txt", "ignored.txt", "abusive.txt")


def load_genre_counts(
    context: Context, source: Source, result: ClusteringResult
) -> tuple[dict[int | None, SnapshotGenreCounts], list[int]]:
    """Return the genre counts of each snapshot in `result.history`, and the ids of those that are not stored.

    Counts made under other corrections or lists are computed again, so that no edit shows as a trend.
    """
    current = result.filtered
    if not current.snapshot.id:
        return {}, []
    stored = context.store.genre_counts.load_counts(source.key, result.options.history_key, _compute_digest(context))
    snapshot_ids = [run.snapshot_id or 0 for run in result.history]
    missing_ids = [snapshot_id for snapshot_id in snapshot_ids if snapshot_id not in stored]
    for snapshot_id in missing_ids:
        filtered = current
        if snapshot_id != current.snapshot.id:
            snapshot = context.store.snapshots.load_snapshot(snapshot_id)
            filtered = filter_snapshot(snapshot, current.options, context.overrides)
        stored[snapshot_id] = count_genres(filtered)
    return {snapshot_id: stored[snapshot_id] for snapshot_id in snapshot_ids}, missing_ids


def save_genre_counts(context: Context, result: ClusteringResult, snapshot_ids: list[int]) -> None:
    """Store the counts of `snapshot_ids` from `result.genre_history`. The caller commits."""
    history_key, digest = result.options.history_key, _compute_digest(context)
    for snapshot_id in snapshot_ids:
        context.store.genre_counts.save_counts(snapshot_id, history_key, digest, result.genre_history[snapshot_id])


def attach_chart_runs(context: Context, source: Source, result: ClusteringResult) -> ClusteringResult:
    """Return `result` with its `chart_runs`. A tag table has none."""
    current_id = result.filtered.snapshot.id
    if not current_id:
        return result
    snapshots = {item.id: item for item in context.store.snapshots.list_metadata(source.key)}
    chart_runs = {
        name_key: ChartRun(
            name=item.name,
            first=snapshots[item.first_snapshot_id].first_seen[:10],
            last=snapshots[item.last_snapshot_id].fetched_at[:10],
            peak=item.peak_rank,
            last_rank=item.last_rank,
            snapshots=item.snapshot_count,
            has_left=item.last_snapshot_id < current_id,
        )
        for name_key, item in context.store.appearances.load_appearances(source.key).items()
    }
    return replace(result, chart_runs=chart_runs)


def attach_reentries(context: Context, source: Source, result: ClusteringResult, baseline_id: int) -> ClusteringResult:
    """Return `result` with `changes.reentered`: those who entered, and were in a snapshot before `baseline_id`."""
    if not result.changes:
        return result
    names = {get_name_key(name): name for name in result.changes.entered}
    appearances = context.store.appearances.load_appearances(source.key, names)
    reentered = [names[key] for key, item in appearances.items() if item.first_snapshot_id < baseline_id]
    return replace(result, changes=replace(result.changes, reentered=reentered))


def _compute_digest(context: Context) -> str:
    lines = [
        __version__,
        context.overrides.digest,
        *(line for name in _LIST_FILE_NAMES for line in read_list_file(name)),
    ]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()
