"""Refinement and merging, compared with brute force."""

import itertools

import numpy as np
import pytest

from lastfm_clusters import fit
from lastfm_clusters.kmeans.dataset import Dataset
from lastfm_clusters.kmeans.search import moves
from lastfm_clusters.kmeans.search.moves import merge_clusters, refine_partition
from lastfm_clusters.kmeans.search.objective import Partition
from lastfm_clusters.kmeans.validation import FeatureTable
from tests.kmeans.helpers import compute_sse, make_irregular_array, make_partition


def test_boundary_refinement_leaves_no_improving_move(storage, monkeypatch):
    monkeypatch.setattr(moves, "BOUNDARY_REFINEMENT_MIN_ROWS", 10)
    monkeypatch.setattr(moves, "BOUNDARY_REFINEMENT_MIN_CELLS", 10)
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


def count_refinement_passes(monkeypatch, **options):
    """Refine eight unequal parts of a uniform line, whose boundaries drift. Return the SSE and the passes."""
    dataset = Dataset(FeatureTable.from_data(np.linspace(0, 1, 2000)[:, None]))
    labels = np.zeros(2000, np.intp)
    labels[dataset.row_ranks] = np.minimum(np.arange(2000) // 50, 7)
    partition = Partition.from_labels(dataset._float32_problem, labels)
    passes = []
    compute_gains = Partition._compute_block_gains
    with monkeypatch.context() as patch:
        patch.setattr(Partition, "_compute_block_gains", lambda *args: passes.append(1) or compute_gains(*args))
        return refine_partition(partition, 1e-5, **options).sse, len(passes)


def test_momentum_converges_in_fewer_passes(monkeypatch):
    sse, pass_count = count_refinement_passes(monkeypatch)
    monkeypatch.setattr(moves, "MOMENTUM_MIN_ROWS", 10**9)
    plain_sse, plain_pass_count = count_refinement_passes(monkeypatch)
    assert sse == pytest.approx(2000 / 12 / 8**2, rel=0.002) and sse <= plain_sse
    assert pass_count < 0.7 * plain_pass_count


def test_refinement_is_abandoned_only_if_target_is_out_of_reach(monkeypatch):
    sse, pass_count = count_refinement_passes(monkeypatch)
    assert count_refinement_passes(monkeypatch, target_sse=100) == (sse, pass_count)
    abandoned_sse, abandoned_pass_count = count_refinement_passes(monkeypatch, target_sse=0)
    assert abandoned_sse > sse and abandoned_pass_count < pass_count
