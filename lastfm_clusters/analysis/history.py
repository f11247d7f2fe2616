"""Clustering one snapshot as the next run of a history, so that cluster ids and colors persist."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..config import MAX_K, MIN_K, ClusterOptions, CountOrAuto
from ..kmeans.api import sweep_k
from ..kmeans.arrays import IntArray
from ..kmeans.dataset import Dataset
from ..models import Artist, ClusteringRun, ClusterSummary, Snapshot
from ..names import get_name_key
from ..periods import parse_period
from ..sources import SAMPLE_NOTE, Source
from ..tags.filter import FilteredSnapshot
from .clusters import Assignment, build_clusters
from .features import build_dataset
from .results import ClusteringResult, ReportMetadata

# Maximum relative excess of a warm start's SSE over that of a search from scratch.
WARM_START_SSE_TOLERANCE = 0.02
# Minimum overlap of two matched clusters, as a fraction of the smaller one.
MIN_OVERLAP_FRACTION = 0.2
# The label of an artist that was in no previous cluster.
NO_LABEL = -1


def build_metadata(source: Source, snapshot: Snapshot, options: ClusterOptions) -> ReportMetadata:
    """Return the facts about `snapshot`'s origin that every report states."""
    note = SAMPLE_NOTE if source.kind == "sample" else None
    return ReportMetadata(
        source.label,
        source.kind,
        note,
        snapshot.fetched_at or None,
        snapshot.tags_from,
        options,
        snapshot.count_unit,
        is_service_list=source.is_service_list,
        plays_accumulate=snapshot.is_history or source.is_all_time_list,
        period=parse_period(options.period) if options.period else snapshot.period,
    )


def cluster_snapshot(
    source: Source,
    filtered: FilteredSnapshot,
    runs: Sequence[ClusteringRun] = (),
    previous_artists: Sequence[Artist] = (),
    lower_k: bool = False,
) -> ClusteringResult:
    """Return the clustering of `filtered` that continues `runs`, or a new search if there are none.

    `previous_artists` are the artists of the last of `runs`, with their cluster ids. If that run is of the
    same snapshot, the result replaces it in the history. With `lower_k`, k is at most the number of distinct rows.
    """
    snapshot, options, dataset = filtered.snapshot, filtered.options, build_dataset(filtered)
    previous = runs[-1] if runs else None
    replaced = previous if previous and previous.snapshot_id == snapshot.id else None
    k = min(options.k, dataset.distinct_row_count) if lower_k and options.k != "auto" else options.k
    assignment = _assign_labels(filtered, dataset, k, previous, previous_artists)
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
        history=[*(runs[:-1] if replaced else runs), run],
        filtered=filtered,
        dataset=dataset,
        labels=assignment.labels,
    )


def _assign_labels(
    filtered: FilteredSnapshot,
    dataset: Dataset,
    k: CountOrAuto,
    previous: ClusteringRun | None,
    previous_artists: Sequence[Artist],
) -> Assignment:
    options = filtered.options
    if not previous:
        return Assignment(dataset.search_labels(_resolve_k(dataset, k, options.seed), options.seed))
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
    return warm_start_clustering(dataset, _resolve_k(dataset, k, options.seed), options.seed, labels, previous)


def _resolve_k(dataset: Dataset, k: CountOrAuto, seed: int) -> int:
    return sweep_k(dataset, min(MIN_K, dataset.distinct_row_count), MAX_K, seed).suggested if k == "auto" else k


def warm_start_clustering(
    dataset: Dataset, k: int, seed: int, previous_labels: IntArray, previous_run: ClusteringRun
) -> Assignment:
    """Cluster starting from `previous_labels`, unless a search from scratch has a clearly lower SSE."""
    search_labels = dataset.search_labels(k, seed)
    max_sse = (1 + WARM_START_SSE_TOLERANCE) * dataset.compute_sse(search_labels)
    for labels in _iter_warm_starts(dataset, previous_labels, k, seed):
        if dataset.compute_sse(labels) <= max_sse:
            return Assignment(labels, match_clusters(labels, previous_labels, previous_run.clusters))
    predecessors = match_clusters(search_labels, previous_labels, previous_run.clusters)
    return Assignment(search_labels, predecessors, regrouped=True)


def get_previous_labels(
    previous_run: ClusteringRun, previous_artists: Sequence[Artist], artists: Sequence[Artist]
) -> IntArray:
    """Return each artist's index into `previous_run.clusters`, or NO_LABEL if it was in none."""
    labels_by_id = {cluster.id: label for label, cluster in enumerate(previous_run.clusters)}
    labels_by_key = {
        get_name_key(artist.name): labels_by_id[artist.cluster] for artist in previous_artists if artist.cluster
    }
    return np.array([labels_by_key.get(get_name_key(artist.name), NO_LABEL) for artist in artists])


def match_clusters(
    labels: IntArray, previous_labels: IntArray, previous_clusters: Sequence[ClusterSummary]
) -> dict[int, ClusterSummary]:
    """Map labels one-to-one to previous clusters, maximizing the total overlap. Some may stay unmatched."""
    was_clustered = previous_labels != NO_LABEL
    overlap = np.zeros((labels.max() + 1, len(previous_clusters)), int)
    np.add.at(overlap, (labels[was_clustered], previous_labels[was_clustered]), 1)
    smaller_sizes = np.minimum.outer(overlap.sum(axis=1), overlap.sum(axis=0))
    overlap[overlap < MIN_OVERLAP_FRACTION * smaller_sizes] = 0
    rows: Any = np.flatnonzero(overlap.any(axis=1))
    columns = overlap[rows].argmax(axis=1)
    # The greedy matching is optimal if it has no conflicts, which avoids a slow import. scipy.optimize's is slower.
    if len(set(columns.tolist())) < len(columns):
        from scipy.sparse import csgraph, csr_array

        # Adding 1 makes every pair an edge, so that a full matching exists.
        rows, columns = csgraph.min_weight_full_bipartite_matching(csr_array(overlap + 1), maximize=True)
    return {
        label: previous_clusters[previous_label]
        for label, previous_label in zip(rows.tolist(), columns.tolist(), strict=True)
        if overlap[label, previous_label]
    }


def _iter_warm_starts(dataset: Dataset, previous_labels: IntArray, k: int, seed: int) -> Iterator[IntArray]:
    """Yield labelings derived from `previous_labels`, first the one that reassigns fewer artists."""
    previous_k = len(set(previous_labels.tolist()) - {NO_LABEL})
    if previous_k == k:
        yield dataset.run_lloyd_from_labels(previous_labels)
    if 0 < previous_k <= k:
        yield dataset.refine_labels(previous_labels, k, seed)
