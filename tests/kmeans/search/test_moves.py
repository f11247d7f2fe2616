"""Refinement and merging, compared with brute force."""

import itertools

import numpy as np
import pytest

from lastfm_clusters import fit
from lastfm_clusters.kmeans.search.moves import merge_clusters, refine_partition
from lastfm_clusters.kmeans.search.objective import Partition
from lastfm_clusters.kmeans.search.problem import build_problem, compute_canonical_order
from tests.kmeans.helpers import compute_sse, make_irregular_array, make_partition, make_points


def test_refinement_leaves_no_improving_move(storage):
    partition, array, row_ranks = make_partition(make_irregular_array(1, 400, 20), storage, 6)
    refined = refine_partition(partition, 0)
    assert refined.sse == pytest.approx(compute_sse(array, refined.labels[row_ranks]))
    assert not len(Partition.from_labels(refined.problem, refined.labels).move_gains.improving_rows)


@pytest.mark.parametrize("seed", range(4))
def test_greedy_merge_matches_brute_force(storage, seed):
    partition, array, row_ranks = make_partition(make_irregular_array(seed), storage, 9)
    labels = partition.labels[row_ranks]
    for cluster_count in range(8, 1, -1):
        pairs = itertools.combinations(set(labels), 2)
        candidates = [np.where(labels == removed, kept, labels) for kept, removed in pairs]
        labels = min(candidates, key=lambda candidate: compute_sse(array, candidate))
        merged = merge_clusters(partition, cluster_count, bias=np.ones(9))
        assert merged.sse == pytest.approx(compute_sse(array, labels))
        assert merged.sse == pytest.approx(compute_sse(array, merged.labels[row_ranks]))


@pytest.mark.parametrize("seed", range(4))
def test_unbiased_merge_leaves_no_improving_move_of_a_cluster(storage, seed):
    partition, array, row_ranks = make_partition(make_irregular_array(seed), storage, 9)
    merged = merge_clusters(partition, 3)
    old_labels, labels = partition.labels[row_ranks], merged.labels[row_ranks]
    assert merged.sse == pytest.approx(compute_sse(array, labels))
    for old_label, target in itertools.product(range(9), range(3)):
        assert compute_sse(array, np.where(old_labels == old_label, target, labels)) > merged.sse * (1 - 1e-5)


@pytest.mark.parametrize(
    ("centers", "sizes"),
    [
        ([42, 59, 66, 73, 81, 95], [3, 1, 2, 4, 2, 1]),
        ([4, 23, 36, 51, 52, 97], [5, 3, 4, 3, 2, 2]),
        ([11, 28, 42, 60, 87, 96], [4, 4, 4, 4, 5, 5]),
    ],
)
def test_search_finds_optimal_grouping_of_tight_groups(centers, sizes):
    """Greedy merging groups these wrongly, and no move of a single point repairs that."""
    values = np.concatenate([np.linspace(c - 1, c + 1, 100 * size) for c, size in zip(centers, sizes, strict=True)])
    groups = np.arange(6).repeat(100 * np.array(sizes))
    all_cuts = itertools.combinations(range(1, 6), 2)
    optimum = min(compute_sse(values[:, None], np.digitize(groups, cuts)) for cuts in all_cuts)
    assert max(fit(values[:, None], 3, seed=seed).sse for seed in range(4)) <= optimum * (1 + 1e-9)


def test_refinement_is_abandoned_only_if_target_is_out_of_reach():
    # Eight unequal parts of a uniform line, whose boundaries move for many passes.
    points = make_points(np.linspace(0, 1, 2000)[:, None], "dense")
    order = compute_canonical_order(points)
    partition = Partition.from_labels(build_problem(points, order, float), np.minimum(order.rows // 50, 7))
    sse = refine_partition(partition, 1e-6).sse
    assert sse == pytest.approx(2000 / 12 / 8**2, rel=0.005)
    assert refine_partition(partition, 1e-6, target_sse=100).sse == sse
    assert refine_partition(partition, 1e-6, target_sse=0).sse > 1.1 * sse
