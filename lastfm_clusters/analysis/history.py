"""Clustering one snapshot as the next run of a history. The functions here do no I/O."""

from collections.abc import Sequence
from dataclasses import replace

from ..config import MAX_K, MIN_K, ClusterOptions
from ..kmeans.api import sweep_k
from ..kmeans.dataset import Dataset
from ..models import Artist, ClusteringRun, Snapshot
from ..periods import parse_period
from ..sources import SAMPLE_NOTE, Source
from ..tags.filter import FilteredSnapshot
from .changes import compute_changes
from .clusters import build_clusters
from .features import build_dataset
from .matching import Assignment, get_previous_labels, warm_start_clustering
from .results import ClusteringResult, ReportMetadata


def build_metadata(source: Source, snapshot: Snapshot, options: ClusterOptions) -> ReportMetadata:
    """Return the facts about `snapshot`'s origin that every report states."""
    note = SAMPLE_NOTE if source.kind == "sample" else None
    return ReportMetadata(
        source.label,
        source.kind,
        note,
        snapshot.fetched_at,
        snapshot.tags_from,
        options,
        snapshot.count_unit,
        plays_accumulate=snapshot.is_history or source.is_all_time_list,
        period=parse_period(options.period) if options.period else snapshot.period,
    )


def cluster_snapshot(
    source: Source,
    filtered: FilteredSnapshot,
    runs: Sequence[ClusteringRun] = (),
    previous_artists: Sequence[Artist] = (),
) -> ClusteringResult:
    """Return the clustering of `filtered` that continues `runs`, or a new search if there are none.

    `previous_artists` are the artists of the last of `runs`, with their cluster ids. If that run is of the
    same snapshot, the result replaces it in the history.
    """
    snapshot, options, dataset = filtered.snapshot, filtered.options, build_dataset(filtered)
    previous = runs[-1] if runs else None
    replaced = previous if previous and previous.snapshot_id == snapshot.id else None
    assignment = _assign_labels(filtered, dataset, previous, previous_artists)
    next_id = previous.next_id if previous else 1
    clusters = build_clusters(filtered, dataset, assignment, next_id)
    is_reweighted = previous is not None and previous.weighting != options.weighting
    run = ClusteringRun(
        snapshot.id,
        snapshot.first_seen,
        snapshot.fetched_at,
        clusters,
        next_id=max(next_id, *(cluster.id + 1 for cluster in clusters)),
        continues_history=replaced.continues_history if replaced else previous is not None,
        regrouped=assignment.regrouped or is_reweighted or bool(replaced and replaced.regrouped),
        weighting=options.weighting,
        overrides_digest=filtered.overrides.digest,
    )
    return ClusteringResult(
        **vars(build_metadata(source, snapshot, options)),
        clusters=clusters,
        changes=None,
        history=[*(runs[:-1] if replaced else runs), run],
        filtered=filtered,
        dataset=dataset,
        labels=assignment.labels,
    )


def attach_changes(result: ClusteringResult, run_index: int, baseline: FilteredSnapshot) -> ClusteringResult:
    """Return `result` with the changes since `result.history[run_index]`, whose artists are in `baseline`."""
    runs = result.history[run_index:]
    changes = compute_changes(
        runs, baseline, baseline.artists, result.filtered, result.artists, result.plays_accumulate
    )
    return replace(result, changes=changes)


def _assign_labels(
    filtered: FilteredSnapshot,
    dataset: Dataset,
    previous: ClusteringRun | None,
    previous_artists: Sequence[Artist],
) -> Assignment:
    options = filtered.options
    if not previous:
        return Assignment(dataset.search_labels(_resolve_k(dataset, options), options.seed))
    labels = get_previous_labels(previous, previous_artists, filtered.artists)
    is_current = (
        previous.snapshot_id == filtered.snapshot.id
        and previous.weighting == options.weighting
        and previous.overrides_digest == filtered.overrides.digest
        # An edit to the lists of aliases or ignored tags can change which artists have a record.
        and labels.min() >= 0
        and len(labels) == sum(cluster.size for cluster in previous.clusters)
    )
    if is_current:
        return Assignment(labels, dict(enumerate(previous.clusters)))
    return warm_start_clustering(dataset, _resolve_k(dataset, options), options.seed, labels, previous)


def _resolve_k(dataset: Dataset, options: ClusterOptions) -> int:
    if options.k != "auto":
        return options.k
    return sweep_k(dataset, min(MIN_K, dataset.distinct_row_count), MAX_K, options.seed).suggested
