"""The `cluster` command: load a snapshot and its history, cluster it, and save the run with its report."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from ..analysis.history import attach_changes, cluster_snapshot
from ..analysis.naming import sanitize_cluster_names
from ..analysis.results import ClusteringResult
from ..analysis.timeline import build_optional_timeline
from ..config import ClusterOptions
from ..fileio import replace_files
from ..models import ClusteringRun, Snapshot
from ..names import get_name_key
from ..output_files import check_output_paths
from ..reports.cluster.files import render_report_files
from ..sources import Source
from ..tags.filter import FilteredSnapshot, filter_snapshot
from ..text import format_count
from .context import Context
from .loading import ColumnRoles, load_latest_snapshot, prepare_snapshot
from .trends import attach_chart_runs, attach_reentries, load_genre_counts, save_genre_counts

logger = logging.getLogger(__name__)

# An earlier snapshot with the same artists, fetched within this time, is not the baseline for changes.
REPEATED_FETCH_WINDOW = timedelta(hours=12)


@dataclass(frozen=True)
class ReportOptions:
    """The options of `cluster` and `refresh` that are no part of a history's key."""

    reset_history: bool = False
    output_directory: Path | None = None
    columns: ColumnRoles = None
    title: str | None = None


@dataclass(frozen=True)
class SavedReport:
    """A clustering, and the contents of the files that were written for it, by name."""

    result: ClusteringResult
    directory: Path
    files: dict[str, str]


def cluster_source(
    context: Context,
    source: Source,
    options: ClusterOptions,
    report_options: ReportOptions,
    filtered: FilteredSnapshot | None = None,
) -> SavedReport:
    """Cluster `source`'s latest snapshot, and save the run and the report files together or not at all.

    `filtered` is what a fetch has just returned. It is reused unless another run has fetched since.
    """
    store = context.store
    has_history = store.snapshots.get_latest_metadata(source.key) is not None
    with context.acquire_lock("clustering") if has_history else nullcontext():
        latest = store.snapshots.get_latest_metadata(source.key)
        if not filtered or (filtered.snapshot.id and latest and latest.id != filtered.snapshot.id):
            snapshot = load_latest_snapshot(context, source, report_options.columns)
            filtered = prepare_snapshot(snapshot, options, context.overrides)
        elif filtered.options != options:
            filtered = filter_snapshot(filtered.snapshot, options, context.overrides)
        runs = load_runs(context, source, filtered)
        result = continue_history(context, source, filtered, [] if report_options.reset_history else runs)
        genre_history, uncounted_ids = load_genre_counts(context, source, result)
        result = replace(result, title=report_options.title, genre_history=genre_history)
        # The page names the artists that left a service's list. Those removed from a file stay private.
        if not source.path:
            result = attach_chart_runs(context, source, result)
        files = render_report_files(result, build_optional_timeline(result))

        default_directory = context.get_source_directory(source)
        directory = check_output_paths(report_options.output_directory, default_directory, files, source.path)
        store.create_file()
        with store.open_transaction():
            _save_run(context, source, result, report_options.columns)
            save_genre_counts(context, result, uncounted_ids)
            with replace_files(directory, files):
                store.commit_transaction()
    if report_options.reset_history and runs:
        logger.warning(
            f"--fresh ended the history of {source.label} with k = {options.k} and these options: "
            f"{format_count(len(runs), 'clustering')} since {str(runs[0].first_seen)[:10]}. Its snapshots are kept."
        )
    return SavedReport(result, directory, files)


def load_runs(context: Context, source: Source, filtered: FilteredSnapshot) -> list[ClusteringRun]:
    """Return the stored history of `filtered`'s options, up to its snapshot. A tag table has none."""
    if not filtered.snapshot.id:
        return []
    runs = context.store.clusterings.load_runs(source.key, filtered.options.history_key, filtered.snapshot.id)
    return [sanitize_cluster_names(run, filtered.tree) for run in runs]


def continue_history(
    context: Context,
    source: Source,
    filtered: FilteredSnapshot,
    runs: Sequence[ClusteringRun],
    with_changes: bool = True,
) -> ClusteringResult:
    """Return the clustering of `filtered` that continues `runs`. It writes nothing."""
    if not runs:
        return cluster_snapshot(source, filtered)
    previous = load_clustered_snapshot(context, filtered, runs[-1])
    baseline_index = _find_baseline_index(context, filtered.snapshot, runs) if with_changes else None
    result = cluster_snapshot(source, filtered, runs, context.overrides.apply_to_snapshot(previous).artists)
    if baseline_index is None:
        return result
    baseline = previous
    if runs[baseline_index] is not runs[-1]:
        baseline = load_clustered_snapshot(context, filtered, runs[baseline_index])
    result = attach_changes(result, baseline_index, filter_snapshot(baseline, filtered.options, context.overrides))
    return attach_reentries(context, source, result, baseline.id or 0)


def load_clustered_snapshot(context: Context, current: FilteredSnapshot, run: ClusteringRun) -> Snapshot:
    """Return `run`'s snapshot with each artist's cluster id. `current` is reused if it is that snapshot."""
    snapshot = current.snapshot
    if run.snapshot_id != snapshot.id:
        snapshot = context.store.snapshots.load_snapshot(run.snapshot_id or 0)
    return context.store.clusterings.attach_cluster_ids(current.options.history_key, snapshot)


def _find_baseline_index(context: Context, snapshot: Snapshot, runs: Sequence[ClusteringRun]) -> int | None:
    """Return the index of the run that changes are reported against, or None if there is no earlier run.

    Repeated fetches are skipped, so that a second refresh on one day still reports the week's changes.
    """
    earlier_runs = [run for run in runs if run.snapshot_id != snapshot.id]
    first_seen = datetime.fromisoformat(str(snapshot.first_seen))
    name_keys = {get_name_key(artist.name) for artist in snapshot.artists}

    def is_repeated_fetch(run: ClusteringRun) -> bool:
        if abs(first_seen - datetime.fromisoformat(str(run.fetched_at))) > REPEATED_FETCH_WINDOW:
            return False
        return set(map(get_name_key, context.store.snapshots.load_artist_names(run.snapshot_id or 0))) == name_keys

    for index in reversed(range(len(earlier_runs))):
        if index == 0 or not is_repeated_fetch(earlier_runs[index]):
            return index
    return None


def _save_run(context: Context, source: Source, result: ClusteringResult, columns: ColumnRoles) -> None:
    """A tag table has no snapshot and no history, so only its options are saved."""
    snapshot, history_key = result.filtered.snapshot, result.options.history_key
    context.update_state(source, columns, history_key=history_key, clustered_snapshot_id=snapshot.id)
    if snapshot.id:
        ids_by_key = {get_name_key(artist.name): artist.cluster for artist in result.artists}
        names = (result.filtered.overrides.resolve_name(artist.name) for artist in snapshot.artists)
        cluster_ids = [ids_by_key.get(get_name_key(name)) for name in names]
        context.store.clusterings.save_run(history_key, result.history[-1], cluster_ids)
